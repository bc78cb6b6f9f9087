"""A sketch must never lose an answer, and must not cost more memory than it promises."""

import copy
import ctypes
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import w2v
from w2v.formats import Record
from w2v.vectors import _search, search, sketch, threads
from w2v.vectors.search import Excluded, Search

SIZE = 333


def odd_matrix(kind, dim):
    rng = np.random.default_rng(dim)
    normal = rng.standard_normal((SIZE, dim))
    # Entries just short of half a step: all of the rounding error points one way.
    steps = rng.integers(0, 3, normal.shape) + rng.choice([0.49, -0.49], (SIZE, 1))
    steps[:, 0] = 127
    matrix = {
        "normal": normal,
        "lengths": normal * 10 ** rng.uniform(-44, 36, (SIZE, 1)),
        "zeros": normal * (rng.random((SIZE, 1)) < 0.02),
        "twins": normal[rng.integers(9, size=SIZE)],
        "near twins": normal[rng.integers(9, size=SIZE)] + 1e-6 * normal,
        "one axis": np.eye(dim)[rng.integers(dim, size=SIZE)],
        "one way": normal[0] + 0.05 * normal,
        "loud axes": normal * np.where(np.arange(dim) < 2, 300, 1),
        "equal sizes": np.sign(normal[:, :1] + 0.3 * normal),  # the largest sums of products
        "pairs": np.repeat(normal**5, 2, axis=1)[:, :dim],  # the largest pairs of products
        "half steps": steps * rng.choice([1, -1], (SIZE, 1)),
    }[kind]
    return matrix.astype("f4")


def exact_ranking(matrix, queries, k, rows):
    scores = np.array([[_search.cosine(query, matrix[row]) for row in rows] for query in queries])
    order = np.argsort(-scores, kind="stable")[:, :k]
    return np.asarray(rows)[order].tolist(), np.take_along_axis(scores, order, 1).tolist()


@pytest.fixture
def sketched(kernel, monkeypatch):
    """Make sketches at once, and list the queries on which each search gave up."""
    monkeypatch.setattr(sketch, "LARGE_BATCH", 0)
    given_up, by_sketch = [], search._by_sketch

    def spy(*arguments):
        given_up.append(by_sketch(*arguments))
        return given_up[-1]

    monkeypatch.setattr(search, "_by_sketch", spy)
    return given_up


@pytest.mark.parametrize(
    "kind",
    [
        "normal",
        "lengths",
        "zeros",
        "twins",
        "near twins",
        "one axis",
        "one way",
        "loud axes",
        "equal sizes",
        "pairs",
        "half steps",
    ],
)
def test_all_ways_give_exactly_the_best(kind, sketched, monkeypatch):
    monkeypatch.setattr(search, "threads_for", lambda _: 3)
    for dim, rows in ((17, range(SIZE)), (128, range(301)), (301, np.arange(1, SIZE, 2))):
        matrix = odd_matrix(kind, dim)
        queries = np.vstack([matrix[:9], -matrix[9:11], np.zeros((1, dim), "f4")])
        expected = exact_ranking(matrix, queries, 5, rows)
        for per_answer in (1, SIZE):
            monkeypatch.setattr(sketch, "ROWS_PER_ANSWER", per_answer)
            found = Search(matrix, range(SIZE)).nearest(queries, 5, rows)
            assert tuple(part.tolist() for part in found) == expected
        for at in range(0, len(queries), 3):
            scanned = Search(matrix, range(SIZE), shared=True)
            found = scanned.nearest(queries[at : at + 3], 5, rows)
            assert [part.tolist() for part in found] == [part[at : at + 3] for part in expected]
    assert len(sketched) == 3
    assert kind not in ("normal", "one way") or not any(sketched)


