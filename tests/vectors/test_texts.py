import numpy as np
import pytest

import w2v
from w2v.data.rules import TextRules


def test_a_text_is_split_as_in_training(trained):
    vectors = trained(["cat", "new_york", "new"], TextRules(phrases=((("new", "york"),),)))
    means = vectors.mean_vectors(["A Cat,\nin New York!", ["Cat", "cat", "new", "new", "yak"]])
    assert means.tolist() == [[0.5, 0.5, 0], [0.5, 0, 0.5]]


def test_a_split_function_is_passed_again(trained, tmp_path):
    def split(text):
        return text.split("|")

    trained(["a b", "c"], TextRules(split)).save(tmp_path / "v.w2v")
    assert w2v.load(tmp_path / "v.w2v", split=split).mean_vector("a b|c").tolist() == [0.5, 0.5]
    without = w2v.load(tmp_path / "v.w2v")
    assert without.mean_vector(["c"]).tolist() == [0, 1]
    with pytest.raises(ValueError, match="split="):
        without.mean_vector("a b|c")


def test_imported_vectors_take_the_closest_spelling_they_have(tmp_path):
    vectors = w2v.WordVectors(["Paris", "paris", "U.S.", "the", "猫"], np.eye(5))
    assert (vectors.mean_vector('The U.S. and "Paris", the-yak') * 4).tolist() == [1, 0, 1, 2, 0]
    vectors.save(tmp_path / "v.vec")
    assert w2v.load(tmp_path / "v.vec", split="chars").mean_vector("一只猫")[4] == 1


def test_texts_with_no_known_word_give_zeros_and_one_warning():
    vectors = w2v.WordVectors([501, 7], [[3, 4], [0, 0]])
    with pytest.warns(UserWarning, match=r"2 of 2,002 texts .* first text 2000") as caught:
        means = vectors.mean_vectors([np.array([501, 7])] * 2000 + [[0], []], unit=False)
    assert len(caught) == 1
    assert means.tolist() == [[1.5, 2]] * 2000 + [[0, 0]] * 2


def test_what_is_no_text_is_refused(vectors):
    with pytest.raises(TypeError, match="text 1 is nan"):
        vectors.mean_vectors(["w1", float("nan")])
    with pytest.raises(TypeError, match="texts must be a list"):
        vectors.mean_vectors("w1 w2")
