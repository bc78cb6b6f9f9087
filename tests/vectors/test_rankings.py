"""Weighted terms, exclusions, reused candidates and results as arrays."""

import numpy as np
import pytest

import w2v
from w2v.vectors import search
from w2v.vectors.vocabulary import Vocabulary


def test_weights_scale_unit_words_and_raw_vectors(vectors):
    a, b, raw = (vectors[w] / np.linalg.norm(vectors[w]) for w in ("w1", "w2", "w3"))
    expected = vectors.most_similar(2 * a - 0.5 * b + 12 * raw, exclude=["w1", "w2"])
    for size in (1, 1e300, 1e-300):
        found = vectors.most_similar(
            (4 * raw, 3 * size), positive=[("w1", 2 * size)], negative={"w2": 0.5 * size}
        )
        assert list(dict(found)) == list(dict(expected))
        assert dict(found) == pytest.approx(dict(expected), abs=1e-6)
    assert vectors.most_similar(("w1", -3)) == vectors.most_similar(negative=["w1"])


def test_pairs_are_told_from_vectors_of_two_numbers():
    matrix = [[1, 0], [0, 1], [1, 1]]
    assert w2v.WordVectors(list("abc"), matrix).most_similar((1, 0.0), 1) == [("a", 1)]
    ids = w2v.WordVectors([1, 2, 3], matrix)
    assert ids.most_similar((1.0, 0.0), 1) == [(1, 1)]
    assert ids.most_similar(positive={1: 2, 2: 2}) == [(3, 1)]
    with pytest.raises(ValueError, match="could be a vector, or a key"):
        ids.most_similar(positive=[(1, 0.5)])
    ids = w2v.WordVectors([1, 2, 3], np.eye(3))
    assert ids.most_similar(positive=[(1, 2)]) == ids.most_similar(1)
    with pytest.raises(TypeError, match="several words go to positive"):
        ids.most_similar((1, 2))


@pytest.mark.parametrize("within", [None, 300, frozenset(f"w{n}" for n in range(0, 700, 3))])
def test_exclude_removes_just_those_words(vectors, within):
    model = w2v.train([vectors.words] * 2, embed_dim=8, epochs=1, min_count=1)
    for ask in (
        lambda k, **more: vectors.most_similar("w3", k, **more),
        lambda k, **more: vectors.most_similar_batch(["w3"], k, **more)[0],
        lambda k, **more: vectors.analogy("w1", "w2", "w3", k, **more),
        lambda k, **more: vectors.analogy("w1", "w2", "w3", k, method="3cosmul", **more),
        lambda k, **more: model.predict_context("w3", k, **more),
    ):
        whole = ask(700, within=within)
        assert len(whole) <= (700 if within is None else 300)
        seen = [word for word, _ in whole[:40:2]]
        assert ask(9, within=within, exclude=[*seen, "unknown", *seen]) == whole[1:19:2]
        assert ask(9, within=within, exclude=vectors) == []


def test_each_query_of_a_batch_has_its_own_exclusions(vectors, monkeypatch):
    monkeypatch.setattr(search, "QUERIES", 7)
    words = vectors.words[:30]
    seen = [list(dict(vectors.most_similar(word, n))) for n, word in enumerate(words)]
    expected = [vectors.most_similar(word, n + 3)[n:] for n, word in enumerate(words)]
    assert vectors.most_similar_batch(words, 3, exclude=seen) == expected


@pytest.mark.parametrize(
    ("keys", "dtype", "none"),
    [([7, 5, 9], np.int64, -1), (["a", "b", "c"], object, None), ([7, "b", 2**70], object, None)],
)
def test_arrays_hold_keys_and_are_padded(keys, dtype, none):
    a, b, c = keys
    vectors = w2v.WordVectors(keys, [[1, 0], [0, 1], [3, 4]])
    words, scores = vectors.most_similar_batch([a, b], 2, exclude=[[], [c]], arrays=True)
    assert words.dtype == dtype
    assert words.tolist() == [[c, b], [a, none]]
    assert scores.tolist() == [[0.6, 0], [0, -np.inf]]
    assert vectors.most_similar_batch([], 2, arrays=True).words.shape == (0, 2)


def test_a_frozenset_is_looked_up_once_and_not_kept_alive():
    vocabulary, chosen = Vocabulary(list("abcd")), frozenset("db")
    assert vocabulary.candidates(chosen) is vocabulary.candidates(chosen)
    for word, row in zip("abcd", range(4), strict=True):  # each may take the last one's address
        assert vocabulary.candidates(frozenset(word)).tolist() == [row]
    del chosen
    assert not vocabulary._frozen


def test_a_bias_is_added_to_plain_products(vectors):
    rng = np.random.default_rng(0)
    bias, queries = (rng.normal(0, 9, shape).astype("f4") for shape in (700, (5, 21)))
    bias[::2] = -np.inf
    expected = queries.astype(float) @ vectors.matrix.T + bias
    rows, scores = search.Search(vectors.matrix, vectors.words, bias).nearest(
        queries, 360, range(700)
    )
    assert (rows[:, :350] == np.argsort(-expected)[:, :350]).all()
    assert (rows[:, 350:] == -1).all()
    assert scores == pytest.approx(-np.sort(-expected)[:, :360])


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"within": ["w2"] * 20 + ["x"]}, KeyError, "'x' is not"),
        ({"exclude": "w2"}, TypeError, "exclude must be a list"),
        ({"exclude": [("w2", 0.5)]}, TypeError, "strings and integers, not 0.5"),
        ({"exclude": [["w2"], ["w3"]]}, ValueError, "each query: 1, not 2"),
        ({"positive": [("w2", np.nan)]}, ValueError, "weight of 'w2' must be a finite"),
    ],
)
def test_bad_arguments_name_the_cause(vectors, keywords, error, message):
    with pytest.raises(error, match=message):
        vectors.most_similar("w1", **keywords)


def test_ids_of_the_wrong_type_are_not_skipped_as_unknown():
    with pytest.raises(TypeError, match="exclude has '2', but the key is 2"):
        w2v.WordVectors([1, 2, 3], np.eye(3)).most_similar(1, exclude=["2"])
