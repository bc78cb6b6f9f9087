"""Training with n-grams: one step against fastText's formulas, whole runs, and other features."""

import pickle
from dataclasses import replace
from importlib import import_module
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

import w2v
from w2v import Word2Vec
from w2v.cli import main
from w2v.settings import Settings
from w2v.training import checkpoint, kernels, methods, subwords
from w2v.training.subwords import Subwords

WORDS = ["walk", "walked", "talked", "talks", "né", "née", "a", "stalk"]
STEMS = [["bark", "howl", "sniff", "fetch"], ["sail", "drift", "moor", "anchor"]]
ENDINGS = ["", "s", "ed", "ing", "er"]


def sentences(n, seed=0, stems=STEMS):
    """Each sentence is about one topic. "howling" and "moored" never occur."""
    random = np.random.default_rng(seed)
    topics = [[s + e for s, e in product(topic, ENDINGS)] for topic in stems]
    topics = [[word for word in topic if word not in ("howling", "moored")] for topic in topics]
    return [" ".join(random.choice(topics[i % len(topics)], 8)) for i in range(n)]


TEXT = sentences(1500)


def train(corpus=TEXT, **options):
    settings = {"subwords": True, "embed_dim": 12, "epochs": 3, "subsample": 0}
    return w2v.train(corpus, **settings | options)


@pytest.fixture(scope="module")
def model():
    return train()


def knows_unseen_words(vectors):
    return all(
        near.startswith(tuple(topic))
        for word, topic in (("howling", STEMS[0]), ("moored", STEMS[1]))
        for near, _ in vectors.most_similar(word, 10)
    )


def bits(vectors):
    tables = vectors.record.arrays | vectors.record.extras | {"": vectors.matrix}
    return {name: table.tobytes() for name, table in tables.items()}


def membership(words):
    """Return the matrix that has a 1 where a word has a row: its own, or an n-gram's."""
    marked = [f"<{word}>" for word in words]
    parts = [[w[i : i + n] for n in (3, 4) for i in range(len(w) - n + 1)] for w in marked]
    ngrams = sorted({ngram for part in parts for ngram in part})
    return np.c_[np.eye(len(words)), [[ngram in part for ngram in ngrams] for part in parts]]


@pytest.fixture(params=kernels.AVAILABLE)
def tied(request, monkeypatch):
    """Give a model whose words are the means of explicit rows, as fastText would hold them."""
    module = import_module(f"w2v.training.kernels._kernel_{request.param}")
    monkeypatch.setattr(subwords, "kernel", module)

    def make(dim, **config):
        has = membership(WORDS)
        random = np.random.default_rng(dim)
        rows, w_out = (random.normal(0, dim**-0.25, (n, dim)) for n in has.shape[::-1])
        config |= {"engine": "fast", "embed_dim": dim, "min_learning_rate": 0.0}
        model = Word2Vec(len(WORDS), Word2Vec.Config(**config))
        model.set_embeddings(compose(has, rows), w_out)
        ties = Subwords(WORDS, model.tables, Settings(subwords=(3, 4)), None)
        return model, ties, has, rows, w_out

    return make


def compose(has, rows):
    return has @ rows / has.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("dim", [1, 17, 100])
@pytest.mark.parametrize(("mode", "inputs"), [("skip-gram", [1]), ("cbow", [1, 4, 6])])
def test_one_step_is_fasttexts(tied, dim, mode, inputs):
    model, ties, has, rows, w_out = tied(dim, mode=mode, learning_rate=0.3)
    model.step(inputs, 3, [0, 7])
    ties.pass_on()

    targets = w_out[[3, 0, 7]]
    scores = targets @ compose(has, rows)[inputs].mean(axis=0)
    change = 0.3 * ([1, 0, 0] - 1 / (1 + np.exp(-scores))) @ targets
    rows += has[inputs].sum(axis=0)[:, None] * change
    assert_allclose(model.input_embeddings, compose(has, rows), atol=1e-5)


