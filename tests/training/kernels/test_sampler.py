"""The random choices have the right frequencies, and do not depend on where chunks are cut."""

import heapq

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from w2v import Word2Vec
from w2v.data.corpus import Corpus
from w2v.training.kernels import _targets

COUNTS = np.array([40_000, 9_000, 700, 250, 50, 0])
ENDLESS = np.random.default_rng(0).permutation(np.repeat(np.arange(6), COUNTS))


def sampler_of(sentences, vocab_size=6, **options):
    corpus = Corpus.from_ids(sentences, vocab_size)
    model = Word2Vec(vocab_size, Word2Vec.Config(engine="fast", **options))
    return model.engine(corpus).sampler, len(corpus.ids)


def assert_frequencies(observed, probabilities, n):
    spread = np.sqrt(n * probabilities * (1 - probabilities))
    assert (np.abs(observed - n * probabilities) <= 4 * spread).all()


@pytest.mark.parametrize("exponent", [0.75, 1, 0, -0.5, 1000])
def test_each_negative_follows_the_noise_distribution(exponent):
    sampler, n_ids = sampler_of(ENDLESS, noise_exponent=exponent, negative_num=3)
    negatives = np.array([noise for *_, noise in sampler.samples(0, 0, n_ids)])
    weights = np.append((COUNTS[:-1] / COUNTS[0]) ** exponent, 0)
    for column in negatives.T:
        assert_frequencies(np.bincount(column, minlength=6), weights / weights.sum(), len(column))


def test_overlapping_windows_have_independent_negatives():
    sampler, n_ids = sampler_of(np.arange(5000), 5000, window_size=5)
    noise = [set(negatives) for *_, negatives in sampler.samples(0, 0, n_ids)]
    for distance in range(1, 11):
        shared = sum(len(a & b) for a, b in zip(noise, noise[distance:], strict=False))
        assert shared < 75  # 25 by chance


def test_subsampling_keeps_words_by_the_formula():
    sampler, n_ids = sampler_of(ENDLESS, subsample=0.2)
    ratio = 0.2 * COUNTS.sum() / np.maximum(COUNTS, 1)
    first, second = ([centre for centre, *_ in sampler.samples(e, 0, n_ids)] for e in (0, 1))
    assert_frequencies(np.bincount(first, minlength=6), np.minimum(ratio**0.5 + ratio, 1), COUNTS)
    assert first != second


def test_shrunken_windows_are_uniform():
    sampler, n_ids = sampler_of(ENDLESS, window_size=4, shrink_window=True)
    sizes = np.bincount([len(context) for _, context, _ in sampler.samples(0, 0, n_ids)[4:-4]])
    assert sizes[2::2].sum() == sizes.sum()
    assert_frequencies(sizes[2::2], np.full(4, 0.25), sizes.sum())


@pytest.mark.filterwarnings("ignore:subsample")
@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.lists(st.integers(0, 5), min_size=1, max_size=50), min_size=1, max_size=6),
    st.sampled_from([1, 2, 5, 40, 2**31 - 1]),
    st.sampled_from([0, 0.02]),
    st.integers(1, 9),
)
def test_windows_cross_chunks_but_not_sentences(sentences, window, subsample, chunk):
    sampler, n_ids = sampler_of(sentences, window_size=window, subsample=subsample)
    whole = [sample[:2] for sample in sampler.samples(3, 0, n_ids)]
    chunks = (sampler.samples(3, at, min(at + chunk, n_ids)) for at in range(0, n_ids, chunk))
    assert [sample[:2] for samples in chunks for sample in samples] == whole
    if not subsample:
        assert whole == [
            (word, line[max(i - window, 0) : i] + line[i + 1 : i + 1 + window])
            for line in sentences
            for i, word in enumerate(line)
        ]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.integers(0, 10**12), min_size=1, max_size=40).filter(any))
def test_the_alias_table_is_exact(counts):
    weights = np.array(counts, float)
    thresholds, aliases = _targets.alias_table(weights).T
    own = thresholds / 2**32
    shares = own + np.bincount(aliases, 1 - own, len(counts))
    np.testing.assert_allclose(shares / len(counts), weights / weights.sum(), atol=1e-8)
    assert not shares[weights == 0].any()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.integers(1, 10**12), min_size=1, max_size=40))
def test_the_huffman_tree_is_optimal(counts):
    tree = _targets.huffman_tree(np.array(counts))

    def depth(node):
        return 0 if tree[node] < 0 else 1 + depth(len(counts) + tree[node] // 2)

    heap, best = sorted(counts), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, joined)
        best += joined
    assert sum(count * depth(word) for word, count in enumerate(counts)) == best
    assert _targets.tree_height(tree) == max(map(depth, range(len(counts))))
    assert sorted(tree[tree >= 0]) == list(range(2 * len(counts) - 2))
