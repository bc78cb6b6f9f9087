import copy
import threading
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import w2v
from w2v import GloVe
from w2v.cli import main
from w2v.training.glove import engine

ANIMALS = str(files("w2v") / "animals.txt")


@pytest.fixture(scope="module")
def topics():
    """Sentences that each keep to one of four topics; word w belongs to topic w // 25."""
    rng = np.random.default_rng(0)
    return (rng.integers(25, size=(2000, 12)) + 25 * rng.integers(4, size=(2000, 1))).tolist()


@pytest.fixture(scope="module")
def animals():
    return w2v.train(ANIMALS, mode="glove")


def train(corpus, **keywords):
    return w2v.train(corpus, **{"mode": "glove", "embed_dim": 16, "epochs": 4} | keywords)


def test_the_model_fits_the_logs_of_the_counts_and_reports_that_loss(topics):
    model = GloVe(100, GloVe.Config(embed_dim=16, epochs=40))
    stats, counts = model.train(topics), model.cooccurrences(topics)
    (i, j), x = np.array(list(counts)).T, np.array(list(counts.values()))
    scores = (model.input_embeddings[i] * model.output_embeddings[j]).sum(1)
    residuals = scores + model.biases[i, 0] + model.biases[j, 1] - np.log(x)
    loss = np.mean(np.minimum(x / 10, 1) ** 0.75 * residuals**2 / 2)
    assert stats.pair_count == 40 * len(counts)
    assert stats.history[-1] == pytest.approx(loss, rel=0.2)
    assert loss < stats.history[0] / 2