def test_each_row_follows_the_gradient(tied):
    """The step is the gradient times the word's number of rows, since each takes it undivided."""
    model, ties, has, rows, w_out = tied(3, mode="skip-gram", learning_rate=0.1)
    model.step([2], 5, [0])
    ties.pass_on()

    def loss(rows):
        word = compose(has, rows)[2]
        return np.logaddexp(0, -word @ w_out[5]) + np.logaddexp(0, word @ w_out[0])

    nudges = 1e-6 * np.eye(rows.size).reshape(-1, *rows.shape)
    gradient = np.reshape([loss(rows + h) - loss(rows - h) for h in nudges], rows.shape) / 2e-6
    expected = compose(has, rows - 0.1 * has[2].sum() * gradient)
    assert_allclose(model.input_embeddings, expected, atol=1e-5)


def test_a_change_that_all_words_share_is_not_multiplied(tied):
    model, ties, *_ = tied(4)
    before = model.input_embeddings.copy()
    model.tables.input += 1
    ties.pass_on()
    moved = model.input_embeddings - before
    assert subwords.BOLDNESS < moved.min() < moved.max() < 1 + 1e-5


@pytest.mark.parametrize("mode", ["skip-gram", "cbow"])
@pytest.mark.parametrize("objective", ["negative-sampling", "hierarchical-softmax", "softmax"])
def test_unseen_words_find_their_topic(mode, objective):
    vectors = train(mode=mode, objective=objective)
    assert "howling" not in vectors
    assert knows_unseen_words(vectors)


@pytest.mark.parametrize("mode", ["skip-gram", "cbow"])
def test_only_skip_gram_starts_small_on_a_long_text(mode, monkeypatch):
    wide = train(mode=mode, epochs=1, learning_rate=1e-9).matrix
    monkeypatch.setattr(methods, "LONG_TEXT", 10_000)
    start = train(mode=mode, epochs=1, learning_rate=1e-9).matrix
    assert (start.std() < wide.std() / 3) == (mode == "skip-gram")


def test_every_query_composes(model):
    vector = model["howling"]
    assert model.similarity("Howling", vector) == pytest.approx(1)
    assert np.array_equal(model["Howls"], model["howls"])
    matrix = model.to_matrix(["barks", "Howling", "北海道", "Sails", 7], missing="zeros")
    assert np.array_equal(matrix, [model["barks"], vector, 0 * vector, model["sails"], 0 * vector])
    assert_allclose(model.mean_vector("howling 北海道", unit=False), vector)
    assert model.embed(["howling"])[0] @ model.embed(["howls"])[0] > 0
    assert model.most_similar_batch(["howling"]) == [model.most_similar(vector)]
    assert model.odd_one_out(["howling", "moored", "barks"]) == "moored"
    assert model.predict_context("moored", 1)[0][0].startswith(tuple(STEMS[1]))
    for method in ("3cosadd", "3cosmul"):
        best = model.analogy("barks", "howling", "moored", 1, method=method)[0][0]
        assert best.startswith(tuple(STEMS[1]))


def test_an_unseen_word_predicts_as_a_seen_one_with_its_vector_does():
    """That vector holds a share of W_out, which must not take part."""
    vectors = train(table=2, embed_dim=2)
    matrix = vectors.matrix.copy()
    matrix[vectors.words.index("howls")] = vectors["howling"]
    record = replace(vectors.record, matrix=matrix, arrays={"output": 0.3 * matrix[:, ::-1]})
    vectors = w2v.WordVectors.from_record(record)
    ours, theirs = (dict(vectors.predict_context(word, 99)) for word in ("howling", "howls"))
    assert ours == pytest.approx(theirs, rel=0.01)


def test_a_map_shows_unseen_words(model):
    pytest.importorskip("matplotlib")
    figure = model.plot(None, ["Howling", "howling"], neighbours=2, arrows=[("moors", "moored")])
    near = [word for word, _ in model.most_similar("howling", 2)]
    labels = {text.get_text() for text in figure.axes[0].texts}
    assert labels - {""} == {"PCA of 5 words", "howling", "moors", "moored", *near}
    with pytest.raises(KeyError, match="not in the vocabulary"):
        model.plot(None, ["北海道"])


def test_word_pairs_can_count_unseen_words(model, tmp_path, capsys):
    pairs = [("barks", "howls"), ("barks", "sails"), ("Howling", "barks"), ("moored", "howling")]
    lines = [f"{a} {b} {model.similarity(a, b)}" for a, b in pairs]
    (path := tmp_path / "pairs.txt").write_text("\n".join([*lines, "barks 0000 1"]))
    assert model.evaluate(path).attempted == 2
    score = model.evaluate(path, unseen=True)
    assert (score.attempted, score.pearson) == (4, pytest.approx(1))
    model.save(tmp_path / "model.w2v")
    assert not main(["evaluate", str(tmp_path / "model.w2v"), str(path), "--unseen"])
    assert "80.0%" in capsys.readouterr().out


