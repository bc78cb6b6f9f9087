"""``w2v.train`` and ``w2v train``, as users call them."""

import _thread
import copy
import io
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import w2v
from w2v.cli import main
from w2v.data.corpus import Corpus
from w2v.data.frequencies import keep_probabilities
from w2v.training import fast, work

ANIMALS = Path(w2v.__file__).with_name("animals.txt")
BASKETS = np.random.default_rng(0).integers(0, 300, (6000, 8))


def never_read():
    raise AssertionError("the corpus was read")
    yield


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options",
    [{}, {"mode": "skip-gram"}, {"objective": "hierarchical-softmax"}, {"objective": "softmax"}],
    ids=str,
)
def test_defaults_suit_forty_lines(options, seed):
    vectors = w2v.train(ANIMALS, rand_seed=seed, **options)
    assert len(vectors) == 83
    assert vectors.most_similar("cat", top_k=1)[0][0] == "dog"
    assert vectors.most_similar("king", top_k=1)[0][0] == "queen"
    assert vectors.similarity("cat", "apples") < 0.5
    assert len(vectors.history) == vectors.config["epochs"]


def test_defaults_do_not_thin_out_a_small_vocabulary():
    config = w2v.train(np.tile(BASKETS % 20, (3, 1)), epochs=1).config
    assert config["subsample"] >= 1 / 20


@pytest.mark.parametrize("model", [w2v.Word2Vec, w2v.GloVe])
def test_gensims_call_is_pointed_to_train(model):
    with pytest.raises(TypeError, match=r"w2v\.train does"):
        model([["a", "b"]])
    with pytest.raises(TypeError, match=r"w2v\.train does"):
        model(sentences=[["a", "b"]], vector_size=10)


def test_a_corpus_under_gensims_names_gets_a_hint():
    for name in ("sentences", "corpus_file"):
        with pytest.raises(TypeError, match="gensim's keyword: use the first argument"):
            w2v.train(**{name: ANIMALS})
    with pytest.raises(TypeError, match="needs a corpus"):
        w2v.train()


@pytest.mark.parametrize(
    ("flags", "ours"),
    [
        ("in.txt -o out.bin --window 5", "--window-size"),
        ("in.txt -o out.bin --workers=4", "--threads"),
        ("in.txt -o out.bin --vector_size 50", "--embed-dim"),
        ("in.txt -o out.bin --ns-exponent 1", "--noise-exponent"),
        ("in.txt -o out.bin -sample 1e-4", "--subsample"),
        ("in.txt -o out.bin --sg", "--mode skip-gram or --mode cbow"),
        ("in.txt -output out.bin", "--output"),
        ("-train in.txt -output out.bin -size 200", "TEXT"),
    ],
)
def test_other_trainers_flags_get_a_hint(flags, ours, capsys):
    assert main(["train", *flags.split()]) == 2
    assert f"name: use {ours}" in capsys.readouterr().err


def test_config_repeats_the_run():
    vectors = w2v.train(BASKETS, epochs=2, mode="skip-gram")
    assert w2v.train(BASKETS, **vectors.config).matrix.tobytes() == vectors.matrix.tobytes()


def test_table_chooses_only_what_is_returned():
    alone, both = (w2v.train(ANIMALS, table=table) for table in ("input", "sum"))
    np.testing.assert_array_equal(alone.matrix + alone.record.arrays["output"], both.matrix)


def test_the_end_of_a_long_sentence_is_trained():
    sentence = ["a", "b"] * 5000 + ["y", "z"] * 50
    vectors = w2v.train([sentence], subsample=0, table="input", epochs=5)
    assert np.linalg.norm(vectors["z"]) > 3 * np.linalg.norm(untrained([sentence])["z"])


def untrained(sentences):
    return w2v.train(sentences, learning_rate=1e-12, epochs=1, table="input")


def test_an_unshrunken_window_trains_every_pair_of_a_basket():
    config = w2v.Word2Vec.Config(engine="fast", window_size=8, shrink_window=False, epochs=1)
    assert w2v.Word2Vec(300, config).train(BASKETS).pair_count == 6000 * 8 * 7


