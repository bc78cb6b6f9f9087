"""The same calls on our KeyedVectors and on gensim's, and what a write does to later answers."""

import copy
import pickle

import numpy as np
import pytest

import w2v
from w2v.gensim import KeyedVectors, queries

pytestmark = pytest.mark.filterwarnings(  # both come from inside gensim
    "ignore::pytest.PytestUnraisableExceptionWarning", "ignore:Call to deprecated `init_sims`"
)
KEYS = [*(f"w{row}" for row in range(297)), 1000, 5, "W3"]
RAW = np.linspace(-1, 2, 21, dtype="f4")


def filled(kind, seed=0):
    rng = np.random.default_rng(seed)
    wv = kind(21)
    wv.add_vectors(KEYS, rng.standard_normal((300, 21)) * rng.uniform(0.1, 10, (300, 1)))
    return wv


def assert_same(ours, expected):
    if isinstance(expected, dict):
        assert ours == expected
    elif isinstance(expected, list | tuple):
        assert isinstance(ours, list) == isinstance(expected, list)
        for a, b in zip(ours, expected, strict=True):
            assert_same(a, b)
    elif isinstance(expected, np.ndarray | np.floating | float):
        assert np.shape(ours) == np.shape(expected)
        np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=2e-6)
    else:
        assert ours == expected


CALLS = [
    lambda wv: (wv["w1"], wv[7], wv[5], wv[np.int64(1000)], wv[["w1", 2, 5]], len(wv)),
    lambda wv: ("w1" in wv, "x" in wv, 299 in wv, 300 in wv, -1 in wv, wv.get_index(5)),
    lambda wv: (wv.get_vector("w1", norm=True), wv.get_normed_vectors(), wv.key_to_index),
    lambda wv: (wv.similarity("w1", 2), wv.distance("w1", "w2"), wv.rank("w1", "w2")),
    lambda wv: (wv.distances("w1"), wv.distances(RAW, ["w2", "w4"]), wv.closer_than("w1", "w2")),
    lambda wv: (wv.most_similar("w1"), wv.most_similar(5, topn=400), wv.most_similar(RAW, topn=0)),
    lambda wv: wv.most_similar(["w1", RAW, ("w2", 2.5)], ["w3", ("w4", 0.5)]),
    lambda wv: wv.most_similar(negative="w1", topn=None, restrict_vocab=40),
    lambda wv: wv.most_similar("w30", clip_start=20, clip_end=50, topn=30),
    lambda wv: (wv.similar_by_word("w1", 3, 20), wv.similar_by_vector(RAW, restrict_vocab=5)),
    lambda wv: wv.most_similar_cosmul(["w1", "w2"], "w3"),
    lambda wv: wv.most_similar_cosmul(["w1", RAW / 9], topn=None),
    lambda wv: wv.most_similar_to_given("w1", ["w2", "w3", "w9"]),
    lambda wv: (wv.doesnt_match(KEYS[:5]), wv.rank_by_centrality(KEYS[:5], use_norm=False)),
    lambda wv: wv.n_similarity(["w1", "w2", "x"], ["w3"]),
    lambda wv: wv.get_mean_vector(["w1", "x", RAW, 4], [1, 2, -3, 4]),
    lambda wv: wv.get_mean_vector(["w1", "w2"], pre_normalize=False, post_normalize=True),
    lambda wv: wv.get_mean_vector(["x"]),
    lambda wv: wv.relative_cosine_similarity("w1", "w2", 5),
    lambda wv: wv.cosine_similarities(RAW, wv.vectors[:4]),
    lambda wv: wv.vectors_for_all(["w2", "x", "w1", "w2"]).vectors,
    lambda wv: (wv.add_vectors(["w1", "new"], [RAW, -RAW]), wv.vectors, wv.index_to_key),
    lambda wv: (wv.__setitem__(["w1", "new"], [RAW, -RAW]), wv.vectors, wv.index_to_key),
    lambda wv: (wv.set_vecattr("w2", "size", 3), wv.get_vecattr(2, "size"), wv.expandos["size"]),
    lambda wv: (wv.unit_normalize_all(), wv.vectors, wv.most_similar("w1")),
]


@pytest.mark.parametrize("small", [0, queries.SMALL])
@pytest.mark.parametrize("call", CALLS)
def test_calls_agree_with_gensim(theirs, call, small, monkeypatch):
    monkeypatch.setattr(queries, "SMALL", small)
    for seed in range(2):
        assert_same(call(filled(KeyedVectors, seed)), call(filled(theirs.KeyedVectors, seed)))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda wv: wv["x"], KeyError),
        (lambda wv: wv[["w1", 300]], KeyError),
        (lambda wv: wv.most_similar("x"), KeyError),
        (lambda wv: wv.most_similar(), ValueError),
        (lambda wv: wv.get_mean_vector(["x"], ignore_missing=False), KeyError),
        (lambda wv: wv.n_similarity([], ["w1"]), ZeroDivisionError),
        (lambda wv: wv.add_vectors(["x"], [[1, 2]]), ValueError),
        (lambda wv: np.copyto(wv["w1"], 0), ValueError),
    ],
)
def test_errors_agree_with_gensim(theirs, call, error):
    for kind in (KeyedVectors, theirs.KeyedVectors):
        with pytest.raises(error):
            call(filled(kind))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("way", ["held", "late", "set", "item", "copy"])