def test_a_word_with_no_known_ngram_is_an_error_even_if_it_shares_a_bucket(model):
    ngrams = model._vocabulary.ngrams
    words = [f"{n}" for n in range(20_000)]
    hashes, starts = ngrams.hash(ngrams.spell(words))
    collision = (ngrams.row_of_bucket[hashes % ngrams.buckets] >= 0).argmax()
    assert collision
    for word in ("北海道", "", words[starts.searchsorted(collision, "right") - 1]):
        with pytest.raises(KeyError, match="not in the vocabulary"):
            model[word]
        assert model.get(word) is None


def test_files_and_copies_keep_the_ngrams(model, tmp_path):
    model.save(path := tmp_path / "model.w2v")
    assert path.stat().st_size < 30_000
    copies = [w2v.load(path, mmap=True), w2v.load(path, limit=3), pickle.loads(pickle.dumps(model))]
    for copy in copies:
        assert (copy.subwords, copy.config) == ((3, 6), model.config)
        assert np.array_equal(copy["howling"], model["howling"])
    assert not w2v.load(path, limit=0).to_matrix(["howling", "北"], missing="mean")[1].any()
    turned = model.aligned_to(train(rand_seed=1))
    expected = model.similarity("howling", "barks")
    assert turned.similarity("howling", "barks") == pytest.approx(expected, abs=1e-5)


def test_gensim_composes_the_same_vectors(tmp_path):
    theirs = pytest.importorskip("gensim.models.fasttext")
    vectors, words = train(embed_dim=2), ["barks", "howling", "unmoored", "sailé"]
    vectors.save(tmp_path / "model.bin", format="fasttext")
    copy = theirs.load_facebook_vectors(str(tmp_path / "model.bin"))
    assert_allclose(copy[words], vectors.to_matrix(words), atol=1e-5)
    with pytest.raises(KeyError):
        w2v.load(tmp_path / "model.bin", mmap=True)["北"]


def test_the_threads_of_a_pass_leave_no_trace(monkeypatch):
    alone = train(threads=3)
    monkeypatch.setattr(subwords, "LINKS_PER_THREAD", 1)
    monkeypatch.setattr(subwords, "usable_cores", lambda: 3)
    assert bits(train(threads=3)) == bits(alone)


