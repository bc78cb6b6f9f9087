from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import w2v

OBJECTIVES = ("negative-sampling", "hierarchical-softmax", "softmax")
# With two words to a sentence, skip-gram and CBOW have the same samples.
PAIRS = {
    ("tea", "hot"): 60,
    ("tea", "green"): 30,
    ("tea", "cup"): 10,
    ("soup", "hot"): 150,
    ("soup", "cup"): 20,
    ("grass", "green"): 30,
}
SENTENCES = [" ".join(pair) for pair in Counter(PAIRS).elements()]
np.random.default_rng(0).shuffle(SENTENCES)


def train(**settings):
    return w2v.train(SENTENCES, **{"embed_dim": 16, "epochs": 60, "threads": 1} | settings)


def changed(vectors, **fields):
    return w2v.WordVectors.from_record(replace(vectors.record, **fields))


def frequencies(word):
    near = {b if a == word else a: n for (a, b), n in PAIRS.items() if word in (a, b)}
    return {other: n / sum(near.values()) for other, n in near.items()}


@pytest.mark.parametrize("mode", ["skip-gram", "cbow"])
@pytest.mark.parametrize(
    "settings",
    [*({"objective": objective} for objective in OBJECTIVES), {"noise_exponent": 0.0}],
    ids=str,
)
def test_probabilities_approach_the_real_frequencies(mode, settings):
    vectors = train(mode=mode, **settings)
    for word in vectors:
        real = dict.fromkeys(vectors, 0.0) | frequencies(word)
        assert dict(vectors.predict_context(word, 100)) == pytest.approx(real, abs=0.04)


@pytest.mark.parametrize("objective", ["negative-sampling", "softmax"])
def test_the_returned_table_makes_no_difference(objective):
    plain, summed = (train(objective=objective, table=table) for table in ("input", "sum"))
    assert plain != summed
    expected = pytest.approx(dict(plain.predict_context("tea")), abs=1e-5)
    assert dict(summed.predict_context("tea")) == expected


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_saved_model_and_a_continued_one(objective, tmp_path):
    vectors = train(objective=objective, output=tmp_path / "tea.w2v")
    assert w2v.load(tmp_path / "tea.w2v").predict_context("tea") == vectors.predict_context("tea")
    newer = w2v.train(["ice cold"] * 50 + SENTENCES, start_from=vectors, epochs=60)
    assert newer.predict_context("ice")[0][0] == "cold"
    assert newer.predict_context("soup")[0][0] == "hot"


def test_the_ranking():
    vectors = train()
    ranking = vectors.predict_context("Tea", 100)
    assert [word for word, _ in ranking[:3]] == ["hot", "green", "cup"]
    assert sum(chance for _, chance in ranking) == pytest.approx(1)
    for top_k in range(7):
        assert vectors.predict_context("tea", top_k) == ranking[:top_k]
    with pytest.raises(KeyError, match="did you mean 'grass'"):
        vectors.predict_context("gras")
    with pytest.raises(TypeError, match="takes one word"):
        vectors.predict_context(["tea", "soup"])
    with pytest.raises(ValueError, match="top_k must be at least 0"):
        vectors.predict_context("tea", -1)


def test_ties_keep_the_order_of_the_rows():
    vectors = train(objective="softmax", epochs=1)
    blank = changed(vectors, arrays={"output": np.zeros_like(vectors.matrix)})
    assert blank.predict_context("tea", 3) == [(word, 1 / 6) for word in vectors.words[:3]]


# Negative sampling cannot be exact: the cut words' share of the noise is cut with them.
@pytest.mark.parametrize(("objective", "error"), [("softmax", 1e-6), ("negative-sampling", 0.02)])
def test_under_a_limit_the_words_loaded_share_all_the_probability(objective, error, tmp_path):
    whole = dict(train(objective=objective, output=tmp_path / "tea.w2v").predict_context("tea"))
    cut = w2v.load(tmp_path / "tea.w2v", limit=4)
    total = sum(whole[word] for word in cut)
    expected = pytest.approx({word: whole[word] / total for word in cut}, abs=error)
    assert dict(cut.predict_context("tea")) == expected


def test_vectors_that_cannot_predict_say_why(tmp_path):
    vectors = train(epochs=1, output=tmp_path / "tea.vec")
    train(epochs=1, objective="hierarchical-softmax", output=tmp_path / "tree.w2v")
    for model, reason in [
        (w2v.load(tmp_path / "tea.vec"), "needs the output table"),
        (w2v.WordVectors(vectors.words, vectors.matrix), "needs the output table"),
        (train(epochs=1, start_from=tmp_path / "tea.vec"), "needs the output table"),
        (train(epochs=1, mode="glove"), "GloVe fits counts"),
        (w2v.load(tmp_path / "tree.w2v", limit=4), "all 6 words .* not 4; load .* without limit"),
        (changed(vectors, counts=None), "counts, and these are unknown"),
    ]:
        with pytest.raises(ValueError, match=reason):
            model.predict_context("tea")


@pytest.mark.parametrize(
    ("name", "value"), [("output", np.nan), ("tree", 0), ("tree", 1000)], ids=str
)
def test_a_damaged_model_is_an_error(name, value):
    vectors = train(epochs=1, objective="hierarchical-softmax")
    arrays = vectors.record.arrays
    damaged = changed(vectors, arrays=arrays | {name: np.full_like(arrays[name], value)})
    with pytest.raises(ValueError, match="the model is damaged"):
        damaged.predict_context("tea")
