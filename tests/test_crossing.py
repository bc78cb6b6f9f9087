"""Every pair of features works, or is refused with its reason before training begins.

Run as a script on several MPI ranks, this file crosses each feature with ``distributed``.
"""

import pickle
from functools import cache
from itertools import combinations, pairwise, product
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import w2v
from w2v.training.run import Run

TOPICS = [[stem + end for end in "abcdefghij"] for stem in ("red", "sky", "mud", "fox")]
WORDS = [word for topic in TOPICS for word in topic]
OLD, NEW = "gone", "come"  # each names a text, and is the one word that the other text lacks


@cache
def sentences(text):
    rng = np.random.default_rng(list(text.encode()))
    rows = [rng.choice(TOPICS[i % 4], 6).tolist() for i in range(160)]
    return [row if i % 16 else ["new", "york", *row, text] for i, row in enumerate(rows)]


def write_texts():
    for text in (OLD, NEW):
        lines = [" ".join(row) for row in sentences(text)]
        Path(f"{text}.txt").write_text("\n".join(lines))
        Path(f"{text}.csv").write_text("id,text\n" + "".join(f"1,{line}\n" for line in lines))


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_texts()


def number(word):
    return int(word, 36)


def log(text, **order):
    events = [(user, item, 0) for user, row in enumerate(sentences(text)) for item in row]
    columns = dict(zip(("user", "item", "time"), zip(*events, strict=True), strict=True))
    return w2v.sessions(columns, by="user", item="item", **order)


def walks(text):
    edges = [pair for row in sentences(text) for pair in pairwise(row)]
    return w2v.walks(edges, length=6, per_node=4)


SOURCES = {
    "text": lambda text: f"{text}.txt",
    "table": lambda text: f"{text}.csv",
    "lists": sentences,
    "ids": lambda text: [list(map(number, row)) for row in sentences(text)],
    "tokens": lambda text: w2v.tokens(sentences(text)),
    "sessions": lambda text: log(text, order="time"),
    "baskets": log,
    "walks": walks,
}
MODES = {mode: {"mode": mode} for mode in ("cbow", "skip-gram", "doc2vec")}
MODES["glove"] = {"mode": "glove", "epochs": 60, "window_size": 2}
OBJECTIVES = {"tree": {"objective": "hierarchical-softmax"}, "softmax": {"objective": "softmax"}}
MODELS = MODES | OBJECTIVES | {"subwords": {"subwords": True}, "phrases": {"phrases": 1}}
UPDATES = {
    "start_from": {},
    "imported": {},
    "freeze": {},
    "forget": {"forget": 0.5},
    "retire": {"forget": 0.5, "retire": 100},
    "full_rate": {"full_rate": True},
}
FEATURES = [*SOURCES, *MODELS, *UPDATES, "checkpoint", "callback"]

REFUSED = {
    ("ids", "subwords"): "has no spelling",
    ("ids", "phrases"): "not integer ids",
    **{(name, "phrases"): "whole keys" for name in ("tokens", "sessions", "baskets", "walks")},
    **{("doc2vec", name): "trains by negative sampling" for name in OBJECTIVES},
    **{("glove", name): "objective has no meaning" for name in OBJECTIVES},
    **{(name, "subwords"): "subwords has no meaning" for name in ("doc2vec", "glove")},
    ("doc2vec", "imported"): "must both be doc2vec",
    ("tree", "retire"): "Huffman tree",
    **{(name, "mpi"): "cannot be distributed" for name in ("tokens", "doc2vec", "glove")},
    ("phrases", "mpi"): "phrases cannot be found",
}


def train(features, text=NEW, **more):
    """Train, and fail the test if a refusal comes only after training has begun."""
    keywords = {"embed_dim": 16, "epochs": 12, "min_count": 1, "threads": 1}
    for name in features:
        keywords |= {"column": "text"} if name == "table" else MODELS.get(name, {})
    source = next((SOURCES[name] for name in features if name in SOURCES), SOURCES["text"])
    with mock.patch.object(Run, "train", autospec=True, side_effect=Run.train) as training:
        try:
            return w2v.train(source(text), **keywords | more)
        except ValueError:
            assert not training.called
            raise


