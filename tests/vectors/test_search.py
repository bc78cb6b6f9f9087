"""Queries against brute force and against gensim."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import w2v
from w2v.formats import Record
from w2v.vectors import search


def assert_same(ranking, expected):
    assert [word for word, _ in ranking] == [word for word, _ in expected]
    assert [score for _, score in ranking] == pytest.approx([s for _, s in expected], rel=1e-4)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    size=st.integers(3, 150),
    dim=st.integers(5, 20),
    top_k=st.integers(0, 160),
    tile=st.sampled_from([1, 500, 5000, search.TILE]),
    scope=st.sampled_from(["all", "first", "listed"]),
)
def test_rankings_equal_brute_force(size, dim, top_k, tile, scope):
    rng = np.random.default_rng([size, dim])
    matrix = rng.standard_normal((size, dim)) * 10 ** rng.uniform(-25, 25, (size, 1))
    rows = {"all": range(size), "first": range(size // 2), "listed": range(size - 1, 0, -2)}[scope]
    within = {"all": None, "first": size // 2, "listed": [*rows, *rows]}[scope]
    unit = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    cosines = unit @ unit.T

    def check(ranking, scores, asked):
        best = sorted(set(rows) - asked, key=lambda row: -scores[row])[:top_k]
        expected = pytest.approx(scores[best], rel=1e-4, abs=1e-6)
        assert [score for _, score in ranking] == expected
        assert scores[[row for row, _ in ranking]] == expected

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "TILE", tile)
        vectors = w2v.WordVectors(range(size), matrix)
        for row, ranking in enumerate(vectors.most_similar_batch(range(3), top_k, within=within)):
            check(ranking, cosines[row], {row})
        for row, ranking in enumerate(vectors.most_similar_batch(vectors, top_k, within=within)):
            check(ranking, cosines[row], {row})
        target = unit[1] - unit[0] + unit[2]
        added = unit @ target / np.linalg.norm(target)
        check(vectors.analogy(0, 1, 2, top_k, within=within), added, {0, 1, 2})
        a, b, c = (1 + cosines[:3]) / 2
        ranking = vectors.analogy(0, 1, 2, top_k, method="3cosmul", within=within)
        check(ranking, b * c / (a + 1e-6), {0, 1, 2})


@pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`")  # inside gensim
def test_results_agree_with_gensim(vectors, as_gensim):
    twin, raw = as_gensim(vectors), vectors["w8"] * 0.3
    assert_same(vectors.most_similar("w5"), twin.most_similar("w5"))
    assert_same(vectors.most_similar(raw), twin.most_similar(raw))
    assert_same(vectors.most_similar("w5", within=99), twin.most_similar("w5", restrict_vocab=99))
    terms = {"positive": ["w1", raw], "negative": ["w3"]}
    assert_same(vectors.most_similar(**terms), twin.most_similar(**terms))
    assert_same(vectors.most_similar(negative=["w3"]), twin.most_similar(negative=["w3"]))
    assert_same(vectors.analogy("w1", "w2", "w3"), twin.most_similar(["w2", "w3"], ["w1"]))
    assert_same(
        vectors.analogy("w1", "w2", "w3", method="3cosmul"),
        twin.most_similar_cosmul(["w2", "w3"], ["w1"]),
    )
    assert vectors.similarity("w1", "w2") == pytest.approx(twin.similarity("w1", "w2"), abs=1e-6)
    for start in range(0, 100, 5):
        words = vectors.words[start : start + 5]
        assert vectors.odd_one_out(words) == twin.doesnt_match(words)
        for unit in (True, False):
            expected = twin.get_mean_vector([*words, "unknown"], pre_normalize=unit)
            mean = vectors.mean_vector([*words, "unknown"], unit=unit)
            assert mean == pytest.approx(expected, abs=1e-5)


def test_a_batch_gives_the_very_same_numbers(vectors):
    queries = [*vectors.words, *vectors.matrix]  # more than share one pass
    rankings = vectors.most_similar_batch(queries, 3)
    assert rankings == [vectors.most_similar(query, 3) for query in queries]
    word, score = rankings[0][0]
    assert score == vectors.similarity("w0", word)
    assert vectors.most_similar_batch([]) == []


def test_cosines_are_bounded_and_zero_scores_zero():
    matrix = [[0.1, 0.2, 0.3], [0, 0, 0], [0.3, 0.6, 0.9], [-1e30, -2e30, -3e30], [1e-42, 0, 0]]
    vectors = w2v.WordVectors(["a", "zero", "twin", "huge", "tiny"], matrix)
    scores = dict(vectors.most_similar("a"))
    assert scores == pytest.approx({"twin": 1, "tiny": 14**-0.5, "zero": 0, "huge": -1})
    assert all(-1 <= score <= 1 for score in scores.values())
    assert vectors.similarity("zero", "zero") == 0
    assert vectors.most_similar("zero", 2) == [("a", 0), ("twin", 0)]  # ties keep the rows' order


def test_most_frequent_follows_the_counts_when_rows_are_out_of_order():
    vectors = w2v.WordVectors(["rare", "b", "c", "new"], np.eye(4), counts=[1, 5, 5, 9])
    assert vectors.most_similar("rare", within=2) == [("b", 0), ("new", 0)]


def test_nothing_to_rank():
    assert w2v.WordVectors([], np.empty((0, 2))).most_similar([1.0, 0.0]) == []
    assert w2v.WordVectors(["a"], [[1]]).most_similar("a") == []
    assert w2v.WordVectors(["a", "b"], np.eye(2)).most_similar("a", within=[]) == []


def test_queries_do_not_copy_the_matrix(monkeypatch):
    monkeypatch.setattr(search, "TILE", 1 << 14)
    matrix = np.random.default_rng(0).random((4000, 300), "f4")
    vectors = w2v.WordVectors.from_record(Record(range(4000), matrix))
    vectors.analogy(1, 2, 3, method="3cosmul", within=9)  # NumPy imports parts of itself
    tracemalloc.start()
    try:
        vectors.most_similar(1, within=range(4000))
        vectors.most_similar_batch(range(50))
        vectors.analogy(1, 2, 3, method="3cosmul")
        w2v.WordVectors.from_record(vectors.record).most_similar(1)
        assert tracemalloc.get_traced_memory()[1] < 0.3 * matrix.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "ask",
    [
        lambda v: v.most_similar("a"),
        lambda v: v.similarity("a", "bad"),
        lambda v: v.analogy("a", "b", "bad", method="3cosmul"),
        lambda v: v.odd_one_out(["a", "b", "bad"]),
        lambda v: v.mean_vector("a bad"),
        lambda v: v.to_matrix(["bad"]),
    ],
)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_damaged_mapped_row_is_named(ask, value):
    record = Record(["a", "b", "bad"], np.array([[1, 0], [0, 1], [value, 1]], "f4"))
    with pytest.raises(ValueError, match="'bad' holds NaN"):
        ask(w2v.WordVectors.from_record(record))


@pytest.mark.parametrize(
    ("ask", "error", "message"),
    [
        (lambda v: v.most_similar(), ValueError, "needs a word"),
        (lambda v: v.most_similar("w1", -1), ValueError, "top_k"),
        (lambda v: v.most_similar("w1", 2.5), TypeError, "top_k"),
        (lambda v: v.most_similar("w1", within=0), ValueError, "within"),
        (lambda v: v.most_similar("w1", within="w2"), TypeError, "within must be a list"),
        (lambda v: v.most_similar("w1", within=["x"]), KeyError, "'x' is not"),
        (lambda v: v.most_similar(positive="w1"), TypeError, "positive must be a list"),
        (lambda v: v.most_similar(["w1", "w2"]), TypeError, "positive="),
        (lambda v: v.most_similar([1.0, 2.0]), ValueError, r"\(21,\), not \(2,\)"),
        (lambda v: v.most_similar(np.full(21, np.nan)), ValueError, "NaN"),
        (lambda v: v.most_similar_batch("w1"), TypeError, "queries must be a list"),
        (lambda v: v.analogy("w1", "w2", "w3", method="add"), ValueError, "3cosadd"),
        (lambda v: v.odd_one_out(["w1", "w2"]), ValueError, "at least 3"),
        (lambda v: v.odd_one_out(["w1", "w2", "x"]), KeyError, "'x' is not"),
    ],
)
def test_bad_queries_name_the_cause(vectors, ask, error, message):
    with pytest.raises(error, match=message):
        ask(vectors)


@pytest.mark.parametrize("dim", [1, 7, 8, 16, 21, 100])
def test_similarities_are_all_the_cosines(dim):
    rng = np.random.default_rng(dim)
    matrix = rng.standard_normal((150, dim)) * 10.0 ** rng.integers(-25, 25, (150, 1))
    matrix[3] = 0
    vectors, queries = w2v.WordVectors(range(150), matrix), [0, 3, matrix[9]]
    expected = [[vectors.similarity(query, word) for word in vectors] for query in queries]
    np.testing.assert_allclose(vectors.similarities(queries), expected, atol=1e-6)
    assert vectors.similarities([]).shape == (0, 150)
