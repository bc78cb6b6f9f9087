"""The walks follow node2vec's formula, and train as any other corpus does."""

import pickle
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import w2v
from w2v.data.graphs import walks as module
from w2v.data.reader import read_corpus
from w2v.data.scan import Scan

N = 7


def random_weights(directed, weighted):
    """A small graph with loops and triangles and, if it is directed, a dead end."""
    rng = np.random.default_rng(1)
    weights = (rng.random((N, N)) < 0.6) * (rng.uniform(0.2, 5, (N, N)) if weighted else 1.0)
    if directed:
        weights[N - 1] = 0
        return weights, weights
    return np.triu(weights), np.triu(weights) + np.triu(weights, 1).T


def assert_frequencies(counts, odds):
    """Each count is within five standard errors of its odds, and exact where those are 0."""
    expected = counts.sum(-1, keepdims=True) * odds / odds.sum(-1, keepdims=True).clip(1e-300)
    assert not counts[odds == 0].any()
    assert (np.abs(counts - expected) <= 5 * np.sqrt(expected) + 2).all()


# With the last three, most tries are rejected and the walker weighs every edge instead.
@pytest.mark.parametrize(
    ("p", "q"), [(1, 1), (0.25, 4), (4, 0.25), (0.5, 0.5), (2, 1), (1e-3, 3), (50, 200), (1, 1e-9)]
)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_steps_are_as_frequent_as_the_formula_says(directed, weighted, p, q):
    listed, weights = random_weights(directed, weighted)
    edges = [(a, b, listed[a, b]) for a, b in zip(*listed.nonzero(), strict=True)]
    walks = w2v.walks(edges, length=8, per_node=4000, p=p, q=q, directed=directed)
    corpus, _ = read_corpus(walks, known=range(N))
    ids = corpus.ids
    starts = np.flatnonzero(np.append(True, ids[:-1] < 0))
    starts = starts[ids[starts + 1] >= 0]
    first = np.bincount(N * ids[starts] + ids[starts + 1], minlength=N**2).reshape(N, N)
    assert_frequencies(first, weights)

    triples = np.lib.stride_tricks.sliding_window_view(ids, 3)
    later = np.bincount(triples[(triples >= 0).all(1)] @ [N * N, N, 1], minlength=N**3)
    factors = np.where(np.eye(N), 1 / p, np.where(weights, 1, 1 / q))  # by previous and next node
    assert later.sum() > 50_000
    assert_frequencies(later.reshape(N, N, N), factors[:, None, :] * weights)


def test_each_node_starts_its_walks_and_a_dead_end_stops_them():
    walks = w2v.walks([("a", "b"), ("b", 3), ("c", "c")], length=4, per_node=2, directed=True)
    assert list(walks) == 2 * [[3], ["a", "b", 3], ["b", 3], ["c"]]
    assert len(walks) == 8


def test_an_extreme_bias_does_not_stall():
    """On a path, the only step from an end is back, however much p forbids it."""
    walks = w2v.walks([(0, 1), (1, 2)], length=6, per_node=1, p=1e100, q=1e-100)
    assert next(iter(walks)) == [0, 1, 2, 1, 0, 1]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("p", "q"), [(1e-9, 1), (1e9, 1e9), (300, 1000), (1, 1e9)])
def test_steps_from_a_hub_follow_the_formula(weighted, p, q):
    """Node 20 leads to all others, and each of those to one more. Few tries from it succeed."""
    weights = np.zeros((41, 41))
    weights[20], weights[range(20), range(21, 41)] = 1 + weighted * (np.arange(41) % 4), 1
    weights[20, 20] = 0
    weights += weights.T
    edges = [(a, b, weights[a, b]) for a, b in np.argwhere(np.triu(weights))]
    ids = read_corpus(w2v.walks(edges, length=3, per_node=3000, p=p, q=q), known=range(41))[0].ids
    counts = np.bincount(ids.reshape(-1, 4)[:, :3] @ [41**2, 41, 1], minlength=41**3)
    factors = np.where(np.eye(41), 1 / p, np.where(weights, 1, 1 / q))
    assert_frequencies(counts.reshape(41, 41, 41), factors[:, None, :] * weights)


def test_a_huge_hub_does_not_stall():
    """If each step from the hub went through all its edges, this would take minutes."""
    leaves = np.arange(1, 50_000)
    walks = w2v.walks(np.c_[0 * leaves, leaves], length=9, per_node=1, p=1e-50)
    assert list(walks)[1:] == [[leaf, 0] * 4 + [leaf] for leaf in leaves.tolist()]


def test_slow_steps_come_in_small_blocks_so_that_ctrl_c_is_heard(edges):
    sizes = []
    w2v.walks(edges, q=1e-9).scan(Scan(on_ids=sizes.append), None)
    assert sum(sizes) == 81_000
    assert max(sizes) < 5000


def test_a_node_with_only_a_loop_gets_zeros():
    assert not w2v.train(w2v.walks([(1, 2), (2, 3), (4, 4)]), epochs=1)[4].any()


def test_a_later_graph_takes_the_types_of_the_models_nodes():
    old = w2v.train(w2v.walks([(1, 2), (2, 3)]), epochs=1)
    new = w2v.train(w2v.walks([("2", "4"), ("4", "x")]), start_from=old, epochs=1)
    assert set(new) == {1, 2, 3, 4, "x"}