def test_the_bound_is_tight_where_errors_line_up(sketched):
    """The winner leads by a few percent, and rounding takes all of its score away."""
    spike, flat = [127] + [0.499] * 31, [0] + [1] * 31
    for query, winner, rival in ((flat, spike, 127), (spike, flat, 0.025)):
        matrix = np.zeros((64, 32), "f4")
        matrix[:2, :16], matrix[62:] = [rival] + [1] * 15, winner
        matrix[1::2] *= -1  # so that the centre is zero
        rows, _ = Search(matrix, range(64)).nearest(np.array([query], "f4"), 1, range(64))
        assert rows.tolist() == [[62]]
    assert sketched == [[], []]


def test_a_query_that_the_sketch_cannot_narrow_is_handed_to_blas(sketched):
    matrix = odd_matrix("normal", 64)
    matrix[1:, 0] = 1000 * np.sign(matrix[1:, 0])  # two tight clusters, and row 0 apart
    queries = np.vstack([matrix[1], matrix[0], matrix[2]])
    matrix[3:5] = matrix[0]
    found = Search(matrix, range(SIZE)).nearest(queries, 2, range(SIZE))
    assert tuple(part.tolist() for part in found) == exact_ranking(matrix, queries, 2, range(SIZE))
    assert sketched == [[0, 2]]


@pytest.mark.parametrize("size", [1e-12, 1, 1e12])
def test_bias_and_exclusions_hold_in_a_sketch(sketched, size):
    rng = np.random.default_rng(0)
    matrix = odd_matrix("normal", 40) * rng.uniform(0, size, (SIZE, 1)).astype("f4")
    bias, queries = rng.normal(0, 3 * size, SIZE).astype("f4"), odd_matrix("zeros", 40)[:150]
    bias[::3] = -np.inf
    expected = queries.astype(float) @ matrix.T + bias
    common, own = [5, 1], np.argsort(-expected)[:, :6:2]
    expected[:, common] = expected[np.arange(150)[:, None], own] = -np.inf
    excluded = Excluded.of(own.tolist(), common)
    rows, _ = Search(matrix, range(SIZE), bias).nearest(queries, 7, range(SIZE), excluded)
    assert rows.tolist() == np.argsort(-expected)[:, :7].tolist()
    assert len(sketched) == 1


def kept(vectors):
    return [each.size for each in vectors._search._measures().sketches._kept.values()]


def test_a_sketch_is_made_for_a_second_search_and_dies_with_its_words(kernel):
    vectors, chosen = w2v.WordVectors(range(SIZE), odd_matrix("normal", 20)), frozenset(range(99))
    for within, sizes in [
        (200, []),
        (100, [200]),
        (None, [200]),
        (None, [SIZE]),
        (list(chosen), [SIZE]),
        (list(chosen), [SIZE]),
        (chosen, [SIZE]),
        (chosen, [SIZE, 99]),
    ]:
        vectors.most_similar(0, 2, within=within)
        assert kept(vectors) == sizes
    del chosen, within
    assert kept(vectors) == [SIZE]


def test_no_large_sketch_is_kept_of_a_mapped_file(kernel, tmp_path, monkeypatch):
    monkeypatch.setattr(sketch, "MAPPED_BYTES", 1000)
    w2v.WordVectors(range(SIZE), odd_matrix("normal", 20)).save(tmp_path / "a.w2v")
    mapped, read = (w2v.load(tmp_path / "a.w2v", mmap=mmap) for mmap in (True, False))
    for queries in ([0], [1], range(100)):
        assert mapped.most_similar_batch(queries) == read.most_similar_batch(queries)
    assert (kept(mapped), kept(read)) == ([], [SIZE])


def test_a_search_goes_on_without_memory_for_a_sketch(sketched, monkeypatch):
    monkeypatch.setattr("w2v._machine._UNCHECKED_BYTES", 0)
    monkeypatch.setattr("w2v._machine.memory_left", lambda: [(1000, "")])
    assert len(w2v.WordVectors(range(SIZE), odd_matrix("normal", 20)).most_similar(0)) == 10
    assert not sketched