@pytest.mark.parametrize("last_step", [4, 5, 8])
def test_a_resumed_run_ends_as_an_unbroken_one(model, tmp_path, monkeypatch, last_step):
    """In the last epoch, not every step ends with a pass."""
    save, saves = checkpoint.Checkpoint.save, []

    def save_and_stop(*arguments):
        saves.append(save(*arguments))
        if len(saves) == last_step + 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint.Checkpoint, "due", True)
    monkeypatch.setattr(checkpoint.Checkpoint, "save", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        train(checkpoint=tmp_path / "run.w2v")
    assert w2v.load(tmp_path / "run.w2v")["howling"].any()
    with pytest.raises(ValueError, match="subwords was"):
        train(checkpoint=tmp_path / "run.w2v", subwords=(2, 4))
    assert bits(train(checkpoint=tmp_path / "run.w2v")) == bits(model)


@pytest.mark.parametrize("kind", ["subwords", "whole words", "fastText file"])
def test_training_goes_on(kind, tmp_path):
    old = train(subwords=kind != "whole words" and (3, 5), embed_dim=3)
    if kind == "fastText file":
        old.save(tmp_path / "old.bin", format="fasttext")
        old = w2v.load(tmp_path / "old.bin", mmap=True)
    more = sentences(300, 1, [["bark", "growl"]])
    asked = True if kind == "whole words" else None
    new = train(more, start_from=old, freeze=["barks"], subwords=asked, embed_dim=None)
    assert new.subwords == (old.subwords or (3, 6))
    assert np.array_equal(new.to_matrix(["barks", "sails"]), old.to_matrix(["barks", "sails"]))
    assert not np.array_equal(new["barked"], old["barked"])
    assert new.similarity("growly", "barks") > new.similarity("growly", "sails")
    assert new.similarity("moored", "sails") > new.similarity("moored", "barks")


@pytest.mark.parametrize("format", ["w2v", "fasttext"])
def test_freezing_keeps_the_vectors_of_unseen_words(format, tmp_path):
    train(embed_dim=3).save(tmp_path / "old", format=format)
    old, unseen = w2v.load(tmp_path / "old", mmap=True), ["howling", "moored", "unsailed"]
    more = sentences(300, 1, [["bark", "growl"]])
    new = train(more, start_from=old, freeze=True, embed_dim=None)
    assert np.array_equal(new.to_matrix(unseen), old.to_matrix(unseen))
    assert new.similarity("growls", "barks") > new.similarity("growls", "sails")


def test_going_on_leaves_alone_the_ngrams_that_the_new_text_lacks(model):
    new = train(sentences(300, 1, [["bark", "yelp"]]), start_from=model)
    assert_allclose(new["unmoor"], model["unmoor"], atol=0.02 * np.abs(model["unmoor"]).max())


def test_a_new_word_starts_with_its_part_of_both_tables():
    old = train(table=2)
    new = train(["howling barks"], start_from=old, learning_rate=1e-9, min_count=1)
    assert_allclose(new["howling"], old["howling"], atol=1e-5)
    outputs = dict(zip(new.words, new.record.arrays["output"], strict=True))
    assert new.similarity(outputs["howling"], outputs["howls"]) > 0.8


def test_retired_words_are_composed(model):
    new = train(TEXT[:200:2], start_from=model, forget=0.99, retire=50)
    assert "sails" not in new
    assert new.similarity("sails", model["sails"]) > 0.9


def test_a_word_without_neighbours_is_composed():
    vectors = train([*TEXT, *["moored", "北海道"] * 5])
    assert "moored" in vectors
    assert knows_unseen_words(vectors)
    assert not vectors["北海道"].any()


def test_going_on_can_leave_the_ngrams_behind(model):
    for options in ({"subwords": False}, {"subwords": False, "mode": "glove", "subsample": None}):
        vectors = train(TEXT[:100], start_from=model, **options)
        assert (vectors.subwords, vectors.config.get("subwords")) == (None, None)


def test_phrases_and_the_command_line(tmp_path, capsys):
    lines = (line + " high seas" * (i % 2) for i, line in enumerate(TEXT))
    filler = (f"x{i} y{i}" for i in range(3000))
    (tmp_path / "text.txt").write_text("\n".join([*lines, *filler]))
    command = ["train", str(tmp_path / "text.txt"), "-o", path := str(tmp_path / "model.w2v")]
    for flags, lengths in ((["0"], None), (["2", "4"], (2, 4)), ([], (3, 6))):
        assert not main([*command, "--epochs", "3", "--phrases", "1", "--subwords", *flags])
        assert w2v.load(path).subwords == lengths
    assert "high_seas" in w2v.load(path)
    vectors = w2v.load(path)
    assert np.array_equal(vectors["High Sea"], vectors["high_sea"])
    assert np.array_equal(vectors.to_matrix(["High Sea"])[0], vectors["high_sea"])
    assert not main(["similar", path, "high_sea", "-k", "1"])
    assert capsys.readouterr().out.startswith("high_seas")


def test_words_that_are_mostly_one_ngram_stay_sound():
    words = np.array(["a" * n for n in (1, 5, 6, 50, 2000)] + [f"{n:09}" for n in range(200)])
    vectors = train(np.random.default_rng(0).choice(words, (2000, 8)).tolist(), mode="skip-gram")
    assert np.abs(vectors.to_matrix([*words, "a" * 77])).max() < 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subwords": (4, 3)}, "longest of subwords must be at least 4"),
        ({"subwords": (0, 3)}, "shortest of subwords must be at least 1"),
        ({"subwords": (3, 65)}, "at most 64"),
        ({"subwords": 3}, "True, False or two lengths"),
        ({"subwords": (20, 30)}, "no word has an n-gram of 20"),
        ({"mode": "glove", "subsample": None}, "subwords has no meaning"),
        ({"mode": "doc2vec"}, "subwords has no meaning"),
        ({"corpus": [[1, 2, 3]] * 9}, "key 1 has no spelling"),
    ],
)
def test_refusals(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        train(**options)
