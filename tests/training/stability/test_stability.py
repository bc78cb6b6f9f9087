"""Messy text trains wherever plain sequential SGD does, and about as well."""

import numpy as np
import pytest

import w2v
from w2v import GloVe, Word2Vec
from w2v.training import fast
from w2v.training.kernels import _targets

DIM, EPOCHS, LINE, TOPICS = 16, 4, 120, 4
SOUND_LENGTH = 30  # where plain SGD gives longer vectors, it is not stable


def repeats(lines, rng):
    lines[:] = np.repeat(lines[:, : LINE // 6], 6, axis=1)


def alternating_pairs(lines, rng):
    lines[::3] = np.tile(lines[::3, :2], LINE // 2)


def duplicated_lines(lines, rng):
    lines[len(lines) // 3 :] = lines[0]


def a_dominant_word(lines, rng):
    lines[rng.random(lines.shape) < rng.choice([0.3, 0.8])] = 0


def lines_of_one_word(lines, rng):
    lines[::8] = lines[0, 0]


MESSES = [repeats, alternating_pairs, duplicated_lines, a_dominant_word, lines_of_one_word]


def messy_lines(mess, n_lines, vocab_size, rng):
    """Each line keeps to one topic, until the mess is made."""
    lines = TOPICS * rng.integers(0, vocab_size // TOPICS, (n_lines, LINE))
    lines += np.arange(n_lines)[:, None] % TOPICS
    mess(lines, rng)
    return np.unique(lines, return_inverse=True)[1].reshape(lines.shape).astype(np.intc)


def longest(vectors):
    return np.linalg.norm(vectors, axis=1).max()


@pytest.mark.parametrize("window", [2, 5, 20, 1000])
@pytest.mark.parametrize("mess", MESSES)
@pytest.mark.parametrize("objective", list(map(str, Word2Vec.Objective)))
@pytest.mark.parametrize("mode", ["skip-gram", "cbow"])
def test_word2vec_is_as_stable_as_plain_sgd(
    plain_sgd, monkeypatch, request, mode, objective, mess, window
):
    # A small corpus gets as many workers, and as many rounds, as a real one.
    monkeypatch.setattr(fast, "MIN_IDS_PER_WORKER", fast.MIN_IDS_PER_WORKER // 40)
    monkeypatch.setattr(fast, "MIN_CHUNK", fast.MIN_CHUNK // 40)
    rng = np.random.default_rng(list(request.node.name.encode()))
    n_lines = 150 if mode == "cbow" or window < 20 else 40 if window == 20 else 16
    vocab_size = rng.choice([8, 24] if objective == "softmax" else [8, 60, 400])
    lines = messy_lines(mess, n_lines, vocab_size, rng)
    counts, shrink = np.bincount(lines.ravel()), bool(rng.integers(2))
    rate, negatives = rng.choice([0.025, 0.05, 0.1]), int(rng.choice([1, 5, 20]))

    config = Word2Vec.Config(
        engine="fast",
        embed_dim=DIM,
        epochs=EPOCHS,
        mode=mode,
        objective=objective,
        window_size=window,
        shrink_window=shrink,
        negative_num=negatives,
        learning_rate=rate,
        threads=int(rng.choice([1, 2, 8, 32])),
    )
    ours = Word2Vec(len(counts), config)
    ours.train(lines)  # even where plain SGD blows up
    plain = plain_sgd.Word2Vec(counts, DIM, objective, negatives, _targets.huffman_tree(counts))
    task = lines, mode == "cbow", window, shrink
    plain.train(*task, EPOCHS, rate)
    if longest(plain.w_in) < SOUND_LENGTH:
        assert longest(ours.input_embeddings) < 3 * longest(plain.w_in)
        # Both are scored by the plain trainer, in an epoch at no rate.
        their_loss = plain.train(*task, 1, 0)
        plain.w_in = ours.input_embeddings.astype(float)
        plain.w_out = ours.output_embeddings.astype(float)
        assert plain.train(*task, 1, 0) < 1.2 * their_loss + 0.1


@pytest.mark.parametrize("window", [2, 20, 1000])
@pytest.mark.parametrize("mess", MESSES)
@pytest.mark.parametrize("threads", [1, 32])
def test_glove_is_as_stable_as_plain_adagrad(plain_sgd, request, threads, mess, window):
    rng = np.random.default_rng(list(request.node.name.encode()))
    lines = messy_lines(mess, 150, rng.choice([8, 60]), rng)
    size, rate = lines.max() + 1, rng.choice([0.05, 0.1])
    config = GloVe.Config(embed_dim=DIM, window_size=window, learning_rate=rate, threads=threads)
    ours, counts = GloVe(size, config), np.zeros((size, size))
    for cell, count in ours.cooccurrences(lines).items():
        counts[cell] = count
    loss = ours.train(lines).history[-1]
    their_vectors, their_loss = plain_sgd.glove(counts, DIM, config.epochs, rate, config.x_max)
    assert longest(ours.input_embeddings) < 3 * longest(their_vectors) + 0.7  # it starts that long
    assert loss < 1.2 * their_loss + 0.1


def test_a_few_lines_of_one_word_do_not_spoil_the_other_words():
    lines = messy_lines(lambda *_: None, 300, 400, np.random.default_rng(0)).tolist()
    options = {"mode": "skip-gram", "window_size": 20, "epochs": 5, "subsample": 0}
    vectors = w2v.train(lines + [[0] * 200] * 5, **options, table="input")
    assert longest(vectors.matrix) < 7
    for word in range(1, 400, 7):
        assert {near % TOPICS for near, _ in vectors.most_similar(word)} == {word % TOPICS}


def test_words_that_each_come_five_times_train_by_default():
    ids = np.repeat(np.random.default_rng(0).integers(0, 300, (300, 60)), 5, axis=1)
    assert longest(w2v.train(ids, mode="skip-gram", table="input").matrix) < 7


def test_large_baskets_find_their_groups():
    rng, items = np.random.default_rng(0), np.arange(2500).reshape(20, 125)
    baskets = [rng.permutation(rng.permutation(items)[:4].ravel())[:400] for _ in range(40)]
    options = {"mode": "skip-gram", "window_size": 1000, "shrink_window": False}
    vectors = w2v.train(baskets, **options, epochs=2, embed_dim=32, table="input")
    assert longest(vectors.matrix) < 7
    found = [
        near // 125 == item // 125 for item in vectors for near, _ in vectors.most_similar(item)
    ]
    assert np.mean(found) > 0.9


@pytest.mark.parametrize("objective", ["negative-sampling", "hierarchical-softmax"])
@pytest.mark.parametrize(("vocab_size", "window"), [(8, 50), (20, 200), (60, 200)])
def test_cbow_learns_from_windows_far_wider_than_the_vocabulary(vocab_size, window, objective):
    lines = 2 * np.random.default_rng(0).integers(0, vocab_size // 2, (100, 1000))
    lines[::2] += 1
    options = {"window_size": window, "objective": objective, "epochs": 8, "embed_dim": 32}
    vectors = w2v.train(lines, **options, threads=1)
    assert np.mean([vectors.most_similar(key)[0][0] % 2 == key % 2 for key in vectors]) > 0.85


def test_the_defaults_hold_on_a_long_text_of_two_words():
    vectors = w2v.train(np.tile([0, 1] * 10, (400_000, 1)), epochs=1, threads=2)
    assert np.abs(vectors.matrix).max() < 100
