"""What ``train`` chooses by itself, and what it returns."""

import warnings

import numpy as np
import pytest

import w2v
from w2v.cli import main
from w2v.settings import MODEL, Settings, output_weight
from w2v.training import defaults
from w2v.training.completing import complete

BASKETS = np.random.default_rng(0).integers(0, 50, (300, 6)).tolist()


@pytest.mark.parametrize("mode", ["cbow", "skip-gram", "glove"])
def test_a_little_more_text_changes_no_default_by_much(mode):
    lengths = np.geomspace(1000, 10**10, 2000).astype(int).tolist()  # each 0.8% above the last
    chosen = [complete(Settings(mode=mode), {}, {}, n, 10**5).of(MODEL) for n in lengths]
    for name, first in chosen[0].items():
        values = [settings[name] for settings in chosen]
        if name == "table":
            assert np.abs(np.diff(list(map(output_weight, values)))).max() < 0.02
        elif isinstance(first, str | bool):
            assert set(values) == {first}
        elif isinstance(first, int):
            assert (np.abs(np.diff(values)) <= 1 + 0.01 * np.array(values[1:])).all(), name
        else:
            # Keeping every word is written as 0, and is what 1 does too.
            assert np.abs(np.diff(np.log([value or 1 for value in values]))).max() < 0.1, name


@pytest.mark.parametrize(("table", "exponent"), [(None, 0.3), ("sum", 0.3), ("input", 0.75)])
def test_only_the_sum_gets_a_low_noise_exponent(table, exponent):
    assert complete(Settings(table=table), {}, {}, 10**7, 10**5).noise_exponent == exponent


def changes(n_tokens, **given):
    usual = complete(Settings(**given), {}, {}, n_tokens, 10**5)
    return defaults.for_few_epochs(usual, n_tokens, given.get("window_size"))


def test_fewer_epochs_take_longer_steps_unless_the_text_is_long():
    rates = [changes(10**7, epochs=epochs)["learning_rate"] for epochs in range(1, 8)]
    assert rates == sorted(rates, reverse=True)
    assert rates[1] == 2 * 0.055
    assert changes(10**7, epochs=1, mode="skip-gram")["learning_rate"] == 0.1
    assert changes(10**7, epochs=2, subwords=True) == {"learning_rate": rates[1]}
    assert changes(10**7, epochs=8) == changes(10**9, epochs=1) == {}


def test_few_epochs_thin_a_long_text_out_as_usual_and_fill_whole_tiles():
    assert changes(3 * 10**6, epochs=2)["subsample"] > 5e-4
    assert "subsample" not in changes(2 * 10**7, epochs=2)
    for n_tokens in (10**6, 10**7, 2 * 10**7):
        assert {changes(n_tokens, epochs=n)["negative_num"] for n in range(1, 8)} == {5, 11}


@pytest.mark.parametrize(
    ("given", "rate"),
    [
        ({}, 0.19),
        ({"window_size": 2}, 0.19),
        ({"window_size": 23}, 0.095),  # four times as many words as a window of 5
        ({"window_size": 12, "shrink_window": False}, 0.095),
        ({"window_size": 1000}, 0.06),
        ({"window_size": 23, "mode": "skip-gram"}, 0.079),
    ],
    ids=str,
)
def test_a_wide_window_counts_as_more_epochs(given, rate):
    assert changes(10**6, epochs=1, **given)["learning_rate"] == rate


def test_subwords_keep_their_wide_window_and_the_whole_rise():
    usual = complete(Settings(subwords=True), {}, {}, 10**6, 10**5)
    rate = round(usual.learning_rate * 10**0.5, 3)
    for given in ({}, {"window_size": usual.window_size}):
        assert changes(10**6, epochs=1, subwords=True, **given) == {"learning_rate": rate}


@pytest.fixture(scope="module")
def hurried():
    ids = np.random.default_rng(0).integers(0, 5000, (10_000, 20))
    return w2v.train(ids, epochs=1, window_size=7, embed_dim=4)


def test_few_epochs_change_only_the_settings_that_are_left_out(hurried):
    assert [hurried.config[name] for name in ("window_size", "negative_num")] == [7, 5]
    assert hurried.config["learning_rate"] == 0.164


@pytest.mark.parametrize(
    ("given", "rate"),
    [
        ({"epochs": 1}, 0.164),
        ({"epochs": 4}, 0.082),
        ({}, 0.073),  # a small update has five
        ({"epochs": 50}, 0.06),
        ({"epochs": 50, "min_learning_rate": 0.1}, 0.1),
        ({"epochs": 50, "learning_rate": 0.164}, 0.164),
    ],
    ids=str,
)
def test_a_rate_for_few_epochs_is_not_inherited_by_many(hurried, given, rate):
    assert w2v.train(BASKETS, start_from=hurried, **given).config["learning_rate"] == rate


def test_a_number_as_the_table_weighs_the_output_vectors(tmp_path):
    alone, part = (w2v.train(BASKETS, table=table, epochs=5) for table in ("input", 0.25))
    np.testing.assert_array_equal(alone.matrix + alone.record.arrays["output"] / 4, part.matrix)
    assert dict(part.predict_context(3)) == pytest.approx(dict(alone.predict_context(3)))
    back = w2v.train([[0, 1]], start_from=part, table="input", learning_rate=1e-9)
    np.testing.assert_allclose(back.matrix, alone.matrix, atol=1e-6)

    (text := tmp_path / "text.txt").write_text("a b c\n" * 9)
    assert main(["train", str(text), "-o", str(tmp_path / "v.w2v"), "--table", "0.25"]) == 0
    assert w2v.load(tmp_path / "v.w2v").config["table"] == 0.25


@pytest.mark.parametrize(
    "options",
    [{}, {"table": "sum"}, {"mode": "glove"}, {"objective": "hierarchical-softmax"}],
    ids=str,
)
def test_words_that_always_stand_alone_get_zeros(options, tmp_path):
    # 61 has only a word too rare to keep beside it, and 1 is not always alone.
    lines = [[60], [1], *BASKETS, [61, 99], [61], [62], [60], [62]]
    options = options | {"min_count": 2, "epochs": 2, "checkpoint": tmp_path / "run.w2v"}
    vectors = w2v.train(lines, **options)
    assert {word for word in vectors if not vectors[word].any()} == {60, 61, 62}
    assert w2v.load(tmp_path / "run.w2v") == vectors == w2v.train(lines, **options)


def test_a_word_that_always_stands_alone_has_no_context_to_predict():
    with pytest.raises(ValueError, match="60 never stood beside"):
        w2v.train([[60], *BASKETS], epochs=1).predict_context(60)


def test_many_words_that_stand_alone_are_counted():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        w2v.train(BASKETS + [[word] for word in range(100, 125)], epochs=1)
    assert [str(warning.message)[:24] for warning in caught] == ["25 words, such as 100, n"]