def test_a_huge_window_means_the_whole_sentence():
    whole, huge = (
        w2v.train(BASKETS, window_size=size, shrink_window=False, epochs=2) for size in (40, 10**9)
    )
    assert huge.history == pytest.approx(whole.history, rel=0.01)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"negative_num": 0}, ValueError, "negative_num must be at least 1"),
        ({"embed_dim": 10**6}, ValueError, "embed_dim must be at most 65,536"),
        ({"epochs": 2.5}, TypeError, "epochs must be a whole number"),
        ({"threads": 0}, ValueError, "-1 for all cores"),
        ({"learning_rate": float("nan")}, ValueError, "learning_rate must be a finite"),
        ({"min_learning_rate": 5}, ValueError, "must not be above learning_rate"),
        ({"mode": "sg"}, ValueError, "mode must be one of"),
        ({"table": "output"}, ValueError, "table must be one of"),
        ({"x_max": 10}, ValueError, "x_max has no meaning with mode"),
        ({"objective": "softmax", "negative_num": 5}, ValueError, "negative_num has no meaning"),
        ({"objective": "hierarchical-softmax", "table": "sum"}, ValueError, "Huffman"),
        ({"vector_size": 5, "sg": 1}, TypeError, "use embed_dim.*use mode='skip-gram'"),
        ({"workers": 5}, TypeError, "use threads"),
        ({"colour": 5}, TypeError, "unexpected keyword argument 'colour'"),
        ({"output": "no/such/folder.bin"}, OSError, "folder"),
        ({"output": "vectors.xyz"}, ValueError, "cannot tell a format"),
    ],
    ids=str,
)
def test_bad_settings_fail_before_any_reading(options, error, message):
    with pytest.raises(error, match=message):
        w2v.train(never_read(), **options)


def test_minus_one_means_all_cores():
    assert w2v.train(ANIMALS, threads=-1).config == w2v.train(ANIMALS).config


def test_settings_that_train_nothing_are_errors():
    with pytest.raises(ValueError, match=r"min_count=5.*highest count is 1"):
        w2v.train([["a", "b"]], min_count=5)
    with pytest.warns(match="only one word"), pytest.raises(ValueError, match="nothing to train"):
        w2v.train([["a"], ["b"]])
    with pytest.warns(match="subsample=0.001 keeps only about"):
        w2v.train([["a", "b", "c", "d"]] * 400, subsample=1e-3)


@pytest.mark.parametrize("rate", [5, 50, 1e30])
@pytest.mark.parametrize("mode", ["skip-gram", "cbow"])
@pytest.mark.parametrize("objective", ["negative-sampling", "hierarchical-softmax", "softmax"])
def test_divergence_is_an_error(objective, mode, rate):
    with pytest.raises(ValueError, match=r"diverged.*lower learning rate"):
        w2v.train(ANIMALS, objective=objective, mode=mode, learning_rate=rate)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("mode", ["skip-gram", "cbow"])
@pytest.mark.parametrize("vocab_size", [1, 2, 5, 30])
@pytest.mark.parametrize("options", [{}, {"window_size": 50, "negative_num": 15}], ids=str)
def test_default_rates_are_stable_on_the_smallest_vocabularies(vocab_size, mode, threads, options):
    ids = BASKETS.reshape(-1, 1000)[: 2 if threads == 1 else 41] % vocab_size
    vectors = w2v.train(ids, mode=mode, threads=threads, epochs=1, embed_dim=16, **options)
    assert np.abs(vectors.matrix).max() < 20


@pytest.mark.parametrize(
    "options",
    [{"negative_num": 1500}, {"negative_num": 60, "window_size": 100, "shrink_window": False}],
    ids=str,
)
def test_the_default_rate_allows_for_many_negatives(options):
    ids = BASKETS.reshape(-1, 100)[:100].copy()
    ids[:, ::2] = 0
    vectors = w2v.train(ids, epochs=2, embed_dim=16, **options)
    assert np.abs(vectors.matrix).max() < 20


def topics(n_sentences):
    """Sentences that each keep to one of ten topics of thirty words."""
    return BASKETS[:n_sentences, :1] // 30 * 30 + BASKETS[-n_sentences:] % 30


