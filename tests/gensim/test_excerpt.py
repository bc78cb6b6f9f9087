"""A short text trains a few rows of a large model, as it would within the whole."""

import copy

import numpy as np
import pytest

import w2v
from w2v.gensim import CallbackAny2Vec, FastText, Word2Vec
from w2v.gensim.excerpt import Noise

SIZE = 3000
COUNTS = 5 * SIZE // np.arange(1, SIZE + 1)
WORDS = [f"w{row}" for row in range(SIZE)]
ROWS = np.random.default_rng(0).choice(SIZE, (6, 10), p=COUNTS / COUNTS.sum())
BATCH = [["unknown", *(WORDS[row] for row in rows)] for rows in ROWS]
TREE = {"hs": 1, "negative": 0}
both_objectives = pytest.mark.parametrize("keywords", [{}, TREE])


class Whole(Word2Vec):
    def _trains_locally(self):
        return False


def train(model, batch=BATCH, epochs=1, **keywords):
    return model.train(batch, total_examples=len(batch), epochs=epochs, **keywords)


def large(kind=Word2Vec, **keywords):
    model = kind(**{"vector_size": 16, "workers": 1} | keywords)
    model.build_vocab_from_freq(dict(zip(WORDS, COUNTS.tolist(), strict=True)))
    train(model, [WORDS])
    return model


def tables(model):
    return np.array([model.wv[model.wv.index_to_key], model.syn1neg])


@both_objectives
def test_only_a_few_rows_are_lent(monkeypatch, keywords):
    def spy(text, start_from, **settings):
        lent.append(len(start_from))
        return real(text, start_from=start_from, **settings)

    model, lent, real = large(sample=0, **keywords), [], w2v.train
    before, held = tables(model), model.wv.vectors
    monkeypatch.setattr(w2v, "train", spy)
    assert train(model) == (60, 66)
    assert train(model, [["unknown", "too"]]) == (0, 2)
    assert len(lent) == 1
    assert lent[0] < SIZE / 10
    assert np.flatnonzero((held != before[0]).any(axis=1)).tolist() == sorted(set(ROWS.flat))


@pytest.mark.parametrize("keywords", [{"sg": 1, "sample": 0}, {"sample": 0.003}, {"sample": 200}])
def test_a_tree_trains_as_in_the_whole_model(keywords):
    # Rows this long train in one stream, and so in the same order, whatever the vocabulary.
    models = [large(kind, vector_size=512, **TREE, **keywords) for kind in (Word2Vec, Whole)]
    before = tables(models[0])
    for model in models:
        train(model, epochs=3, compute_loss=True)
    ours, whole = (tables(model) - before for model in models)
    assert np.linalg.norm(ours - whole) < 0.01 * np.linalg.norm(whole)
    assert (models[0]._tree == models[1]._tree).all()
    assert models[0].running_training_loss == pytest.approx(models[1].running_training_loss, 1e-3)


@pytest.mark.parametrize("exponent", [0.75, 0, -0.5])
def test_each_word_is_noise_as_often_as_in_the_whole_model(exponent):
    counts, totals = np.append(COUNTS[:50], 0), np.zeros(51)
    noise = Noise(counts, exponent)
    for seed in range(2000):
        part = noise.excerpt(np.array([3, 50]), 20, seed)
        totals[part.rows] += part.noise / part.noise.sum() / 2000
    weights = np.append(counts[:50] ** float(exponent), 0)
    np.testing.assert_allclose(totals, weights / weights.sum(), rtol=0.25)


@pytest.mark.parametrize("change", [None, "exponent", "counts"])
def test_training_draws_noise_from_the_whole_vocabulary(change):
    """At a tiny rate, an output row that began at zero counts how often it was a negative."""
    model = large(sample=0, alpha=1e-4)
    train(model)
    if change == "exponent":
        model.ns_exponent = 0
    if change == "counts":
        model.wv.expandos["count"][2000:] = 100
    model.wv.vectors[:], model.syn1neg[:] = 1, 0
    for _ in range(100):
        train(model, [["w0", "w1"] * 30])
    groups = [2, 30, 300, 2000]
    drawn = np.add.reduceat(model.syn1neg[:, 0], groups)
    weights = np.add.reduceat(model.wv.expandos["count"] ** model.ns_exponent, groups)
    np.testing.assert_allclose(drawn / drawn.sum(), weights / weights.sum(), atol=0.025)


@both_objectives
def test_a_failure_leaves_the_model_as_it_was(monkeypatch, keywords):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    before = tables(model := large(sg=1, **keywords))
    with pytest.raises(ValueError, match="diverged"):
        train(model, epochs=5, start_alpha=1e6)
    monkeypatch.setattr("w2v.training.fast.FastEngine.has_diverged", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(model, start_alpha=0.025)
    assert (tables(model) == before).all()


@both_objectives
def test_locks_files_and_callbacks(tmp_path, keywords):
    class Write(CallbackAny2Vec):
        def on_epoch_begin(self, model):
            model.wv.vectors[row, 0] += 3

    model, (row, locked) = large(sample=0, **keywords), np.unique(ROWS)[-2:]
    model.wv.vectors_lockf = np.arange(SIZE) != locked
    train(model)
    model.save(tmp_path / "m")
    before, mapped = tables(model), Word2Vec.load(tmp_path / "m", mmap="r")
    watched, written = copy.deepcopy(model), copy.deepcopy(model)
    for each, callbacks in (model, []), (mapped, []), (watched, [CallbackAny2Vec()]):
        train(each, epochs=3, callbacks=callbacks)
        assert (tables(each) == tables(model)).all()
    assert [(model.wv[at] == before[0, at]).all() for at in (row, locked)] == [False, True]
    assert train(written, epochs=3, callbacks=[Write()]) == (180, 198)
    assert written.wv[row][0] > 8


def test_a_search_sees_the_trained_rows():
    model = large(vector_size=100, sample=0, sg=1, alpha=0.1)
    assert model.wv.most_similar("w2000")[0][0] != "w2500"
    for _ in range(10):
        train(model, [["w2000", "w9"], ["w2500", "w9"]] * 20)
    assert model.wv.most_similar("w2000")[0][0] == "w2500"


def test_with_ngrams_a_word_moves_those_spelled_like_it():
    before = (model := large(FastText, sample=0)).wv["w2001"].copy()
    train(model, [["w2000", "w9"]])
    assert (model.wv["w2001"] != before).any()
