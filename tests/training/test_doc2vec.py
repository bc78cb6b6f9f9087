"""Doc2vec learns which words share documents, and goes on from a model or a checkpoint."""

import numpy as np
import pytest

import w2v
from w2v.training import fast


def train(texts, **options):
    return w2v.train(texts, **{"mode": "doc2vec", "embed_dim": 20, "epochs": 20} | options)


def accuracy(model, texts, topics):
    """How often a text's nearest other text has its topic."""
    rows = model.embed(texts)
    cosines = rows @ rows.T - 2 * np.eye(len(rows))
    return np.mean(topics[cosines.argmax(axis=1)] == topics)


@pytest.fixture(scope="module")
def model(stories):
    return train(stories(2000)[0])


def test_unseen_texts_and_words_lie_with_their_topic(model, stories):
    assert accuracy(model, *stories(200, seed=1)) > 0.98
    assert {int(word[1:]) // 40 for word, _ in model.most_similar("w50", 20)} == {1}
    [text] = model.embed(["w85 w90 w100 w1 w2"])
    assert {int(word[1:]) // 40 for word, _ in model.most_similar(text)} == {2}
    assert model.matrix.shape == (len(model), 20)
    assert model.history[-1] < model.history[0]


@pytest.mark.parametrize(("n", "length"), [(8, 200), (2000, 4)])
def test_the_defaults_suit_few_documents_and_short_ones(stories, n, length):
    model = w2v.train(stories(n, length)[0], mode="doc2vec")
    assert accuracy(model, *stories(200, seed=1)) > 0.95


def test_a_document_is_the_context_however_far_apart_its_words_are(tmp_path):
    filler = "\n".join(["and so on"] * 20)
    for number in range(40):
        pair = number % 4
        (tmp_path / f"{number}.txt").write_text(f"first{pair}\n{filler}\nlast{pair}")
    model = train(tmp_path, unit="file", epochs=100)
    assert [model.most_similar(f"first{n}")[0][0] for n in range(4)] == [
        f"last{n}" for n in range(4)
    ]
    assert model.embed(tmp_path).shape == (40, 20)
    assert model.embed(tmp_path, unit="line").shape == (40 * 22, 20)


def test_an_update_keeps_what_makes_a_document(tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(f"{name} cat\n{name} dog")
    old = train(tmp_path, unit="file")
    assert train(tmp_path, start_from=old) == train(tmp_path, start_from=old, unit="file")
    for more in (tmp_path, ["a yak", "b ox"]):
        new = train(more, start_from=old)
        assert len(new.embed(tmp_path)) == 3
        assert w2v.train(more, start_from=old, **new.config) == new
    assert len(train(tmp_path, start_from=old, unit="line").embed(tmp_path)) == 6


def test_words_that_are_whole_documents_are_trained():
    assert train(["yak", "cat dog", "dog eats", "a cat"])["yak"].any()


def test_the_config_repeats_the_run_and_a_file_keeps_it(model, stories, tmp_path):
    texts, _ = stories(2000)
    assert w2v.train(texts, **model.config, output=tmp_path / "a.w2v") == model
    assert np.array_equal(w2v.load(tmp_path / "a.w2v", mmap=True).embed(texts), model.embed(texts))
    assert set(model.record.arrays) == {"output"}


def test_a_run_goes_on_from_its_checkpoint(stories, tmp_path):
    texts, options = stories(1500)[0], {"epochs": 4, "threads": 2}
    path = tmp_path / "run.w2v"
    halfway = train(texts, **options, checkpoint=path, callback=lambda epoch, *_: epoch == 2)
    assert w2v.load(path) == halfway
    resumed, whole = train(texts, **options, checkpoint=path), train(texts, **options)
    assert resumed == whole != halfway
    assert resumed.history == whole.history


def test_start_from_learns_new_words_and_keeps_the_old(model, stories):
    new, topics = stories(400, seed=2, prefix="x")
    mixed = [f"{a} {b}" for a, b in zip(new, stories(400, 6, seed=3)[0], strict=True)]
    newer = w2v.train(mixed, start_from=model, freeze=["w50"], epochs=20)
    assert newer.config["mode"] == "doc2vec"
    assert np.array_equal(newer["w50"], model["w50"])
    assert newer.similarity("w51", model["w51"]) > 0.9
    old = newer.embed(stories(400, seed=4)[0])
    assert np.mean(topics[(newer.embed(new) @ old.T).argmax(axis=1)] == topics) > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window_size": 3}, "window_size has no meaning with mode='doc2vec'"),
        ({"subwords": True}, "subwords has no meaning"),
        ({"table": "sum"}, "table has no meaning"),
        ({"objective": "hierarchical-softmax"}, "by negative sampling"),
        ({"start_from": w2v.WordVectors(["a"], np.ones((1, 20)))}, "must both be doc2vec"),
    ],
)
def test_what_cannot_work_is_refused_before_reading(options, message):
    with pytest.raises(ValueError, match=message):
        train("absent.txt", **options)


def test_it_is_no_model_of_neighbouring_words(model):
    with pytest.raises(ValueError, match="must both be doc2vec"):
        w2v.train("absent.txt", start_from=model, mode="cbow")
    with pytest.raises(ValueError, match="from documents"):
        model.predict_context("w50")


def test_a_single_document_can_only_update_a_model(model, stories):
    [text], _ = stories(1, 200)
    with pytest.raises(ValueError, match="only one"):
        train([text])
    assert train([text], start_from=model).similarity("w51", model["w51"]) > 0.9


def test_many_documents_get_longer_rounds(stories, monkeypatch):
    rounds = []
    monkeypatch.setattr(fast, "MAX_CHUNK", 8)
    monkeypatch.setattr(
        fast.FastEngine, "run_rounds", lambda self, *_: rounds.append(self.n_rounds)
    )
    with pytest.raises(ValueError, match="nothing to train on"):
        train(stories(6400, 3)[0], epochs=1, threads=1)
    assert rounds[0] < 6400 * 4 / (fast.DOCUMENT_CHUNKS * 8) / 5
