"""The building blocks, against the textbook's worked examples and against calculus."""

import numpy as np
import pytest

from w2v import _core


def test_lookup_is_the_row_itself():
    table = np.arange(6.0).reshape(3, 2)
    _core.lookup(table, 1)[0] = 9
    assert table.tolist() == [[0, 1], [9, 3], [4, 5]]


@pytest.mark.parametrize("word", [-1, 3])
def test_lookup_refuses_a_row_that_is_not_there(word):
    with pytest.raises(IndexError):
        _core.lookup(np.zeros((3, 2)), word)


def test_dot_adds_from_left_to_right():
    assert _core.dot(np.array([1.0, 1e16, -1e16, 0.5]), np.ones(4)) == 0.5


@pytest.mark.parametrize("update", [_core.update_positive_pair, _core.update_negative_pair])
def test_vectors_must_have_one_length(update):
    with pytest.raises(ValueError, match="differ in length"):
        update(np.ones(3), np.ones(2), 0.1)


def test_sigmoid_is_clamped_beyond_20():
    assert [_core.sigmoid(score) for score in (-20.001, 0, 20.001)] == [0, 0.5, 1]
    assert 0 < _core.sigmoid(-20) < 3e-9
    assert 1 - 3e-9 < _core.sigmoid(20) < 1


def test_cosines_of_the_textbook():
    cat, others = np.array([0.9, 0.4]), np.array([[0.85, 0.45], [-0.2, 0.95], [0, 0]])
    assert _core.cosines(others, cat) == pytest.approx([0.997643, 0.209172, 0], abs=1e-6)


def test_one_sample_of_the_textbook():
    sat, cat, mat = np.array([[0.1, 0.3], [0.2, 0.8], [0.3, 0.2]])
    loss = _core.update_positive_pair(sat, cat, 0.05)
    expected = [0.571573, 0.104354, 0.317415, 0.202272, 0.806910]
    assert [loss, *sat, *cat] == pytest.approx(expected, abs=1e-6)
    loss = _core.update_negative_pair(sat, mat, 0.05)
    expected = [0.741664, 0.096498, 0.312178, 0.297473, 0.191826]
    assert [loss, *sat, *mat] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("update", [_core.update_positive_pair, _core.update_negative_pair])
def test_a_small_step_follows_the_gradient(update):
    start, h = np.random.default_rng(0).normal(size=(2, 4)), 1e-6
    nudges = h * np.eye(8).reshape(8, 2, 4)
    gradient = [(update(*start + n, 0) - update(*start - n, 0)) / (2 * h) for n in nudges]
    moved = start.copy()
    update(*moved, h)
    assert (start - moved).ravel() / h == pytest.approx(gradient, abs=1e-5)


def test_a_hopeless_prediction_has_a_finite_loss():
    loss = _core.update_negative_pair(np.array([9.0]), np.array([9.0]), 0)
    assert loss == pytest.approx(-np.log(1e-12))