def write_anyway(array, values):
    """Write as PyTorch and faiss do, which take no notice of the read-only flag."""
    values = np.asarray(values, "f4")
    ctypes.memmove(array.ctypes.data, values.ctypes.data, values.nbytes)


def answers(vectors):
    return (
        vectors.most_similar(0),
        vectors.most_similar(0, within=frozenset(range(1, SIZE, 2))),
        vectors.most_similar_batch(range(70)),
        vectors.analogy(1, 2, 0, method="3cosmul"),
        vectors.embed([[1, 2, 3]]).tolist(),
    )


@pytest.mark.parametrize("way", ["matrix", "view", "record", "own array", "copy"])
def test_no_write_to_one_row_leaves_a_stale_answer(sketched, way):
    matrix = odd_matrix("normal", 20)
    vectors = w2v.WordVectors(range(SIZE), matrix)
    if way == "own array":
        vectors = w2v.WordVectors.from_record(Record(range(SIZE), matrix))
    before = answers(vectors)
    held = {
        "matrix": lambda: vectors.matrix,
        "view": lambda: vectors.matrix[:300].T[:].T,
        "record": lambda: vectors.record.matrix,
        "own array": lambda: matrix,
        "copy": lambda: copy.copy(vectors).matrix,
    }[way]()
    for row in (201, 203):
        assert answers(vectors) == before
        write_anyway(held[row], matrix[0] / row)
        matrix[row] = matrix[0] / row
        if row == 203:
            del held
        before = answers(w2v.WordVectors(range(SIZE), matrix))
        assert row in dict(before[0][:2])
        assert answers(vectors) == answers(vectors) == before
    assert (SIZE in kept(vectors)) == (way != "own array")


def test_recommendations_follow_a_write_and_outlast_a_mere_look():
    rows = np.random.default_rng(0).integers(30, size=(200, 5))
    model = w2v.train(rows, embed_dim=8, epochs=2, threads=1)
    assert model.matrix.any()
    before, recommender = model.recommend([1]), model._recommender
    assert model.matrix.any()
    assert model._recommender is recommender
    write_anyway(model.matrix[model.words.index(1)], np.ones(8))
    assert before != model.recommend([1]) == copy.deepcopy(model).recommend([1])


def test_the_model_cannot_be_written_through_a_vector_or_the_flag(vectors):
    for _ in range(10):  # before and after the keys are hashed
        write_anyway(vectors["w3"], np.zeros(21))
    assert vectors["w3"].all()
    for array in (vectors.matrix, vectors["w3"]):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.setflags(write=True)


def test_a_scan_names_a_row_that_is_not_finite(kernel):
    matrix = odd_matrix("normal", 20)
    vectors = w2v.WordVectors.from_record(Record(range(SIZE), matrix))
    matrix[77, 3] = np.nan
    with pytest.raises(ValueError, match="vector of 77 "):
        vectors.most_similar(0)


def test_tasks_run_side_by_side_and_the_first_error_is_raised():
    barrier = threading.Barrier(3, timeout=30)
    assert sorted(threads.share_out(lambda _: barrier.wait(), range(3), 3)) == [0, 1, 2]
    assert threads.share_out(str, range(50), 4) == list(map(str, range(50)))
    with pytest.raises(IndexError):
        threads.share_out(lambda n: [][n] if n == 1 else 1 / (n - 5), range(9), 3)


def test_threads_follow_the_usual_limit(monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 8)
    for limit, expected in (("", 8), ("0", 8), ("3", 3), ("99", 8)):
        monkeypatch.setenv("OMP_NUM_THREADS", limit)
        assert threads.threads_for(20) == expected


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_gets_threads_of_its_own():
    code = """
import os, threading
from w2v.vectors.threads import share_out
def meet():
    barrier = threading.Barrier(2, timeout=30)
    share_out(lambda _: barrier.wait(), range(2), 2)
meet()
assert os.wait()[1] == 0 if os.fork() else meet() is None
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