def test_no_write_leaves_a_stale_answer(way, dtype, monkeypatch):
    monkeypatch.setattr(queries, "SMALL", 0)
    wv = KeyedVectors(21, dtype=dtype)
    wv.add_vectors(KEYS, filled(KeyedVectors).vectors)
    held = wv.vectors if way == "held" else wv[KEYS]
    if way == "set":
        wv.vectors = held
    twin = copy.copy(wv) if way == "copy" else wv
    for row in (77, 78):
        for _ in range(3):  # by now a search would have made its copy in bytes
            wv.most_similar(RAW)
        if way == "item":
            wv[KEYS[row]] = RAW * (row - 77.5) * 100
        else:
            (held if way in ("held", "set") else twin.vectors)[row] = RAW * (row - 77.5) * 100
        assert wv.most_similar(RAW * (row - 77.5), topn=1) == [(KEYS[row], pytest.approx(1))]


def test_rows_made_in_advance_are_filled_in_turn():
    wv = KeyedVectors(21, count=2)
    assert [wv.add_vector(key, RAW * n) for n, key in enumerate("abc")] == [0, 1, 2]
    assert wv.index_to_key == ["a", "b", "c"]
    assert (wv.vectors == np.outer([0, 1, 2], RAW)).all()


def test_evaluation_agrees_with_gensim(theirs, tmp_path):
    ours, twin, rng = filled(KeyedVectors), filled(theirs.KeyedVectors), np.random.default_rng(0)
    lines = [": first", "w1 w2 x w4"]
    for a, b, c, d in rng.permutation(KEYS[4:44]).reshape(-1, 4):
        best = twin.most_similar([b, c], [a], restrict_vocab=200)[0][0]
        lines += [f"{a} {b} {c} {d}", f": after {a}", f"{a} {b} {c} {best}"]
    (tmp_path / "analogies").write_text("\n".join(lines))
    pairs = (f"w{n}\tw{n + 1}\t{twin.similarity(n, n + 1) + rng.random()}" for n in range(150, 220))
    (tmp_path / "pairs").write_text("\n".join(pairs))
    for call in (
        lambda wv: wv.evaluate_word_analogies(str(tmp_path / "analogies"), 200),
        lambda wv: wv.evaluate_word_analogies(str(tmp_path / "analogies"), 200, False, True),
    ):
        assert_same(call(ours), call(twin))
    got, expected = (
        wv.evaluate_word_pairs(str(tmp_path / "pairs"), restrict_vocab=200) for wv in (ours, twin)
    )
    assert np.hstack(got) == pytest.approx(np.hstack(expected), rel=1e-3)


@pytest.mark.parametrize("binary", [False, True])
def test_the_word2vec_format_passes_both_ways(theirs, tmp_path, binary):
    paths = str(tmp_path / "v.gz"), str(tmp_path / "n")
    kinds = KeyedVectors, theirs.KeyedVectors
    for writer, reader in (kinds, kinds[::-1]):
        wv = filled(writer)
        wv.expandos["count"] = np.arange(300)
        wv.save_word2vec_format(*paths, binary=binary)
        back = reader.load_word2vec_format(*paths, binary=binary, limit=10)
        assert back.index_to_key == list(map(str, KEYS[:-11:-1]))
        assert (back.vectors == wv.vectors[:-11:-1]).all()
        assert back.get_vecattr("W3", "count") == 299


@pytest.mark.parametrize("errors", ["ignore", "replace"])
def test_bad_bytes_are_treated_as_asked(theirs, tmp_path, errors):
    (path := tmp_path / "v").write_bytes(b"2 2\n\xc3\xa0\xff 1 2\nb 3 4\n")
    ours, twin = (
        kind.load_word2vec_format(str(path), unicode_errors=errors)
        for kind in (KeyedVectors, theirs.KeyedVectors)
    )
    assert ours.key_to_index == twin.key_to_index
    with pytest.raises(ValueError, match=r"(?i)utf-8"):
        KeyedVectors.load_word2vec_format(path)


def test_blanks_in_keys_are_replaced_with_a_warning(tmp_path):
    wv = KeyedVectors(21)
    wv["a b"] = RAW
    with pytest.warns(UserWarning, match="blanks"):
        wv.save_word2vec_format(tmp_path / "v")
    assert w2v.load(tmp_path / "v").words == ["a_b"]


