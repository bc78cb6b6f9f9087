"""The rows of a model that a short text can change, so that ``train`` need not copy the others."""

from typing import NamedTuple

import numpy as np

from w2v.data.frequencies import noise_weights
from w2v.gensim.table import Array


class Excerpt(NamedTuple):
    """A small model within a large one, with its own ``noise`` weights or ``tree``.

    ``rows`` are its words, and ``outputs`` as many rows of the output table.
    """

    rows: Array
    outputs: Array
    noise: Array | None = None
    tree: Array | None = None


class Noise:
    """The noise distribution of a whole vocabulary, kept from call to call."""

    def __init__(self, counts: Array, exponent: float) -> None:
        self._counts, self._exponent = counts.copy(), exponent
        self._ends = np.cumsum(noise_weights(counts, exponent))
        self._ends /= self._ends[-1]

    def fits(self, counts: Array, exponent: float) -> bool:
        return exponent == self._exponent and np.array_equal(counts, self._counts)

    def excerpt(self, words: Array, n_draws: int, seed: int) -> Excerpt:
        """Give the rows ``words``, and a sample of noise words from which training draws in turn.

        One is taken from each of ``n_draws`` equal parts of the distribution. So a negative has
        the chances that it has in the whole model, and frequent words get almost their exact share.
        """
        points = (np.arange(n_draws) + np.random.default_rng(seed).random(n_draws)) / n_draws
        drawn = self._ends.searchsorted(points)
        rows, places = np.unique(np.concatenate([drawn, words]), return_inverse=True)
        return Excerpt(rows, rows, np.bincount(places[:n_draws], minlength=len(rows)).astype(float))


def along_paths(tree: Array, words: Array) -> Excerpt:
    """Give the rows ``words``, and the inner nodes of a Huffman tree that lie above them."""
    n_words, links, levels = len(tree) // 2, tree[words], []
    while len(links := links[links >= 0]):
        levels.append(links >> 1)
        links = tree[n_words + levels[-1]]
    # The last row of the output table is no node. A model has a word for each such row, so other
    # words fill it up. The text lacks them. They hang from the lightest node, since short paths
    # would lower the loss that counts as a blow-up.
    outputs = np.unique(np.concatenate([*levels, [n_words - 1]]))
    others = np.setdiff1d(np.arange(len(outputs)), words)[: len(outputs) - len(words)]
    hung = np.full(len(others), 2 * outputs[0])
    links = np.concatenate([tree[words], hung, tree[n_words + outputs]])
    links = np.where(links < 0, links, 2 * outputs.searchsorted(links >> 1) + (links & 1))
    return Excerpt(np.concatenate([words, others]), outputs, tree=links.astype(np.int32))
