import numpy as np
import pytest

import w2v
from w2v.text.rules import TextRules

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
