import _thread
import copy
import threading

import numpy as np
import pytest

from w2v import Word2Vec
from w2v.data.corpus import Corpus
from w2v.textbook import reference

SENTENCES = [[0, 1, 2, 3], [4, 1, 2, 5], [5, 0]]
FLAT = [0, 1, 2, 3, 4, 1]


def trained(data, **settings):
    model = Word2Vec(6, Word2Vec.Config(**settings))
    return model.train(data), model.input_embeddings.tolist()


def test_accessors():
    model = Word2Vec(np.int64(6), Word2Vec.Config(embed_dim=4, mode="cbow"))
    assert (model.vocab_size, model.embed_dim, model.mode) == (6, 4, Word2Vec.Mode.CBOW)
    assert model.input_embeddings.shape == model.output_embeddings.shape == (6, 4)
    assert Word2Vec(6).config == Word2Vec.Config()
    assert Word2Vec.TrainStats() == Word2Vec.TrainStats(average_loss=0, pair_count=0)


def test_every_form_of_input_trains_alike():
    expected = trained(SENTENCES)
    assert trained(iter(sentence) for sentence in SENTENCES) == expected
    assert trained([np.array(sentence, np.uint8) for sentence in SENTENCES]) == expected
    assert trained(Corpus.from_ids(SENTENCES, 6)) == expected
    assert trained(FLAT) == trained(np.array(FLAT)) == trained(np.array([FLAT])) == trained([FLAT])


def test_history_is_the_mean_loss_of_each_epoch():
    stats, _ = trained(SENTENCES, epochs=20)
    assert len(stats.history) == 20
    assert stats.history[-1] < stats.history[0]
    assert np.mean(stats.history) == pytest.approx(stats.average_loss)


def test_progress_is_drawn_only_when_asked_for(capsys):
    Word2Vec(6).train(SENTENCES)
    assert capsys.readouterr() == ("", "")
    Word2Vec(6).train(SENTENCES, progress=True)
    assert "100%" in capsys.readouterr().err


def test_a_copy_trains_on_like_its_source():
    model = Word2Vec(6)
    model.train(SENTENCES)
    twin = copy.deepcopy(model)
    assert twin.train(FLAT) == model.train(FLAT)


def test_large_tables_continue_one_random_stream(monkeypatch):
    whole = Word2Vec(6).output_embeddings
    monkeypatch.setattr(reference, "_FILL_CHUNK", 7)
    assert np.array_equal(Word2Vec(6).output_embeddings, whole)


def test_the_tables_cannot_be_changed_from_outside():
    model = Word2Vec(6)
    model.input_vector(0)[:] = 0
    assert model.input_embeddings[0].all()
    for table in (model.input_embeddings, model.output_embeddings):
        with pytest.raises(ValueError, match="read-only"):
            table[0] = 0


def test_ties_are_ordered_by_id():
    model = Word2Vec(40, Word2Vec.Config(embed_dim=1))  # every cosine is 1 or -1
    found = model.most_similar(3, top_k=100)
    assert len(found) == 39
    assert found == sorted(found, key=lambda pair: (-pair[1], pair[0]))


@pytest.mark.parametrize(
    ("word_id", "error"), [(-1, IndexError), (6, IndexError), ("cat", TypeError), (1.0, TypeError)]
)
def test_a_bad_id_is_refused_everywhere_and_changes_nothing(word_id, error):
    model = Word2Vec(6)
    for call in (
        model.input_vector,
        model.most_similar,
        lambda bad: model.cosine_similarity(0, bad),
        lambda bad: model.train([*SENTENCES, [0, bad]]),
    ):
        with pytest.raises(error):
            call(word_id)
    assert model.train(SENTENCES) == trained(SENTENCES)[0]


@pytest.mark.parametrize("empty", [[], [[], []], np.array([], int)])
def test_an_empty_corpus(empty):
    with pytest.raises(ValueError, match=r"empty|no sentences"):
        Word2Vec(6).train(empty)


def test_a_corpus_of_another_vocabulary():
    with pytest.raises(ValueError, match="vocabulary of 7 words, but the model has 6"):
        Word2Vec(6).train(Corpus.from_ids(SENTENCES, 7))


def test_bad_constructor_arguments():
    with pytest.raises(ValueError, match="vocab_size must be at least 1, not 0"):
        Word2Vec(0)
    with pytest.raises(TypeError, match=r"config must be a Word2Vec\.Config"):
        Word2Vec(6, {"epochs": 3})
    with pytest.raises(MemoryError, match="2,000,000,000 words of dimension 65,536"):
        Word2Vec(2_000_000_000, Word2Vec.Config(embed_dim=65_536))


def test_training_that_learns_nothing_warns():
    with pytest.warns(UserWarning, match="learns almost nothing"):
        trained(SENTENCES, epochs=1)
    with pytest.warns(UserWarning, match="no sentence has two words"):
        trained([[0], [1]])
    trained(SENTENCES, epochs=1, min_learning_rate=0.05)  # a useful rate, so no warning


@pytest.mark.parametrize("mode", Word2Vec.Mode)
def test_a_diverged_model_never_hands_out_nan(mode):
    model = Word2Vec(6, Word2Vec.Config(learning_rate=1e6, mode=mode))
    for call in (
        lambda: model.train(SENTENCES),
        lambda: model.most_similar(0),
        lambda: model.output_embeddings,
    ):
        with pytest.raises(ValueError, match="diverged"):
            call()


@pytest.mark.parametrize("table", [0, 1])
@pytest.mark.parametrize(("entry", "usable"), [(1e100, True), (1e200, False), (np.nan, False)])
def test_entries_too_large_for_a_cosine_are_divergence(table, entry, usable):
    tables = np.zeros((2, 6, 32))
    pair = reference.ReferenceTables(*tables)
    engine = reference.ReferenceEngine(pair, Corpus.from_ids(FLAT, 6), Word2Vec.Config())
    tables[table, -1, -1] = entry
    assert engine.has_diverged(0.0) != usable


@pytest.mark.parametrize("mode", Word2Vec.Mode)
@pytest.mark.parametrize("extreme", ["epochs", "negative_num", "window_size"])
def test_ctrl_c_stops_training_that_would_take_hours(mode, extreme):
    config = Word2Vec.Config(**{extreme: 2**31 - 1}, learning_rate=1e-4, mode=mode)
    model, corpus = Word2Vec(6, config), Corpus.from_ids(np.arange(100_000) % 6, 6)
    timer = threading.Timer(0.03, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012
        timer.start()
        model.train(corpus)
    timer.join()
