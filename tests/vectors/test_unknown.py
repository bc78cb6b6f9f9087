"""A key that is not found says why, and what to try."""

import numpy as np
import pytest

import w2v
from w2v.vectors.labels import printable


def vectors_of(words):
    return w2v.WordVectors(words, np.ones((len(words), 2)))


@pytest.mark.parametrize(
    ("words", "query", "advice"),
    [
        (["/c/en/teapots", "/c/en/teapot"], "teapot", r"did you mean '/c/en/teapot'\?"),
        (["tea_NOUN", "tear"], "tea", r"did you mean 'tea_NOUN'\?"),
        (["network", "New_York"], "New York", r"did you mean 'New_York'\?"),
        (["network", "new", "york"], "New York", "several words.*mean_vector"),
        (["Q42", "Q7"], "teapot", "keys look like 'Q42', 'Q7'"),
        ([501, 777], 3, "keys look like 501, 777"),
    ],
)
def test_advice(words, query, advice):
    with pytest.raises(KeyError, match=advice):
        vectors_of(words).most_similar(query)


@pytest.mark.parametrize("query", ["teapot", "/c/en/teapod", "/d/en/Teapot"])
def test_a_key_far_down_a_large_vocabulary_is_suggested(query):
    vectors = vectors_of([*(f"id{n}" for n in range(60_000)), 5, "/c/en/teapot"])
    with pytest.raises(KeyError, match=r"did you mean '/c/en/teapot'\?"):
        vectors[query]


def test_calls_in_which_nothing_matches_show_the_keys(tmp_path):
    vectors, shown = vectors_of(["/c/en/ox", "/c/en/elk"]), "keys look like '/c/en/ox'"
    (tmp_path / "analogies").write_text("ox elk a b\n")
    (tmp_path / "pairs").write_text("ox elk 1\na b 2\n")
    for call in (
        lambda: vectors.mean_vector("ox elk"),
        lambda: vectors.to_matrix(["ox", "elk"], missing="zeros"),
        lambda: vectors.evaluate(tmp_path / "analogies"),
    ):
        with pytest.warns(UserWarning, match=shown):
            call()
    with pytest.raises(KeyError, match=shown):
        vectors.to_matrix(["ox", "elk"])
    with pytest.raises(ValueError, match=shown):
        vectors.evaluate(tmp_path / "pairs")


def test_a_key_cannot_turn_the_terminals_text_around():
    assert printable("a\u202eb\u2067 می\u200cخ") == "a\\u202eb\\u2067 می\u200cخ"