def test_neighbours_share_the_planted_topic():
    rng = np.random.default_rng(0)
    lines = rng.integers(25, size=(2000, 12)) + 25 * rng.integers(4, size=(2000, 1))
    noise = rng.integers(100, size=lines.shape)
    vectors = train(np.where(rng.random(lines.shape) < 0.2, noise, lines).tolist(), epochs=15)
    for word in range(100):
        assert {other // 25 for other, _ in vectors.most_similar(word, top_k=5)} == {word // 25}


def test_a_tiny_corpus_gives_sensible_vectors_by_default(animals):
    for word, twin, stranger in ("cat", "dog", "king"), ("king", "queen", "pears"):
        assert twin in dict(animals.most_similar(word, top_k=2))
        assert animals.similarity(word, twin) > 0.7 > 0.3 > animals.similarity(word, stranger)


def test_the_result_is_the_sum_of_both_tables(animals):
    alone = w2v.train(ANIMALS, mode="glove", table="input")
    assert animals.config["table"] == "sum"
    np.testing.assert_array_equal(animals.matrix, alone.matrix + alone.record.arrays["output"])


def test_bits_depend_on_the_seed_but_not_on_timing_or_on_up_to_eight_threads(topics, monkeypatch):
    monkeypatch.setattr(engine, "MIN_THREAD_WORK", 1)
    monkeypatch.setattr(engine, "usable_cores", lambda: 8)
    first, *others = (train(topics, threads=threads) for threads in (1, 2, 2, 8))
    for other in others:
        assert other.matrix.tobytes() == first.matrix.tobytes()
        assert other.history == first.history
    assert not np.array_equal(train(topics, rand_seed=1).matrix, first.matrix)


def test_no_thread_outlives_a_run(topics, monkeypatch):
    monkeypatch.setattr(engine, "MIN_THREAD_WORK", 1)
    monkeypatch.setattr(engine, "usable_cores", lambda: 2)
    before, during = set(threading.enumerate()), set()
    train(topics, threads=2, callback=lambda *_: during.update(threading.enumerate()))
    assert during - before
    for thread in during - before:
        thread.join(10)
        assert not thread.is_alive()


@pytest.mark.parametrize("steps", [3, 16, 19])
def test_an_interrupted_run_resumes_bit_for_bit(topics, tmp_path, monkeypatch, steps):
    whole, path = train(topics), tmp_path / "run.w2v"
    run_step, countdown = engine.GloVeEngine.run_step, iter(range(steps))

    def interrupted(*arguments):
        if next(countdown, None) is None:
            raise KeyboardInterrupt
        return run_step(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr("w2v.training.checkpoint.INTERVAL", 0)
        patch.setattr("w2v.training.checkpoint.INTERVAL_IN_SAVES", 0)
        patch.setattr(engine.GloVeEngine, "run_step", interrupted)
        with pytest.raises(KeyboardInterrupt):
            train(topics, checkpoint=path)
    with pytest.raises(ValueError, match="x_max was 10"):
        train(topics, checkpoint=path, x_max=20)
    resumed = train(topics, checkpoint=path)
    assert resumed.matrix.tobytes() == whole.matrix.tobytes()
    assert resumed.history == whole.history


def test_a_callback_sees_each_epoch_and_can_stop_the_run(topics):
    seen = []
    stopped = train(topics, callback=lambda *call: seen.append(call) or call[0] == 2)
    assert [(epoch, loss) for epoch, loss, _ in seen] == list(enumerate(stopped.history, 1))
    assert seen[0][2] != seen[1][2] == stopped == train(topics, epochs=2)


def test_new_words_join_frozen_old_ones(animals):
    with open(ANIMALS, encoding="utf-8") as file:
        text = file.read().replace("queen", "empress").splitlines()
    new = w2v.train(text, start_from=animals, freeze=True)
    np.testing.assert_array_equal(new.matrix[: len(animals)], animals.matrix)
    assert new.config["mode"] == "glove"
    assert {"king", "queen"} & set(dict(new.most_similar("empress", top_k=2)))


def test_a_trained_model_that_fits_new_counts_badly_has_not_diverged():
    model, apart = GloVe(4, GloVe.Config(epochs=99, x_max=1)), [[0, 2], [1, 3], [0, 3], [1, 2]]
    model.train([[0, 1], [2, 3]] * 5000 + apart)
    history = model.train([[0, 1], [2, 3], *apart]).history
    assert history[0] > 2 > history[-1]


def test_vectors_of_another_mode_can_be_trained_further():
    old = w2v.train(ANIMALS, mode="skip-gram")
    new = w2v.train(ANIMALS, mode="glove", start_from=old, freeze=["cat"])
    np.testing.assert_array_equal(new["cat"], old["cat"])
    assert not np.array_equal(new["dog"], old["dog"])
    assert new.history[-1] < new.history[0] / 2


def test_the_command_trains_what_the_function_does(tmp_path):
    path = str(tmp_path / "out.w2v")
    assert main(["train", ANIMALS, "-o", path, "--mode", "glove", "--x-max", "3"]) == 0
    assert w2v.load(path) == w2v.train(ANIMALS, mode="glove", x_max=3)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("objective", "softmax"),
        ("negative_num", 5),
        ("subsample", 0),
        ("noise_exponent", 0.75),
        ("shrink_window", False),
        ("min_learning_rate", 0),
    ],
)
def test_keywords_of_word2vec_are_refused(name, value):
    with pytest.raises(ValueError, match=f"{name} has no meaning with mode='glove'"):
        train(ANIMALS, **{name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("x_max", 0),
        ("x_max", float("nan")),
        ("weight_exponent", -1),
        ("embed_dim", 0),
        ("window_size", 2.5),
        ("epochs", True),
        ("learning_rate", 0),
        ("threads", 0),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        GloVe.Config(**{name: value})


@pytest.mark.parametrize("rate", [50, 1e300])
def test_divergence_is_an_error(rate):
    with pytest.raises(ValueError, match="lower learning rate"):
        w2v.train(ANIMALS, mode="glove", learning_rate=rate)


@pytest.mark.parametrize("dim", [1, 2, 100])
@pytest.mark.parametrize("lines", [[list(range(30))], [[0, 1]], [[0] * 10**4], [[0, 1] * 10**4]])
def test_degenerate_corpora_give_finite_vectors(lines, dim):
    assert np.isfinite(w2v.train(lines, mode="glove", embed_dim=dim).matrix).all()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(
        st.tuples(st.lists(st.integers(0, 7), min_size=2), st.sampled_from([1, 3, 1000])),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from([1, 2, 100]),
    st.sampled_from([1, 10]),
)
def test_a_few_words_with_uneven_counts_never_diverge_at_the_default_rate(lines, dim, x_max):
    model = GloVe(8, GloVe.Config(embed_dim=dim, x_max=x_max))
    history = model.train([line for line, times in lines for _ in range(times)]).history
    assert history[-1] <= history[0] + 1e-3


def test_no_pair_is_an_error():
    with (
        pytest.warns(UserWarning, match="only one word"),
        pytest.raises(ValueError, match="no sentence had two words"),
    ):
        train(["one", "two", "three"])


def test_a_second_call_and_a_copy_go_on_from_the_same_tables(topics):
    model = GloVe(100, GloVe.Config(embed_dim=8, epochs=2))
    first = model.train(topics)
    twin = copy.deepcopy(model)
    assert model.train(topics) == twin.train(topics) != first
    np.testing.assert_array_equal(model.input_embeddings, twin.input_embeddings)