@pytest.mark.parametrize("way", ["pickle", "file", "mapped"])
def test_everything_is_stored(tmp_path, way):
    wv = filled(KeyedVectors)
    wv.set_vecattr("w2", "tag", "noun")
    wv.set_vecattr("w2", "count", 7)
    wv.most_similar("w1")
    wv.save(tmp_path / "v.kv")
    back = KeyedVectors.load(tmp_path / "v.kv", mmap="r" if way == "mapped" else None)
    back = pickle.loads(pickle.dumps(wv)) if way == "pickle" else back
    assert (back.key_to_index, back.most_similar(5)) == (wv.key_to_index, wv.most_similar(5))
    assert (back.get_vecattr("w2", "tag"), back.get_vecattr("w2", "count")) == ("noun", 7)
    assert back.vectors.flags.writeable == (way != "mapped")
    assert w2v.load(tmp_path / "v.kv") == w2v.WordVectors(KEYS, wv.vectors)


def test_vectors_cross_to_the_real_gensim_and_back(theirs, tmp_path):
    vectors = w2v.WordVectors(KEYS, filled(KeyedVectors).vectors, np.arange(300))
    twin = vectors.to_gensim()
    assert type(twin) is theirs.KeyedVectors
    assert twin.most_similar("w1")[0][0] == vectors.most_similar("w1")[0][0]
    back = w2v.WordVectors.from_gensim(twin)
    assert back == vectors
    assert back.counts.tolist() == list(range(300))
    vectors.save(path := str(tmp_path / "v.vec"))
    assert w2v.WordVectors.from_gensim(twin.load_word2vec_format(path)).counts is None


def small(dtype=np.float32):
    wv = KeyedVectors(2, dtype=dtype)
    wv.add_vectors(list("abc"), [[0.1, 0.2], [0.3, 1 / 3], [1, 0]], {"count": [5, 9, 7]})
    return wv


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_stored_table_keeps_its_type_and_its_aliases(tmp_path, dtype):
    wv = small(dtype)
    wv.key_to_index["A"] = 0
    wv.save(tmp_path / "v")
    for stored in (KeyedVectors.load(tmp_path / "v"), pickle.loads(pickle.dumps(wv))):
        assert stored.vectors.dtype == dtype
        assert (stored[["A", "b"]] == wv.vectors[:2]).all()


def test_keys_that_a_script_cut_can_be_saved_and_converted(tmp_path):
    wv = small()
    wv.vectors, wv.index_to_key, wv.key_to_index = wv.vectors[1:], ["b", "c"], {"b": 0, "c": 1}
    wv.save(tmp_path / "v")
    wv.save_word2vec_format(tmp_path / "t")
    assert w2v.load(tmp_path / "v") == w2v.load(tmp_path / "t") == w2v.WordVectors.from_gensim(wv)
    wv.vectors = None  # as scripts do to free the memory


def test_counts_are_saved_once_and_only_if_they_are_real(tmp_path):
    small().save(path := tmp_path / "v")
    w2v.load(path, limit=2).save(tmp_path / "cut.w2v")
    assert KeyedVectors.load(tmp_path / "cut.w2v").expandos["count"].tolist() == [5, 9]
    small().save_word2vec_format(path)
    KeyedVectors.load_word2vec_format(path).save(path)
    assert w2v.load(path).counts is None


def test_a_row_cannot_be_written_behind_the_back_of_the_search():
    with pytest.raises(ValueError, match="WRITEABLE"):
        small()["a"].setflags(write=True)


def test_normed_vectors_follow_every_write():
    wv = small()
    wv.get_normed_vectors()
    wv["a"] = [3, 4]
    assert wv.get_normed_vectors()[0] == pytest.approx([0.6, 0.8])
    held = wv.vectors
    for row, expected in (([0, 7], [0, 1]), ([0, 0], [0, 0]), ([2, 0], [1, 0])):
        held[0] = row
        assert wv.get_normed_vectors()[0] == pytest.approx(expected)


@pytest.mark.parametrize(("dtype", "order"), [("f4", "C"), ("f4", "F"), ("f8", "C"), ("f2", "C")])
def test_any_matrix_is_scaled_to_length_one_and_zero_stays_zero(dtype, order):
    wv = KeyedVectors(2, count=2)
    wv.vectors = np.array([[3, 4], [0, 0]], dtype, order=order)
    for rows in (wv.get_normed_vectors(), np.array([wv.get_vector(row, True) for row in (0, 1)])):
        assert rows.dtype == dtype
        np.testing.assert_allclose(rows, [[0.6, 0.8], [0, 0]], rtol=1e-3)