@pytest.fixture(scope="module")
def edges():
    """Four groups of 25 nodes, with few edges between them."""
    group = np.arange(100) // 25
    chances = np.where(group[:, None] == group, 0.3, 0.005)
    return np.argwhere(np.triu(np.random.default_rng(0).random((100, 100)) < chances, 1))


def purity(vectors):
    """The share of the nodes that lie nearest to the mean of their own group."""
    matrix = vectors.to_matrix(range(100))
    means = matrix.reshape(4, 25, -1).mean(axis=1)
    nearest = np.linalg.norm(matrix[:, None] - means, axis=2).argmin(axis=1)
    return np.mean(nearest == np.arange(100) // 25)


def test_the_walks_depend_on_the_seed_alone(edges, monkeypatch):
    walks = w2v.walks(edges, length=9, q=2)
    expected = list(walks)
    assert list(walks) == expected == list(pickle.loads(pickle.dumps(walks)))
    assert list(w2v.walks(edges[::-1, ::-1], length=9, q=2)) == expected
    assert list(w2v.walks(edges, length=9, q=2, rand_seed=1)) != expected
    assert len(set(map(tuple, expected))) == len(expected)
    monkeypatch.setattr(module, "BLOCK_IDS", 50)
    corpus, _ = read_corpus(walks, threads=3, known=range(100))
    assert corpus.ids.tolist() == [node for walk in expected for node in [*walk, -1]]


def test_shares_hold_every_walk_once(edges):
    summaries = []
    walks = w2v.walks(edges, length=5)
    shares = [walks.share(i, 3, lambda summary, _: summaries.append(summary)) for i in range(3)]
    assert [walk for share in shares for walk in share] == list(walks)
    w2v.walks(edges[1:], length=5).share(0, 3, lambda summary, _: summaries.append(summary))
    assert summaries[0] == summaries[2] != summaries[3]


def test_the_defaults_find_planted_groups(edges, tmp_path):
    vectors = w2v.train(w2v.walks(edges), output=tmp_path / "nodes.w2v")
    assert purity(vectors) == 1
    assert sorted(w2v.load(tmp_path / "nodes.w2v")) == list(range(100))
    assert vectors.config.items() >= {"mode": "skip-gram", "embed_dim": 128, "epochs": 3}.items()
    assert w2v.train(w2v.walks(edges), **vectors.config) == vectors


@pytest.mark.parametrize(
    "task", [{"mode": "glove"}, {"mode": "cbow"}, {"objective": "hierarchical-softmax"}]
)
def test_another_task_brings_its_own_schedule(edges, task):
    walks = w2v.walks(edges, length=20)
    vectors = w2v.train(walks, embed_dim=16, **task)
    usual = w2v.train(list(walks), **{"mode": "skip-gram"} | task, callback=lambda *_: True)
    assert purity(vectors) == 1
    for name in ("epochs", "learning_rate", "table"):
        assert vectors.config[name] == usual.config[name]


def test_walks_that_end_early_get_more_epochs():
    """Half of these walks have one node and half two, so an epoch has 30 steps a node."""
    walks = w2v.walks([(0, 1), (2, 3)], per_node=20, directed=True)
    assert w2v.train(walks, embed_dim=4).config["epochs"] == module.VISITS_PER_NODE // 30


def test_a_grown_graph_goes_on_from_old_vectors(edges):
    old = w2v.train(w2v.walks(edges), embed_dim=16)
    grown = [*edges.tolist(), *([100, node] for node in range(5))]
    new = w2v.train(w2v.walks(grown), start_from=old, freeze=True)
    assert np.array_equal(new.to_matrix(old.words), old.matrix)
    assert new.most_similar(100, 1)[0][0] < 25


def test_a_checkpoint_goes_on_with_the_same_walks_only(edges, tmp_path):
    options = {"embed_dim": 8, "checkpoint": tmp_path / "run.w2v"}
    w2v.train(w2v.walks(edges), **options, callback=lambda *_: True)
    with pytest.raises(ValueError, match="the corpus"):
        w2v.train(w2v.walks(edges, q=2), **options)
    assert w2v.train(w2v.walks(edges), **options) == w2v.train(w2v.walks(edges), embed_dim=8)


def test_names_are_neither_split_nor_lowered():
    names = ["New York", "new york", "A.B", "007"]
    vectors = w2v.train(w2v.walks(pairwise(names), length=5), epochs=1)
    assert Counter(vectors.words) == Counter(names)


@pytest.mark.parametrize(
    "option", [{"phrases": 1}, {"split": "words"}, {"unit": "file"}, {"encoding": "gbk"}]
)
def test_settings_for_text_are_refused(edges, option):
    with pytest.raises(ValueError, match=f"(?=.*{next(iter(option))}=)(?=.*w2v.walks)"):
        w2v.train(w2v.walks(edges), **option)


@pytest.mark.parametrize(
    "option",
    [
        {"length": 1},
        {"per_node": 0},
        {"p": 0},
        {"q": float("nan")},
        {"directed": "no"},
        {"source": "a"},
        {"weight": 2},
        {"rand_seed": 0.5},
        {"encoding": "gbk"},
    ],
)
def test_a_bad_keyword_is_named(edges, option):
    with pytest.raises((ValueError, TypeError), match=f"^{next(iter(option))}"):
        w2v.walks(edges, **option)
