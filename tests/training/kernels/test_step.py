"""The compiled arithmetic against NumPy and against finite differences."""

import numpy as np
import pytest

from w2v import Word2Vec
from w2v.data.corpus import Corpus

pytestmark = pytest.mark.usefixtures("kernel")


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize("dim", [1, 3, 16, 17, 100, 300])
@pytest.mark.parametrize("negatives", [[4], [4, 5, 6, 7, 8]])
@pytest.mark.parametrize(
    ("mode", "inputs"), [("skip-gram", [0]), ("skip-gram", [0, 1]), ("cbow", [0, 1, 2])]
)
def test_one_step_matches_numpy(random_model, dim, negatives, mode, inputs):
    model, w_in, w_out = random_model(10, dim, mode=mode, learning_rate=0.3)
    loss = model.step(inputs, 3, negatives)

    targets, labels = [3, *negatives], np.eye(1 + len(negatives))[0]
    h = w_in[inputs].mean(0, keepdims=True) if mode == "cbow" else w_in[inputs]
    p = sigmoid(h @ w_out[targets].T)
    g = 0.3 * (labels - p)
    w_in[inputs] += g @ w_out[targets]
    w_out[targets] += g.T @ h

    assert loss == pytest.approx(-np.log(np.where(labels, p, 1 - p)).sum(), rel=1e-4)
    np.testing.assert_allclose(model.input_embeddings, w_in, atol=1e-5)
    np.testing.assert_allclose(model.output_embeddings, w_out, atol=1e-5)


def test_a_negative_that_is_the_target_is_skipped(random_model):
    (model, *_), (twin, *_) = random_model(6, 8), random_model(6, 8)
    assert model.step([0], 3, [3, 4, 3]) == pytest.approx(twin.step([0], 3, [4]))
    np.testing.assert_allclose(model.tables.rows, twin.tables.rows, atol=1e-7)


def test_extreme_scores_stay_finite(random_model):
    model, *_ = random_model(3, 1)
    model.set_embeddings([[1e6]] * 3, [[0], [-1e6], [1e6]])
    assert 40 < model.step([0], 1, [2]) < 50
    assert np.isfinite(model.tables.rows).all()


def word_losses(objective, h, w_out, target, negatives, tree):
    scores = w_out @ h
    if objective == "softmax":
        return np.log(np.exp(scores).sum()) - scores[target]
    if objective == "negative-sampling":
        noise = [word for word in negatives if word != target]
        return -np.log(sigmoid(scores[target])) - np.log(sigmoid(-scores[noise])).sum()
    loss, link = 0.0, tree[target]
    while link >= 0:
        loss -= np.log(sigmoid(scores[link // 2] * (1 if link % 2 else -1)))
        link = tree[len(w_out) + link // 2]
    return loss


@pytest.mark.parametrize("mode", Word2Vec.Mode)
@pytest.mark.parametrize("objective", Word2Vec.Objective)
def test_an_epoch_at_a_small_rate_follows_the_gradient(random_model, mode, objective):
    """Through the whole engine: repeated words, several tiles of targets, uneven windows."""
    rate, shrink = 1e-4, mode == "skip-gram"
    model, w_in, w_out = random_model(
        14,
        5,
        mode=mode,
        objective=objective,
        window_size=3,
        shrink_window=shrink,
        negative_num=8,
        epochs=1,
        learning_rate=rate,
        min_learning_rate=rate,
    )
    # CBOW's input side is the gradient times the context size, which is 3 throughout here.
    lengths, factor = ([9, 2, 7, 1], 1) if shrink else ([4] * 9, 3)
    rng = np.random.default_rng(1)
    corpus = Corpus.from_ids([rng.integers(0, 14, n) for n in lengths], 14)
    engine = model.engine(corpus)
    windows = engine.sampler.samples(0, 0)
    samples = [
        (inputs, centre, negatives)
        for centre, context, negatives in windows
        for inputs in ([[word] for word in context] if shrink else [context])
    ]

    def total_loss():
        return sum(
            word_losses(objective, w_in[inputs].mean(0), w_out, centre, negatives, engine.tree)
            for inputs, centre, negatives in samples
        )

    loss, count = engine.run_step(0, 0, 0.0)
    assert (engine.n_rounds, count) == (1, len(samples))
    assert loss == pytest.approx(total_loss(), rel=2e-3)
    for before, after, scale in (
        (w_in, model.input_embeddings, factor),
        (w_out, model.output_embeddings, 1),
    ):
        gradient = np.zeros_like(before)
        for index in np.ndindex(before.shape):
            before[index] += 1e-6
            gradient[index] = total_loss()
            before[index] -= 2e-6
            gradient[index] = (gradient[index] - total_loss()) / 2e-6
            before[index] += 1e-6
        assert np.abs(gradient).max() > 1
        np.testing.assert_allclose((before - after) / rate / scale, gradient, atol=0.03, rtol=0.01)


CAT, SAT, ON, MAT = range(4)
CHAPTER = (
    [[0.5, 0.1], [0.1, 0.3], [0.6, -0.2], [-0.1, 0.4]],
    [[0.2, 0.8], [0.4, 0.1], [0.1, 0.5], [0.3, 0.2]],
)


@pytest.mark.parametrize("mode", Word2Vec.Mode)
def test_the_chapters_softmax_example(random_model, mode):
    model, *_ = random_model(4, 2, mode=mode, objective="softmax", learning_rate=1.0)
    model.set_embeddings(*CHAPTER)
    words, probabilities = zip(*model.predict_context(SAT, 4), strict=True)
    assert words == (CAT, ON, MAT, SAT)
    assert probabilities == pytest.approx([0.279684, 0.253069, 0.235960, 0.231287], abs=1e-6)
    assert model.step([SAT], CAT) == pytest.approx(1.274094, abs=1e-5)
    assert CHAPTER[0][SAT] - model.input_vector(SAT) == pytest.approx(
        [0.044547, -0.379398], abs=1e-5
    )


def test_the_chapters_negative_sampling_example(random_model):
    model, *_ = random_model(4, 2)
    model.set_embeddings(*CHAPTER)
    assert model.step([SAT], CAT, [MAT]) == pytest.approx(1.310733, abs=1e-5)