def test_a_thousand_negatives_learn_at_a_high_rate():
    vectors = w2v.train(topics(500), negative_num=1000, learning_rate=0.08, embed_dim=16, epochs=3)
    assert np.mean([vectors.most_similar(word)[0][0] // 30 == word // 30 for word in vectors]) > 0.9


@pytest.mark.parametrize("table", ["input", "output"])
def test_a_blow_up_with_a_modest_loss_is_an_error(table):
    # Among many negatives, a few wild scores leave the loss below an untrained model's.
    model = w2v.Word2Vec(300, w2v.Word2Vec.Config(engine="fast"))
    engine = model.engine(Corpus.from_ids(topics(500), 300))
    engine.run_step(0, 0, 0.0)
    assert not engine.has_diverged(1.0)
    getattr(engine.tables, table)[7, 0] = 2000
    assert engine.has_diverged(1.0)


def test_old_vectors_that_fit_new_text_badly_have_not_diverged():
    old = w2v.train(topics(1500), negative_num=1, epochs=30, embed_dim=16)
    history = w2v.train(BASKETS[2000:2020], start_from=old).history
    assert history[0] > 2 * 2 * np.log(2) > history[-1]

    model = w2v.Word2Vec(300, w2v.Word2Vec.Config(engine="fast", learning_rate=0.01))
    model.set_embeddings(*np.random.default_rng(0).normal(size=(2, 300, 32)))
    history = model.train(topics(500)).history
    assert history[0] > 2 * 6 * np.log(2) > history[-1]


@pytest.mark.parametrize("mode", ["skip-gram", "cbow"])
@pytest.mark.parametrize(
    "options", [{}, {"subsample": 3e-3}, {"shrink_window": True}, {"window_size": 10**6}], ids=str
)
def test_the_softmax_is_judged_by_the_samples_it_would_train(mode, options):
    corpus = Corpus.from_ids(np.tile(BASKETS.reshape(-1, 20) % 100, (2, 1)), 100)
    settings = {"mode": mode, "window_size": 5, "epochs": 1, "embed_dim": 4} | options
    config = w2v.Word2Vec.Config(engine="fast", **settings)
    keep = keep_probabilities(corpus.counts, config.subsample)
    samples = w2v.Word2Vec(100, config).train(corpus).pair_count
    assert work.samples_per_epoch(corpus, config, keep) == pytest.approx(samples, rel=0.4)


def test_a_softmax_that_would_take_hours_is_refused():
    ids = np.arange(200_000).reshape(-1, 10)
    with pytest.raises(ValueError, match=r"scores all 200,000 words.*hours"):
        w2v.train(ids, objective="softmax", min_count=1, epochs=100)


def test_tables_that_cannot_fit_are_refused():
    with pytest.raises(MemoryError, match="lower embed_dim"):
        w2v.Word2Vec(10**9, w2v.Word2Vec.Config(engine="fast", embed_dim=65_536))


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_the_run_and_its_threads(threads):
    before = threading.active_count()
    timer = threading.Timer(0.1, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        w2v.train(BASKETS, epochs=10**9, threads=threads)
    timer.join()
    assert threading.active_count() == before


def test_ctrl_c_is_heard_within_a_round_of_many_workers(monkeypatch):
    monkeypatch.setattr(fast, "usable_cores", lambda: 1)
    monkeypatch.setattr(fast, "MIN_IDS_PER_WORKER", 200)
    config = w2v.Word2Vec.Config(engine="fast", threads=256)
    engine = w2v.Word2Vec(300, config).engine(Corpus.from_ids(BASKETS, 300))
    assert engine.n_rounds == 1
    rounds, join, joined, callers = engine._rounds, threading.Thread.join, threading.Event(), []

    def interrupt_then_run(*job):
        """Press Ctrl-C, and start the round only once the main thread waits for it to end."""
        callers.append(threading.current_thread())
        _thread.interrupt_main()
        joined.wait(60)  # only a failing run reaches the limit
        rounds.run(*job)

    engine._rounds = SimpleNamespace(run=interrupt_then_run)
    monkeypatch.setattr(threading.Thread, "join", lambda thread: joined.set() or join(thread))
    with pytest.raises(KeyboardInterrupt):
        engine.run_step(0, 0, 0.0)
    assert len(callers) == 1
    assert callers[0] is not threading.main_thread()
    assert rounds.take_totals()[1] == 0


def test_a_thread_that_cannot_start_is_an_error_not_a_hang(monkeypatch):
    model = w2v.Word2Vec(300, w2v.Word2Vec.Config(engine="fast", threads=3))
    engine = model.engine(Corpus.from_ids(np.tile(BASKETS, 2), 300))
    starts = iter([threading.Thread.start, lambda thread: 1 / 0])
    monkeypatch.setattr(threading.Thread, "start", lambda thread: next(starts)(thread))
    with pytest.raises(ZeroDivisionError):
        engine.run_rounds(0, 0, 1, 3)


def train_baskets():
    return w2v.train(BASKETS, threads=2, epochs=1)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("where", ["thread", *multiprocessing.get_all_start_methods()])
def test_training_elsewhere_gives_the_same_bits(where):
    if where == "thread":
        pool = ThreadPoolExecutor(1)
    else:
        pool = ProcessPoolExecutor(1, multiprocessing.get_context(where))
    with pool:
        theirs = pool.submit(w2v.train, BASKETS, threads=2, epochs=1).result()
    assert theirs.matrix.tobytes() == train_baskets().matrix.tobytes()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_of_a_fast_model_trains_like_its_source(clone):
    model = w2v.Word2Vec(300, w2v.Word2Vec.Config(engine="fast", epochs=1))
    model.train(BASKETS)
    twin = clone(model)
    assert twin.train(BASKETS) == model.train(BASKETS)
    np.testing.assert_array_equal(twin.input_embeddings, model.input_embeddings)


def test_window_samples():
    sentence = [0, 1, 2, 3]
    pairs = w2v.Word2Vec(4, w2v.Word2Vec.Config(window_size=1)).samples([sentence, [3]])
    assert pairs == [(0, 1), (1, 0), (1, 2), (2, 1), (2, 3), (3, 2)]
    contexts = w2v.Word2Vec(4, w2v.Word2Vec.Config(mode="cbow")).samples([sentence, [3]])
    assert contexts == [([1, 2], 0), ([0, 2, 3], 1), ([0, 1, 3], 2), ([1, 2], 3)]


def test_the_command_gives_the_same_bits_whatever_the_hash_seed(tmp_path):
    text = tmp_path / "text.txt"
    text.write_text("\n".join(" ".join(f"w{i}" for i in row) for row in BASKETS))
    for seed in "12":
        flags = ["-o", tmp_path / f"{seed}.w2v", "--threads", "4", "--epochs", "2"]
        command = [sys.executable, "-m", "w2v", "train", text, *flags]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": seed})
    assert (tmp_path / "1.w2v").read_bytes() == (tmp_path / "2.w2v").read_bytes()
    direct = w2v.train(text, threads=4, epochs=2)
    np.testing.assert_array_equal(w2v.load(tmp_path / "1.w2v").matrix, direct.matrix)


@pytest.mark.parametrize("name", ["out.vec", "out.bin"])
def test_gensim_loads_what_the_command_writes(tmp_path, name):
    models = pytest.importorskip("gensim.models")
    assert main(["train", str(ANIMALS), "-o", str(tmp_path / name)]) == 0
    theirs = models.KeyedVectors.load_word2vec_format(tmp_path / name, binary="bin" in name)
    np.testing.assert_array_equal(theirs.vectors, w2v.train(ANIMALS).matrix)
    assert theirs.most_similar("cat")[0][0] == "dog"


def test_the_command_never_writes_over_its_corpus(tmp_path, capsys):
    text = tmp_path / "corpus.txt"
    text.write_bytes(ANIMALS.read_bytes())
    assert main(["train", str(text), "-o", str(text)]) == 1
    assert text.read_bytes() == ANIMALS.read_bytes()
    assert capsys.readouterr().err.count("\n") == 1


def test_the_progress_bar_shows_speed_loss_and_time_left(capsys):
    w2v.train(ANIMALS)
    assert capsys.readouterr() == ("", "")
    w2v.train(ANIMALS, progress=True)
    bar = capsys.readouterr().err
    assert all(part in bar for part in ("words/s", "loss", "left"))


def test_a_notebook_gets_the_bar_though_it_is_no_terminal(monkeypatch):
    stream = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})()
    monkeypatch.setattr(sys, "stderr", stream)
    w2v.train(ANIMALS)
    assert "words/s" in stream.getvalue()
