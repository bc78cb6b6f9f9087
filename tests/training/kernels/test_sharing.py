"""Whole runs on several workers: what they learn, and that timing never shows."""

import os
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pytest

from w2v import Word2Vec
from w2v._simd.memory import aligned_zeros
from w2v.data.corpus import Corpus
from w2v.textbook.config import as_settings
from w2v.training import fast, kernels, merging
from w2v.training.tables import Tables

# Each sentence draws its six words from one of twenty topics of five.
RNG = np.random.default_rng(0)
TOPICS = Corpus.from_ids(5 * RNG.integers(0, 20, (6000, 1)) + RNG.integers(0, 5, (6000, 6)), 100)


@pytest.fixture(autouse=True)
def many_workers_for_a_small_corpus(monkeypatch):
    monkeypatch.setattr(fast, "MIN_IDS_PER_WORKER", 1000)
    monkeypatch.setattr(fast, "MIN_CHUNK", fast.MIN_CHUNK // 20)


def trained(corpus=TOPICS, **options):
    options = {"embed_dim": 20, "epochs": 2, "learning_rate": 0.025, "threads": 4, **options}
    model = Word2Vec(len(corpus.counts), Word2Vec.Config(engine="fast", **options))
    return model, model.train(corpus)


@pytest.mark.usefixtures("kernel")
@pytest.mark.parametrize("threads", [1, 2, 32])
@pytest.mark.parametrize("mode", Word2Vec.Mode)
@pytest.mark.parametrize("objective", Word2Vec.Objective)
def test_planted_neighbours_are_found(objective, mode, threads):
    model, stats = trained(objective=objective, mode=mode, threads=threads, epochs=3)
    assert stats.history[-1] < stats.history[0]
    for word in range(0, 100, 7):
        assert {near // 5 for near, _ in model.most_similar(word, 4)} == {word // 5}
        likeliest = model.predict_context(word, 100)
        assert {near // 5 for near, _ in likeliest[:4]} == {word // 5}
        assert sum(p for _, p in likeliest) == pytest.approx(1)


@pytest.mark.usefixtures("kernel")
@pytest.mark.parametrize("mode", Word2Vec.Mode)
@pytest.mark.parametrize("objective", ["negative-sampling", "hierarchical-softmax"])
def test_the_bits_do_not_depend_on_the_threads_that_do_the_work(monkeypatch, mode, objective):
    # A long tail, so that some rows are trained in place and others contested.
    corpus = Corpus.from_ids(np.minimum(RNG.zipf(1.2, 20_000), 3000) - 1, 3000)
    results = set()
    for cores in (1, 2, 3, 4, 4):
        monkeypatch.setattr(fast, "usable_cores", lambda cores=cores: cores)
        model, stats = trained(corpus, mode=mode, objective=objective, shrink_window=True)
        results.add((model.tables.rows.tobytes(), stats))
    assert len(results) == 1


@pytest.fixture
def lasting_copies(monkeypatch):
    """Merge seldom, as in a long corpus, and list how many rows each engine keeps copies of."""
    monkeypatch.setattr(merging, "ENOUGH_WORDS", 1)
    monkeypatch.setattr(merging, "THREADS_PATIENCE", 4)
    choose, sizes = merging.lasting_rows, []

    def spy(*arguments):
        schedule = choose(*arguments)
        sizes.append(len(schedule.order))
        return schedule

    monkeypatch.setattr(merging, "lasting_rows", spy)
    return sizes


@pytest.mark.usefixtures("kernel")
@pytest.mark.parametrize("mode", Word2Vec.Mode)
@pytest.mark.parametrize("objective", ["negative-sampling", "hierarchical-softmax"])
def test_lasting_copies_lose_no_change(monkeypatch, lasting_copies, mode, objective):
    """At a tiny rate changes just add up, so it cannot matter when they are merged."""
    corpus = Corpus.from_ids(np.random.default_rng(2).zipf(1.2, 20_000) % 1000, 1000)
    start = np.random.default_rng(3).normal(0, 0.1, (2, 1000, 20))

    def changes(cores):
        monkeypatch.setattr(fast, "usable_cores", lambda: cores)
        options = {"mode": mode, "objective": objective, "threads": 3}
        options |= {"epochs": 2, "learning_rate": 2e-6}
        config = Word2Vec.Config(engine="fast", embed_dim=20, min_learning_rate=0, **options)
        model = Word2Vec(1000, config)
        model.set_embeddings(*start)
        model.train(corpus)
        return np.array([model.input_embeddings, model.output_embeddings]) - start

    lasting = changes(1)
    assert 0 < lasting_copies[0] < 1000
    np.testing.assert_array_equal(changes(3), lasting)
    monkeypatch.setattr(merging, "TOTAL_SAVING", 1)
    brief = changes(3)
    assert lasting_copies[-1] == 0
    errors, sizes = np.linalg.norm([lasting - brief, brief], axis=3)
    assert np.median(sizes[0]) > 5e-7
    assert (errors <= 0.1 * sizes + 2e-7).all()


def rows_after(monkeypatch, wanted, pauses, **options):
    """Train rounds 0 to 16 with 3 workers, who merge each row ``wanted`` times a round."""
    schedule = merging.Schedule(np.broadcast_to(wanted, 200), 16)
    monkeypatch.setattr(merging, "lasting_rows", lambda *_: schedule)
    model = Word2Vec(100, Word2Vec.Config(engine="fast", embed_dim=20, threads=3, **options))
    model.set_embeddings(*np.random.default_rng(0).normal(0, 0.3, (2, 100, 20)))
    engine = model.engine(TOPICS)
    for start, stop in pairwise([0, *pauses, 16]):
        engine.run_rounds(0, start, stop, 2)
    return model.tables.rows


@pytest.mark.usefixtures("kernel")
@pytest.mark.parametrize("mode", Word2Vec.Mode)
def test_lasting_copies_are_merged_when_they_are_due(monkeypatch, mode):
    """A pause merges every row, and brief copies are merged after every round."""
    rows = partial(rows_after, monkeypatch, mode=mode)
    brief, every_fourth = rows(0, []), rows(1 / 4, [])
    np.testing.assert_array_equal(every_fourth, rows(1 / 16, [4, 8, 12]))
    assert np.abs(every_fourth - brief).max() > 1e-2
    np.testing.assert_allclose(rows(1, []), brief, atol=1e-5)
    np.testing.assert_allclose(rows(np.arange(200) % 2, []), brief, atol=1e-5)


def test_threads_that_sleep_between_phases_all_wake():
    """With far more threads than cores, most of them go to sleep in every phase."""

    def train(threads):
        model = Word2Vec(100, Word2Vec.Config(engine="fast", embed_dim=20, threads=32))
        engine = model.engine(TOPICS)
        engine.run_rounds(0, 0, engine.n_rounds, threads)
        results.append(model.tables.rows)

    results = []
    for threads in (1, 7, 32):
        runner = threading.Thread(target=train, args=(threads,), daemon=True)
        runner.start()
        runner.join(60)
        assert not runner.is_alive()
    assert len(results) == 3
    assert (np.array(results) == results[0]).all()


def test_a_worker_sees_what_changed_the_table_between_steps(lasting_copies):
    model = Word2Vec(100, Word2Vec.Config(engine="fast", embed_dim=20, threads=2))
    engine = model.engine(TOPICS)
    engine.run_step(0, 0, 0.0)
    assert lasting_copies[0] > 0
    model.tables.rows[:] = 0  # every gradient is then zero
    engine.run_step(1, 0, 0.0)
    assert not model.tables.rows.any()


def test_seeds_and_later_calls_draw_afresh():
    (first, _), (second, _) = trained(rand_seed=1), trained(rand_seed=-1)
    assert not np.allclose(first.input_embeddings, second.input_embeddings, atol=0.01)
    windows = [first.engine(TOPICS).sampler.samples(0, 0) for _ in range(2)]
    assert windows[0] != windows[1]


@pytest.mark.parametrize("threads", [1, 3, 32])
def test_every_pair_is_trained_once_an_epoch(threads):
    corpus = Corpus.from_ids([RNG.integers(0, 100, n) for n in (30_001, 1, 2, 3)], 100)
    _, stats = trained(corpus, window_size=3, threads=threads)
    assert stats.pair_count == 2 * ((6 * 30_001 - 12) + 0 + 2 + 6)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_rate_falls_evenly_and_has_nothing_to_do_with_the_place(monkeypatch, threads):
    monkeypatch.setattr(fast, "MIN_CHUNK", 150)
    pairs = np.arange(6000).reshape(-1, 2)  # each word is trained once, so it records the rate

    def changes(last_rate):
        rates = {"learning_rate": 1e-4, "min_learning_rate": last_rate}
        config = Word2Vec.Config(engine="fast", embed_dim=1, epochs=1, threads=threads, **rates)
        model = Word2Vec(6000, config)
        model.set_embeddings(np.zeros((6000, 1)), np.ones((6000, 1)))
        model.train(pairs)
        return model.input_embeddings[:, 0]

    rates = changes(0.0) / changes(1e-4)
    batches = threads * 6 / 6000  # five windows of each worker share a rate
    np.testing.assert_allclose(np.sort(rates), np.linspace(0, 1, 6000), atol=batches)
    np.testing.assert_allclose(rates.reshape(10, -1).mean(axis=1), 0.5, atol=0.05)


def test_the_loss_is_comparable_across_thread_counts():
    one, eight = (trained(threads=threads, epochs=4)[1].history[-1] for threads in (1, 8))
    assert eight == pytest.approx(one, rel=0.05)


def test_unused_words_do_not_slow_the_learning_of_many_workers():
    in_a_large_vocabulary = replace(TOPICS, counts=np.pad(TOPICS.counts, (0, 500_000)))
    few, many = (
        trained(corpus, threads=8, embed_dim=8)[1].history[0]
        for corpus in (TOPICS, in_a_large_vocabulary)
    )
    assert many == pytest.approx(few, rel=0.1)


@pytest.mark.usefixtures("kernel")
def test_rows_without_mobility_stay():
    model, _ = trained()
    before = model.tables.rows.copy()
    mobility = (np.arange(200) % 2).astype(np.float32)
    engine = fast.FastEngine(model.tables, TOPICS, as_settings(model.config), 0, mobility)
    engine.run_step(0, 0, 0.0)
    np.testing.assert_array_equal((model.tables.rows != before).any(axis=1), mobility == 1)


@pytest.mark.parametrize("objective", Word2Vec.Objective)
def test_the_input_table_may_have_more_rows_than_the_output_table(objective):
    settings = as_settings(Word2Vec.Config(engine="fast", objective=objective, threads=2))
    equal, longer = (Tables((n_inputs, 100), 8, 0, 1) for n_inputs in (100, 170))
    unused = longer.input[100:].copy()
    for tables in (equal, longer):
        fast.FastEngine(tables, TOPICS, settings, 0).run_step(0, 0, 0.0)
    assert equal.output.any()
    np.testing.assert_array_equal(longer.output, equal.output)
    np.testing.assert_array_equal(longer.input, [*equal.input, *unused])


@pytest.mark.parametrize(
    ("changes", "rate", "expected"),
    [
        ([[3, 0], [0, 4]], 0, [3, 4]),  # unrelated: the sum
        ([[3, 4]] * 8, 0, [3, 4]),  # the same: the mean
        ([[3, 0], [-1, 0]], 0, [2, 0]),  # opposed: the sum
        ([[0.1, 0]] * 2, 0.025, [0.2, 0]),  # the same, but within SGD's jitter: the sum
        ([[0, 0]], 0, [0, 0]),
    ],
)
def test_the_merge_rule(kernel, changes, rate, expected):
    rows, agreed, totals = aligned_zeros((3, 1, 16), np.float32)
    totals[0, :2] = np.sum(changes, axis=0)
    squares = np.float32([np.square(changes).sum()])
    kernel.merge_changes(rows, np.uint32([0]), agreed, totals, squares, rate)
    assert rows[0, :2] == pytest.approx(expected)
    np.testing.assert_array_equal(agreed, rows)


@pytest.mark.parametrize("name", [*kernels.AVAILABLE, "mmx"])
def test_the_instruction_set_can_be_forced(name):
    code = "from w2v.training.kernels import kernel; print(kernel.__name__)"
    env = os.environ | {"W2V_SIMD": name}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    if name == "mmx":
        assert "W2V_SIMD is 'mmx', but this machine runs only" in done.stderr
    else:
        assert done.stdout.strip().endswith(name)
