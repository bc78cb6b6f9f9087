"""The mapping: its keys, that it cannot change, and that it travels whole."""

import multiprocessing
import operator
import pickle

import numpy as np
import pytest

import w2v
from w2v.data.rules import TextRules
from w2v.formats import PackedKeys, Record


def test_it_is_a_mapping():
    vectors = w2v.WordVectors(iter(["b", "a"]), [[1, 2], [3, 4]], counts=[9, 5])
    assert list(vectors) == vectors.words == ["b", "a"]
    assert (len(vectors), vectors.embed_dim, vectors.counts.tolist()) == (2, 2, [9, 5])
    assert vectors["a"].tolist() == [3, 4]
    assert vectors["a"].dtype == np.float32
    assert vectors.get("c") is None
    assert (vectors.history, vectors.config, vectors.rules) == ([], {}, None)
    assert vectors == w2v.WordVectors(["b", "a"], [[1, 2], [3, 4]])
    assert vectors != w2v.WordVectors(["b", "a"], [[1, 2], [3, 5]])
    with pytest.raises(TypeError, match="to_matrix"):
        vectors[["a", "b"]]


@pytest.mark.parametrize("reloaded", [False, True])
def test_a_key_is_never_a_position(reloaded, tmp_path):
    vectors = w2v.WordVectors(np.array([501, 777, 900, 42]), np.eye(4) + 1)
    if reloaded:
        vectors.save(tmp_path / "ids.w2v")
        vectors = w2v.load(tmp_path / "ids.w2v")
    for _ in range(5):  # lookups first scan the keys, and later hash them
        assert 2 not in vectors
        assert "42" not in vectors
        assert vectors[42].tolist() == [1, 1, 1, 2]
        with pytest.raises(KeyError):
            vectors.most_similar(2)
    assert vectors[np.int32(42)].tolist() == [1, 1, 1, 2]
    assert [type(key) for key in vectors] == [int] * 4
    assert vectors.most_similar_batch(np.array([777]), 1)[0][0][0] == 501
    with pytest.raises(TypeError, match="positive="):
        vectors.most_similar([501, 777, 900, 42])  # four keys, not a vector


def test_nothing_can_be_written():
    words, matrix, counts = ["a", "b"], np.eye(2, dtype="f4"), np.array([2, 1])
    vectors = w2v.WordVectors(words, matrix, counts)
    assert vectors.most_similar("a") == [("b", 0)]
    words[1], matrix[1], counts[1] = "c", [10, 0], 7
    assert vectors.most_similar("a") == [("b", 0)]
    assert vectors.counts.tolist() == [2, 1]
    for copy in (vectors, pickle.loads(pickle.dumps(vectors))):
        for array in (copy.matrix, copy["b"], copy.counts):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 10
        with pytest.raises(TypeError):
            copy["b"] = [10, 0]
        with pytest.raises(TypeError, match="read-only"):
            copy.words.reverse()


@pytest.mark.parametrize(
    ("words", "matrix", "counts", "error", "message"),
    [
        ("ab", np.eye(2), None, TypeError, "not a str"),
        ({"a", "b"}, np.eye(2), None, TypeError, "not a set"),
        (["a", None], np.eye(2), None, TypeError, "word 1 is None"),
        ([1, np.int8(1)], np.eye(2), None, ValueError, "1 occurs 2 times"),
        (["a"], np.eye(2), None, ValueError, r"shape \(2, 2\)"),
        (["a", "b"], [1, 2], None, ValueError, r"shape \(2,\)"),
        (["a"], [[]], None, ValueError, r"shape \(1, 0\)"),
        (["a"], [["1"]], None, TypeError, "real numbers"),
        (["a", "b"], [[1], [np.nan]], None, ValueError, "'b' holds NaN"),
        (["a", "b"], [[1], [1e60]], None, ValueError, "'b' holds NaN"),
        (["a"], [[1]], [1, 2], ValueError, "counts"),
        (["a"], [[1]], [-1], ValueError, "counts"),
    ],
)
def test_bad_contents_are_refused(words, matrix, counts, error, message):
    with pytest.raises(error, match=message):
        w2v.WordVectors(words, matrix, counts)


def test_queries_normalise_as_training_did_but_imports_keep_their_case(trained):
    vectors = trained(["cat", "café", "new_york"], TextRules(phrases=((("new", "york"),),)))
    assert "Cat" not in vectors
    assert vectors.similarity("Cat", "cat") == 1
    assert vectors.similarity("CAFE\u0301", "café") == 1
    assert vectors.similarity("New York", "new_york") == 1
    assert "cat" not in dict(vectors.most_similar("CAT"))
    with pytest.raises(KeyError, match="did you mean 'cat'"):
        w2v.WordVectors(vectors.words, vectors.matrix).most_similar("Cat")


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("kign", "; did you mean 'king'?"),
        ("qeen", "; did you mean 'queen'?"),
        ("paris", "; did you mean 'Paris'?"),
        ("42", "; did you mean 42?"),
        (7, "; did you mean '7'?"),
        ("zebra", "; the keys look like 'king', 'Paris'"),
        ("qu\ud800en", "; did you mean 'queen'?"),
        ("9" * 5000, "; the keys look like 'king', 'Paris'"),
        ("", "; the keys look like 'king', 'Paris'"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_an_unknown_word_suggests_spellings(typed, hint):
    vectors = w2v.WordVectors(["king", "queen", "Paris", 42, "7"], np.eye(5))
    with pytest.raises(KeyError) as caught:
        vectors[typed]
    assert caught.value.args == (typed,)
    assert str(caught.value) == f"{typed!r} is not in the vocabulary{hint}"
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_load_then_save_loses_nothing(tmp_path):
    matrix = np.eye(2, dtype="f4")
    metadata = {"history": [2.0, 1.5], "config": {"epochs": 2}, "text": TextRules().to_dict()}
    record = Record(["a", 3], matrix, np.array([4, 2]), {"output": matrix * 2}, metadata)
    vectors = w2v.WordVectors.from_record(record)
    assert np.shares_memory(vectors.matrix, matrix)
    vectors.history.clear()
    vectors.config.clear()
    vectors.save(tmp_path / "first.w2v")
    loaded = pickle.loads(pickle.dumps(w2v.load(tmp_path / "first.w2v")))
    loaded.save(tmp_path / "second.w2v")
    assert (tmp_path / "first.w2v").read_bytes() == (tmp_path / "second.w2v").read_bytes()
    assert (loaded.history, loaded.config) == ([2.0, 1.5], {"epochs": 2})
    assert loaded.record.arrays["output"].tolist() == [[2, 0], [0, 2]]


def test_one_query_does_not_list_the_keys(vectors, tmp_path, monkeypatch):
    vectors.save(tmp_path / "v.w2v")
    monkeypatch.setattr(PackedKeys, "__iter__", None)
    assert w2v.load(tmp_path / "v.w2v").most_similar("w9") == vectors.most_similar("w9")


def test_it_reaches_a_spawned_worker(vectors, tmp_path):
    vectors.save(tmp_path / "v.w2v")
    query = operator.methodcaller("most_similar", "w1")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(query, [w2v.load(tmp_path / "v.w2v")]) == query(vectors)
