import numpy as np
import pandas as pd
import pytest

import w2v
from w2v.data.rules import TextRules

VECTORS = w2v.WordVectors(["a", "b", 0], [[1, 2], [3, 4], [5, 9]])


@pytest.mark.parametrize(
    ("words", "options", "expected"),
    [
        ([0, "a", "a"], {}, [[5, 9], [1, 2], [1, 2]]),
        (["b"], {"padding": True}, [[0, 0], [3, 4]]),
        ([], {"padding": True}, [[0, 0]]),
        ({"b": 3, "a": np.int64(1)}, {}, [[0, 0], [1, 2], [0, 0], [3, 4]]),
        ({"<pad>": 0, "a": 1}, {"padding": True}, [[0, 0], [1, 2]]),
        (["x", "a"], {"missing": "zeros"}, [[0, 0], [1, 2]]),
        (["x"], {"missing": "mean", "padding": True}, [[0, 0], [3, 5]]),
    ],
)
def test_rows_come_in_the_callers_order(words, options, expected):
    matrix = VECTORS.to_matrix(words, **options)
    assert matrix.tolist() == expected
    assert matrix.dtype == np.float32
    assert matrix.flags.writeable


def test_words_are_normalised(trained):
    assert trained(["dog", "cat"], TextRules()).to_matrix(["Cat"]).tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("words", "options", "error", "message"),
    [
        (["a", 1, "y"], {}, KeyError, "2 of 3 words have no vector, such as 1"),
        ({"a": 0}, {"padding": True}, ValueError, "'a' is given that row"),
        ({"a": 1, "b": 1}, {}, ValueError, "both given row 1"),
        ({"a": -1}, {}, ValueError, "row of 'a'"),
        ({0: "a"}, {}, TypeError, "row of 0"),
        ({"a", "b"}, {}, TypeError, "no order"),
        ("ab", {}, TypeError, "must be a list"),
        (["a"], {"missing": "skip"}, ValueError, "missing must be"),
    ],
)
def test_a_doubtful_order_is_refused(words, options, error, message):
    with pytest.raises(error, match=message):
        VECTORS.to_matrix(words, **options)


def test_a_dict_from_word_to_row_gives_each_word_its_row():
    index, matrix = {"ox": 2, "elk": 0, "yak": 1}, [[0, 1], [2, 3], [4, 5]]
    vectors = w2v.WordVectors(index, matrix)
    assert vectors["ox"].tolist() == [4, 5]
    assert vectors.to_matrix(index).tolist() == matrix
    assert w2v.WordVectors({"ox": 9, "elk": 4, "yak": 4}, matrix).words == list(index)  # counts


@pytest.mark.parametrize("method", ["to_matrix", "mean_vectors", "most_similar_batch"])
def test_a_data_frame_is_not_taken_for_its_columns_names(vectors, method):
    with pytest.raises(TypeError, match="pass one column"):
        getattr(vectors, method)(pd.DataFrame({"w1": ["w2", "w3"]}))
