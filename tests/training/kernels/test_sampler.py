"""The random choices have the right frequencies, and do not depend on where chunks are cut."""

import heapq
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from w2v import Word2Vec
from w2v.data.corpus import Corpus
from w2v.training import fast, order
from w2v.training.kernels import _targets

COUNTS = np.array([40_000, 9_000, 700, 250, 50, 0])
ENDLESS = np.random.default_rng(0).permutation(np.repeat(np.arange(6), COUNTS))


def samples_of(sentences, vocab_size=6, epoch=0, **options):
    """List an epoch's (centre, context words, negatives), in the order of training."""
    model = Word2Vec(vocab_size, Word2Vec.Config(engine="fast", **options))
    sampler = model.engine(Corpus.from_ids(sentences, vocab_size)).sampler
    return [sample for chunk in range(sampler.n_chunks) for sample in sampler.samples(epoch, chunk)]


def assert_frequencies(observed, probabilities, n):
    spread = np.sqrt(n * probabilities * (1 - probabilities))
    assert (np.abs(observed - n * probabilities) <= 4 * spread).all()


@pytest.mark.parametrize("exponent", [0.75, 1, 0, -0.5, 1000])
def test_each_negative_follows_the_noise_distribution(exponent):
    samples = samples_of(ENDLESS, noise_exponent=exponent, negative_num=3)
    negatives = np.array([noise for *_, noise in samples])
    weights = np.append((COUNTS[:-1] / COUNTS[0]) ** exponent, 0)
    for column in negatives.T:
        assert_frequencies(np.bincount(column, minlength=6), weights / weights.sum(), len(column))


def test_overlapping_windows_have_independent_negatives():
    noise = [set(noise) for *_, noise in sorted(samples_of(np.arange(5000), 5000, window_size=5))]
    for distance in range(1, 11):
        shared = sum(len(a & b) for a, b in zip(noise, noise[distance:], strict=False))
        assert shared < 75  # 25 by chance


def test_subsampling_keeps_words_by_the_formula():
    ratio = 0.2 * COUNTS.sum() / np.maximum(COUNTS, 1)
    first, second = (
        sorted(centre for centre, *_ in samples_of(ENDLESS, epoch=epoch, subsample=0.2))
        for epoch in (0, 1)
    )
    assert_frequencies(np.bincount(first, minlength=6), np.minimum(ratio**0.5 + ratio, 1), COUNTS)
    assert first != second


def test_shrunken_windows_are_uniform():
    samples = sorted(samples_of(np.arange(50_000), 50_000, window_size=4, shrink_window=True))
    # Windows that train side by side share their draw, so take those of one stream.
    sizes = np.bincount([len(context) for _, context, _ in samples[4:10_000]])
    assert sizes[2::2].sum() == sizes.sum()
    assert_frequencies(sizes[2::2], np.full(4, 0.25), sizes.sum())


def test_each_portion_of_a_wide_window_has_negatives_of_its_own():
    samples = samples_of(np.arange(5000).reshape(-1, 100), 5000, window_size=1000)
    portions = [sample for sample in samples if sample[0] == 0]
    assert [word for _, context, _ in portions for word in context] == list(range(1, 100))
    assert max(len(context) for _, context, _ in portions) == order.PORTION
    assert len({word for *_, noise in portions for word in noise}) == 5 * len(portions)


@pytest.mark.filterwarnings("ignore:subsample")
@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.lists(st.integers(0, 40), min_size=1, max_size=50), min_size=1, max_size=6),
    st.sampled_from([1, 2, 5, 40, 2**31 - 1]),
    st.sampled_from([0, 0.02]),
    st.integers(1, 30),
)
def test_windows_cross_pieces_but_not_sentences(sentences, window, subsample, chunk):
    def windows(chunk, **options):
        options |= {"mode": "cbow", "window_size": window, "subsample": subsample}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(fast, "MIN_CHUNK", chunk)
            return sorted(sample[:2] for sample in samples_of(sentences, 41, 3, **options))

    whole = windows(1000, learning_rate=10)  # at such a rate there is one stream, and so one piece
    assert windows(chunk, learning_rate=0.001) == whole
    if not subsample:
        assert whole == sorted(
            (word, line[max(i - window, 0) : i] + line[i + 1 : i + 1 + window])
            for line in sentences
            for i, word in enumerate(line)
            if len(line) > 1
        )


@pytest.mark.parametrize("n_pieces", [1, 2, 30, 256, 1001, 30_030, 2**20, 10**9])
def test_the_order_covers_the_corpus_evenly_and_reads_on_from_a_few_places(n_pieces):
    jump = order.jump(n_pieces)
    assert math.gcd(jump, n_pieces) == 1  # so every piece has one turn
    assert any((turns * jump - 1) % n_pieces == 0 for turns in order.READING_PLACES)
    if n_pieces > 1000:
        assert len(set(np.arange(20) * jump % n_pieces * 8 // n_pieces)) == 8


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
    assert _targets.path_lengths(tree).tolist() == list(map(depth, range(len(counts))))
    assert sorted(tree[tree >= 0]) == list(range(2 * len(counts) - 2))