def knows_topics(vectors):
    words = WORDS if WORDS[0] in vectors else list(map(number, WORDS))
    nearest = [words.index(row[0][0]) for row in vectors.most_similar_batch(words, 1, within=words)]
    return sum(at // 10 == near // 10 for at, near in enumerate(nearest)) >= 30  # chance gives 9


def check_each_does_its_job(features):
    held, gone, come = map(number if "ids" in features else str, ("reda", OLD, NEW))
    more = {"distributed": "mpi" in features}
    if UPDATES.keys() & features:
        old = train(features, OLD)
        if "imported" in features:
            old = w2v.WordVectors(old.words, old.matrix, old.counts)
        more |= {"start_from": old, "freeze": [held] if "freeze" in features else None}
        for name in features:
            more |= UPDATES.get(name, {})
    seen = {}
    watch = (lambda epoch, _, now: seen.update({epoch: now})) if "callback" in features else None
    vectors = train(features, **more, callback=watch)

    assert come in vectors
    assert knows_topics(vectors)
    assert ("new_york" in vectors) == ("phrases" in features)
    if "subwords" in features:
        assert vectors.most_similar("skyaa")[0][0].startswith("sky")
    if watch and (seen or "mpi" not in features):  # only the first rank is called back
        assert list(seen) == [1 + epoch for epoch in range(vectors.config["epochs"])]
        assert seen[len(seen)] == vectors
    if "checkpoint" in features:
        more["checkpoint"] = "+".join(features) + ".w2v"
        assert train(features, **more, callback=lambda epoch, *_: epoch == 5) != vectors
        assert train(features, **more) == vectors
    if "start_from" in more:
        assert np.array_equal(vectors[held], old[held]) == ("freeze" in features)
        assert (gone in vectors) != ("retire" in features)
        if gone in vectors:
            assert "full_rate" in features or np.array_equal(vectors[gone], old[gone])
            row = old.words.index(gone)
            assert abs(vectors.counts[row] - old.counts[row] * (1 - more.get("forget", 0))) < 1


def cross(features):
    if features in REFUSED:
        with pytest.raises(ValueError, match=REFUSED[features]):
            check_each_does_its_job(features)
    else:
        check_each_does_its_job(features)


@pytest.mark.parametrize(
    "pair",
    [
        pair
        for pair in combinations(FEATURES, 2)
        if not any(set(pair) <= choices.keys() for choices in (SOURCES, MODES, OBJECTIVES))
    ],
    ids="+".join,
)
def test_a_pair_of_features(pair):
    cross(pair)


@pytest.mark.parametrize("source", SOURCES)
def test_a_config_repeats_its_run(source):
    old = train(["phrases"], OLD, split="words")
    for more in ({"max_vocab_size": 30}, {"start_from": old}):
        if source != "ids" or "start_from" not in more:
            vectors = train([source], **more)
            again = {"start_from": more.get("start_from"), **vectors.config}
            assert w2v.train(SOURCES[source](NEW), **again) == vectors


@pytest.mark.parametrize("source", ["text", "lists", "ids"])
def test_a_plain_config_suits_text_and_token_lists(source):
    for other in ("text", "lists"):
        vectors = w2v.train(SOURCES[source](NEW), **train([other]).config)
        assert vectors.rules == train([source]).rules


def refusal_to_go_on(old, new):
    if (old, new) == ("subwords", "glove"):
        return "start_from has subwords.*subwords=False"
    if "doc2vec" in (old, new) and old != new and new in MODELS and new != "phrases":
        return "doc2vec"
    if old == "glove" and new in (*OBJECTIVES, "subwords"):  # the old mode carries over
        return REFUSED[old, new]
    if new == "phrases" != old:
        return "only for a new model"
    return "never equals an integer" if (old == "ids") != (new == "ids") else None


@pytest.mark.parametrize("old", [*SOURCES, *MODELS])
def test_any_run_goes_on_from_any_model(old):
    start = train([old], OLD)
    for new in [*SOURCES, *MODELS]:
        if reason := refusal_to_go_on(old, new):
            with pytest.raises(ValueError, match=reason):
                train([new], start_from=start)
            continue
        vectors = train([new], start_from=start)
        assert knows_topics(vectors), new
        assert bool(vectors.subwords) == ("subwords" in (old, new)), new
        if old == "phrases":  # words are joined as before, but items and nodes never are
            is_text = new not in ("sessions", "baskets", "walks")
            assert vectors.counts[vectors.words.index("new_york")] == (20 if is_text else 10), new


def reloaded(name, format=None, **options):
    def store(vectors):
        vectors.save(name, format=format)
        return w2v.load(name, **options)

    return store


def pickled(vectors):
    return pickle.loads(pickle.dumps(vectors))


WHOLE = {
    "w2v": reloaded("a.w2v"),
    "compressed": reloaded("a.w2v.gz"),
    "mmap": reloaded("b.w2v", mmap=True),
    "pickle": pickled,
    "pickled mmap": lambda vectors: pickled(reloaded("c.w2v", mmap=True)(vectors)),
}
CUT = {"limit": reloaded("a.w2v", limit=30), "mmap limit": reloaded("d.w2v", limit=30, mmap=True)}
FOREIGN = {
    "text": reloaded("a.vec"),
    "binary limit": reloaded("a.bin", limit=30),
    "glove": reloaded("a.txt", "glove"),
    "fasttext": reloaded("b.bin", "fasttext"),
    "fasttext mmap limit": reloaded("c.bin", "fasttext", mmap=True, limit=30),
}


def scores(ranking):
    return [score for _, score in ranking]


def correlation(vectors, a, b, c):
    Path("pairs.tsv").write_text(f"{a}\t{b}\t1\n{b}\t{c}\t2\n{a}\t{c}\t3\n")
    return vectors.evaluate("pairs.tsv").pearson


def words_on_map(vectors, a, b, c):
    vectors.plot("map.html", [a, b], neighbours=0)
    return [str(word) in Path("map.html").read_text() for word in (a, b)]


# Each takes the vectors and three of their keys. These need no more than those three rows.
BY_ROWS = {
    "[]": lambda v, a, b, c: v[a],
    "similarity": lambda v, a, b, c: v.similarity(a, b),
    "similarities": lambda v, a, b, c: v.similarities([a])[0, :3],
    "most_similar": lambda v, a, b, c: scores(v.most_similar(a, within=[b, c])),
    "most_similar_batch": lambda v, a, b, c: scores(v.most_similar_batch([a], within=[b, c])[0]),
    "analogy": lambda v, a, b, c: scores(v.analogy(a, a, b, within=[c], method="3cosmul")),
    "odd_one_out": lambda v, a, b, c: [a, b, c].index(v.odd_one_out([a, b, c])),
    "mean_vector": lambda v, a, b, c: v.mean_vector([a, b]),
    "to_matrix": lambda v, a, b, c: v.to_matrix([a, b], padding=True),
    "aligned_to": lambda v, a, b, c: v.aligned_to(v).similarity(a, b),
    "evaluate": correlation,
    "plot": words_on_map,
    "save": lambda v, a, b, c: reloaded("again.w2v")(v)[a],
    "start_from": lambda v, a, b, c: w2v.train([[a, b, c]], start_from=v, epochs=1, freeze=[a])[a],
}
BY_MODEL = {
    "embed": lambda v, a, b, c: v.embed([[a, b], [c]]),
    "predict_context": lambda v, a, b, c: scores(v.predict_context(a, within=[b, c])),
    "recommend": lambda v, a, b, c: scores(v.recommend([a], within=[b, c])),
    "recommend_batch": lambda v, a, b, c: scores(v.recommend_batch([[a]], within=[b, c])[0]),
}


def can_answer(method, model, store):
    if method in BY_ROWS or method == "embed":
        return True
    if store in FOREIGN or model in ("glove", "doc2vec"):
        return False
    if method == "predict_context":
        return not (model == "tree" and store in CUT)
    return model not in OBJECTIVES


@pytest.mark.parametrize("model", ["ids", "sessions", "walks", *MODELS])
def test_each_method_after_each_way_to_store(model):
    vectors = train([model], embed_dim=4)  # fastText's file has two million rows
    copies = {name: store(vectors) for name, store in (WHOLE | CUT | FOREIGN).items()}
    for (name, method), (store, copy) in product((BY_ROWS | BY_MODEL).items(), copies.items()):
        if not can_answer(name, model, store):
            with pytest.raises(ValueError, match=f"{name.removesuffix('_batch')} needs|a doc2vec"):
                method(copy, *copy.words[:3])
            continue
        answer, original = (method(each, *each.words[:3]) for each in (copy, vectors))
        assert np.shape(answer) == np.shape(original), (name, store)
        assert np.isfinite(answer).all(), (name, store)
        if name in BY_ROWS or store in WHOLE:
            assert np.allclose(answer, original, atol=1e-4), (name, store)
    for store in [*WHOLE, "fasttext"] if vectors.subwords else []:
        assert np.allclose(copies[store]["skyaa"], vectors["skyaa"], atol=1e-4), store


if __name__ == "__main__":
    from mpi4py import MPI

    if MPI.COMM_WORLD.rank == 0:
        write_texts()
    MPI.COMM_WORLD.barrier()
    # A refusal ends the job a little later, even if it is caught, so those come last.
    for pair in sorted(product(FEATURES, ["mpi"]), key=REFUSED.__contains__):
        cross(pair)
    MPI.COMM_WORLD.barrier()
    print("crossed", flush=True)
