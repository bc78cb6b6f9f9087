"""Word2Vec, FastText and Doc2Vec: gensim's idioms, and the same calls on both libraries."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import w2v
from w2v import gensim as ours
from w2v.gensim import CallbackAny2Vec, Doc2Vec, FastText, KeyedVectors, TaggedDocument, Word2Vec

pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
SMALL = {"vector_size": 16, "sample": 0, "workers": 1}


def purity(wv):
    return np.mean([wv.most_similar(word, topn=1)[0][0][0] == word[0] for word in wv.index_to_key])


def counts(model):
    return {word: model.wv.get_vecattr(word, "count") for word in model.wv.index_to_key}


def train(model, corpus, epochs=5, **keywords):
    return model.train(corpus, total_examples=model.corpus_count, epochs=epochs, **keywords)


def tagged(sentences):
    return [TaggedDocument(words, [at, words[0][0]]) for at, words in enumerate(sentences[:-1])]


@pytest.mark.parametrize(
    "keywords", [{}, {"sg": 1, "window": 2}, {"hs": 1, "negative": 0}, {"negative": 12}]
)
def test_training_agrees_with_gensim(theirs, sentences, keywords):
    a, b = (
        kind(sentences, compute_loss=True, **SMALL, **keywords)
        for kind in (Word2Vec, theirs.Word2Vec)
    )
    assert counts(a) == counts(b)
    assert (a.corpus_count, a.corpus_total_words) == (b.corpus_count, b.corpus_total_words)
    assert purity(a.wv) == purity(b.wv) == 1
    assert np.linalg.norm(a.wv.vectors) == pytest.approx(np.linalg.norm(b.wv.vectors), rel=0.2)
    assert a.get_latest_training_loss() == pytest.approx(b.get_latest_training_loss(), rel=0.2)
    assert train(a, sentences, 2) == train(b, sentences, 2)


@pytest.mark.parametrize(
    "keywords",
    [
        {"min_count": 0},
        {"min_count": 60},
        {"max_final_vocab": 9},
        {"trim_rule": lambda word, count, least: {"rare": 2, "aaaa1": 1}.get(word, 0)},
    ],
)
def test_vocabularies_agree_with_gensim(theirs, sentences, keywords):
    models = [kind(sentences, epochs=1, **keywords) for kind in (Word2Vec, theirs.Word2Vec)]
    assert counts(models[0]) == counts(models[1])
    for model in models:
        model.build_vocab([["new", "bbbb0"]] * 70 + [["cccc0", "once"]], update=True)
    assert counts(models[0]) == counts(models[1])


def test_output_words_agree_with_gensim(theirs, sentences):
    a, b = Word2Vec(sentences, **SMALL), theirs.Word2Vec(sentences, epochs=1, **SMALL)
    rows = [a.wv.key_to_index[word] for word in b.wv.index_to_key]
    b.wv.vectors, b.syn1neg = a.wv.vectors[rows], a.syn1neg[rows]
    got, expected = (dict(m.predict_output_word(["aaaa1", "x", "aaaa2"], 4)) for m in (a, b))
    assert got == pytest.approx(expected, rel=1e-4)


def test_every_way_to_give_a_corpus_trains_the_same(sentences, tmp_path):
    (path := tmp_path / "text").write_text("".join(" ".join(s) + "\n" for s in sentences))
    expected, stepwise = Word2Vec(sentences, **SMALL), Word2Vec(**SMALL)
    stepwise.build_vocab(sentences)
    held = stepwise.wv.vectors
    train(stepwise, iter(sentences))
    assert held is stepwise.wv.vectors
    with path.open("rb") as file:
        corpora = iter(sentences), ours.LineSentence(path), ours.LineSentence(file)
        models = [Word2Vec(corpus, **SMALL) for corpus in corpora]
    for model in (*models, stepwise, Word2Vec(corpus_file=str(path), **SMALL)):
        assert (model.wv.vectors == expected.wv.vectors).all()
        assert model.corpus_count == len(sentences)


def test_a_file_is_lines_of_words_whatever_it_looks_like(tmp_path):
    (path := tmp_path / "walks.tsv").write_text("1\t2\t1\n" * 5)
    assert counts(Word2Vec(corpus_file=path)) == {"1": 10, "2": 5}


def test_a_file_that_changed_is_read_again(tmp_path):
    (path := tmp_path / "text").write_text("a b\n")
    model = Word2Vec(min_count=1)
    model.build_vocab(corpus_file=path)
    path.write_text("a b a c\n")
    assert model.train(corpus_file=path, total_words=4, epochs=1) == (3, 4)


@pytest.mark.parametrize(
    "later",
    [
        [["a", "b"], ["ab", -1, 3]],  # only the ninth letter of a last word changes
        [["a", "b", "ab"], [-1, 3]],
        [["b", "a"], ["ab", -1, 3]],
        [["a", "b"], ["ba", -1, 3]],
        [["a", "b"], ["ab", -2, 3]],
        [["a", "b"], ["ab", -1, "3"]],
        [["a", "b"], ("ab", 2**64 - 1, 3)],
    ],
)
def test_lists_that_changed_are_read_again(later):
    first = [["a", "b"], ["ab", -1, 3]]
    first, later = ([*each, ["abcdefghi", "a"]] for each in (first, later))
    if later == first:
        later[-1] = ["abcdefghj", "a"]
    models = [Word2Vec(min_count=1, **SMALL) for _ in range(2)]
    models[0].build_vocab(corpus := list(first))
    models[1].build_vocab(iter(first))
    corpus[:] = later
    assert train(models[0], corpus) == train(models[1], iter(later))
    assert (models[0].wv.vectors == models[1].wv.vectors).all()


def test_integer_tokens_are_keys(sentences):
    ids = {word: 100 + n for n, word in enumerate(sorted(set().union(*sentences)))}
    model = Word2Vec(np.array([[ids[word] for word in s] for s in sentences[:-1]]), **SMALL)
    assert 100 < model.wv.most_similar(100)[0][0] < 112


@pytest.mark.parametrize("keywords", [{}, {"hs": 1, "negative": 0}])
@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_a_loop_of_epochs_and_an_update(sentences, kind, keywords):
    model = kind(**SMALL, **keywords)
    model.build_vocab(old := [words for words in sentences if "aaaa3" not in words])
    for rate in (0.05, 0.04, 0.03, 0.02):
        train(model, old, 1, start_alpha=rate, end_alpha=rate - 0.01)
    before = model.wv[model.wv.index_to_key]
    model.build_vocab(new := [words for words in sentences if "aaaa3" in words], update=True)
    assert (model.wv.vectors[:-1] == before).all()
    train(model, new)
    assert model.wv.index_to_key[-1] == "aaaa3"
    assert purity(model.wv) == 1


def test_a_batch_with_nothing_to_learn_changes_nothing(sentences):
    model = Word2Vec(sentences, **SMALL)
    before = model.wv.vectors.copy()
    for batch in ([["x", "y"]], [["aaaa1"], ["x", "bbbb1"]]):
        model.build_vocab(batch, update=True)
        train(model, batch)
    with pytest.warns(UserWarning, match="empty"):
        train(model, iter([]))
    assert (model.wv.vectors == before).all()


def test_new_words_learn_among_locked_ones(sentences, tmp_path):
    first = Word2Vec(sentences, **SMALL).wv
    known = [word for word in first.index_to_key if word[-1] != "3"]
    first.vectors_for_all(known).save_word2vec_format(tmp_path / "v")
    model = Word2Vec(sg=1, **SMALL)
    model.build_vocab(sentences)
    model.wv.intersect_word2vec_format(tmp_path / "v")
    train(model, sentences)
    assert (model.wv[known] == first[known]).all()
    assert [model.wv.most_similar(f"{c * 4}3")[0][0][0] for c in "abcd"] == list("abcd")


class Watcher(CallbackAny2Vec):
    def __init__(self, act):
        self.events, self.act = "", act

    def on_train_begin(self, model):
        self.events += "<"

    def on_epoch_begin(self, model):
        self.events += "("

    def on_epoch_end(self, model):
        self.events += ")"
        self.act(model)

    def on_train_end(self, model):
        self.events += ">"


def test_callbacks_see_and_save_each_epoch(sentences, tmp_path):
    seen = []

    def keep(model):
        model.save(tmp_path / "m")
        seen.append(Word2Vec.load(tmp_path / "m"))

    watcher = Watcher(keep)
    model = Word2Vec(sentences, epochs=3, compute_loss=True, callbacks=[watcher], **SMALL)
    assert watcher.events == "<()()()>"
    assert (np.diff([0, *(each.get_latest_training_loss() for each in seen)]) > 0).all()
    assert (seen[0].wv.vectors != seen[1].wv.vectors).any()
    for same in (seen[2], Word2Vec(sentences, epochs=3, **SMALL)):
        assert (same.wv.vectors == model.wv.vectors).all()


def test_what_a_callback_writes_is_trained_on(sentences):
    def write(model):
        if watcher.events == "<()":
            model.wv.vectors[:, 0] = 3

    watcher = Watcher(write)
    model = Word2Vec(sentences, epochs=3, callbacks=[watcher], **SMALL)
    assert watcher.events == "<()()()>"
    assert model.wv.vectors[:, 0].min() > 2
    assert (model.wv.vectors[:, 0] != 3).all()


@pytest.mark.parametrize("change", [{"running_training_loss": 0.0}, {"negative": 20}])
def test_what_a_callback_sets_counts_as_in_gensim(theirs, sentences, change):
    def losses(kind):
        def act(model):
            seen.append(model.get_latest_training_loss())
            vars(model).update(change)

        seen = []
        kind(sentences, epochs=3, compute_loss=True, callbacks=[Watcher(act)], **SMALL)
        return seen

    assert losses(Word2Vec) == pytest.approx(losses(theirs.Word2Vec), rel=0.3)


def test_the_rate_stays_above_min_alpha_and_zero(sentences):
    low, floor = (Word2Vec(sentences, alpha=a, min_alpha=0.01, **SMALL) for a in (0.001, 0.01))
    assert (low.wv.vectors == floor.wv.vectors).all()
    assert low.min_alpha_yet_reached == 0.01
    low.alpha = low.min_alpha = -0.001
    with pytest.raises(ValueError, match="alpha has fallen"):
        train(low, sentences)


def test_a_corpus_that_differs_from_pass_to_pass_is_read_in_every_epoch(theirs, sentences):
    class Walks:
        def __init__(self, varies):
            self.varies, self.passes = varies, 0

        def __iter__(self):
            self.passes += 1
            topic = "abcd"[self.passes % 4 * self.varies]
            return (words for words in sentences if words[0][0] == topic)

    for kind in (Word2Vec, theirs.Word2Vec):
        model, watcher = kind(**SMALL), Watcher(id)
        model.build_vocab(sentences)
        train(model, Walks(True), 20, callbacks=[watcher])
        assert (purity(model.wv), watcher.events) == (1, f"<{'()' * 20}>")
    Word2Vec(steady := Walks(False), epochs=20, **SMALL)
    assert steady.passes == 3


def test_frequent_words_start_as_wide_as_in_train(sentences):
    model = Word2Vec(min_count=1)
    model.build_vocab(sentences)
    lengths = np.linalg.norm(model.wv.vectors, axis=1)
    expected = np.sqrt(model.wv.expandos["count"] / 5).clip(1) / 300**0.5
    np.testing.assert_allclose(lengths, expected, rtol=0.2)


def test_a_model_loads_as_the_kind_that_was_saved(sentences, tmp_path):
    with (tmp_path / "m").open("wb") as file:
        Word2Vec(sentences, epochs=1).save(file)
    loaded = [type(kind.load(tmp_path / "m")) for kind in (FastText, Doc2Vec, Mine)]
    assert loaded == [Word2Vec, Word2Vec, Mine]


def test_document_vectors_are_shared_locked_and_renewed_in_place(sentences):
    first, model = Doc2Vec(documents := tagged(sentences), dm=0, **SMALL), Doc2Vec(dm=0, **SMALL)
    first.infer_vector(["aaaa1"])
    first.wv["aaaa1"] = first.wv["bbbb1"]
    assert (first.infer_vector(["aaaa1"]) == first.infer_vector(["bbbb1"])).all()
    model.reset_from(first)
    held, model.dv.vectors_lockf = model.dv.vectors, np.arange(404) != 7
    held[7] = 3
    train(model, documents)
    assert model.dv.index_to_key == first.dv.index_to_key
    np.testing.assert_allclose(np.linalg.norm(held[6:9], axis=1), [1, 12, 1], rtol=1e-5)


class Mine(Word2Vec):
    def __init__(self, corpus, **keywords):
        self.notes = {"calls": [], 3: (np.arange(2), None)}
        super().__init__(corpus, **keywords)

    def train(self, *arguments, **keywords):
        self.notes["calls"].append("train")
        return super().train(*arguments, **keywords)


@pytest.mark.parametrize("kind", [Mine, FastText, Doc2Vec])
def test_a_stored_model_trains_on_as_the_original_does(sentences, tmp_path, kind):
    corpus = tagged(sentences) if kind is Doc2Vec else sentences
    model = kind(corpus, **SMALL, **{"dm": 0} if kind is Doc2Vec else {"hs": 1, "negative": 0})
    model.save(path := tmp_path / "a.model")
    assert w2v.load(path) == w2v.WordVectors.from_gensim(model)
    copies = [Word2Vec.load(path), kind.load(path, mmap="r"), pickle.loads(pickle.dumps(model))]
    for each in copies:
        assert type(each) is kind
        assert kind is not Mine or repr(each.notes) == repr(model.notes)
        assert kind is not Doc2Vec or (each.dv[[3, "a"]] == model.dv[[3, "a"]]).all()
        assert kind is not FastText or (each.wv["aaaax"] == model.wv["aaaax"]).all()
    train(model, corpus, 1)
    for each in copies:
        train(each, corpus, 1)
        assert (each.wv.vectors == model.wv.vectors).all()


def test_code_is_left_out_of_a_file_with_a_warning(sentences, tmp_path):
    model = Word2Vec(sentences, epochs=1)
    model.split = str.split
    with pytest.warns(UserWarning, match="split is not saved"):
        model.save(tmp_path / "m")


def test_fasttext_files_agree_with_gensim(theirs, sentences, tmp_path):
    model = FastText(sentences, **SMALL | {"vector_size": 4})
    assert "aaaax" in model.wv
    assert not model.wv["日本"].any()
    ours.save_facebook_model(model, path := str(tmp_path / "m.bin"))
    words, twin = ["aaaa1", "aaaax"], theirs.fasttext.load_facebook_vectors(path)
    ours.load_facebook_model(path).wv.save(tmp_path / "v")
    for wv in (model.wv, ours.load_facebook_vectors(path), KeyedVectors.load(tmp_path / "v")):
        np.testing.assert_allclose(wv[words], twin[words], atol=1e-5)
        assert wv.most_similar("aaaax")[0][0] == twin.most_similar("aaaax")[0][0]


def test_a_fasttext_file_has_the_settings_and_inner_locks_are_refused(theirs, sentences, tmp_path):
    model = FastText(sentences, epochs=2, min_count=3, sample=0.01, bucket=0)
    ours.save_facebook_model(model, path := str(tmp_path / "m.bin"))
    twin = theirs.fasttext.load_facebook_model(path)
    assert (twin.epochs, twin.min_count, twin.sample) == (2, 3, 0.01)
    model.wv.vectors_ngrams_lockf = np.zeros(1)
    with pytest.raises(NotImplementedError, match="vectors_ngrams_lockf"):
        train(model, sentences)


def test_documents_agree_with_gensim(theirs, sentences):
    documents = tagged(sentences)
    a = Doc2Vec(iter(documents), dm=0, window=0, **SMALL)
    b = theirs.Doc2Vec(documents, dm=0, window=0, **SMALL)
    assert a.dv.index_to_key == b.dv.index_to_key
    for model in (a, b):
        inferred = model.infer_vector(["cccc1", "cccc2", "cccc5"], epochs=50)
        assert model.dv.most_similar([inferred], clip_start=400)[0][0] == "c"
        assert documents[model.dv.most_similar(7, clip_end=400)[0][0]][1][1] == documents[7][1][1]
    np.testing.assert_allclose(a.infer_vector(documents[7].words), a[7], atol=1e-6)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Doc2Vec(), NotImplementedError, "pass dm=0"),
        (lambda: Doc2Vec(dm=0, dbow_words=1), NotImplementedError, "dbow_words"),
        (lambda: Doc2Vec(dm=0, hs=1), NotImplementedError, "hs=1"),
        (lambda: Word2Vec(cbow_mean=0), NotImplementedError, "cbow_mean"),
        (lambda: Word2Vec(negative=0), ValueError, "hs=1"),
        (lambda: Word2Vec(size=3), TypeError, "size"),
        (lambda: Word2Vec("corpus.txt"), TypeError, "corpus_file"),
        (lambda: Word2Vec([]), RuntimeError, "no vocabulary"),
        (lambda: Word2Vec([["a", "b"]]), RuntimeError, "min_count"),
        (lambda: Word2Vec().build_vocab([["a"]], update=True), RuntimeError, "update"),
    ],
)
def test_what_cannot_be_done_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_both_objectives_train_the_tree_and_warn(sentences):
    with pytest.warns(UserWarning, match="hierarchical softmax alone"):
        model = Word2Vec(sentences, hs=1, **SMALL)
    assert (model.wv.vectors == Word2Vec(sentences, hs=1, negative=0, **SMALL).wv.vectors).all()


def test_gensim_itself_is_not_needed():
    code = (
        "import sys; sys.modules['gensim'] = sys.modules['scipy'] = None; from w2v import gensim;"
        "gensim.models.Word2Vec([['a', 'b']], min_count=1).wv.most_similar('a')"
    )
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)
