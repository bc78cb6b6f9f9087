"""A first vector for each new word, from the old words near it in the text.

It points the way in which their vectors differ from those of an average context.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Floats, Int64s
from w2v.data.corpus import Corpus

WINDOW = 5  # words on each side
COMMON_SHARE = 1e-4  # old words with a greater share of the text count for less
TYPICAL_WORDS = 10_000  # the commonest old words, which show where vectors usually lie
_BLOCK = 1 << 12  # places of new words handled at a time


def estimate_new_words(
    corpus: Corpus, matrix: Floats, counts: Int64s, add_up: Callable[[Floats], Floats]
) -> tuple[NDArray[np.intp], Floats]:
    """Return the rows of the new words that have any old word near them, and their vectors.

    ``matrix`` and ``counts`` are those of the old words, which have the corpus's first ids.
    """
    ids, (n_old, dim) = corpus.ids, matrix.shape
    weights = np.sqrt(COMMON_SHARE * (counts.sum() + 1) / np.maximum(counts, 1)).clip(max=1)
    common = np.argsort(-counts, kind="stable")[:TYPICAL_WORDS]
    typical = matrix[common]
    usual = np.average(_unit(typical), 0, weights[common] * (counts[common] + 1))
    sums = np.zeros((len(corpus.counts) - n_old, dim), np.float32)
    places, sentences = np.flatnonzero(ids >= n_old), np.cumsum(ids < 0)
    for at in np.split(places, range(_BLOCK, len(places), _BLOCK)):
        context = np.zeros((len(at), dim), np.float32)
        for offset in range(-WINDOW, WINDOW + 1):
            near = (at + offset).clip(0, len(ids) - 1)
            found = (sentences[near] == sentences[at]) & (ids[near] >= 0)
            found &= (ids[near] < n_old) & (near == at + offset)
            words = ids[near[found]]
            closeness = (WINDOW + 1 - abs(offset)) * weights[words, None]
            context[found] += closeness * (_unit(matrix[words]) - usual)
        np.add.at(sums, ids[at] - n_old, context)
    sums = add_up(sums)
    rows, centre = np.flatnonzero(sums.any(axis=1)), typical.mean(axis=0)
    spread = np.linalg.norm(typical - centre, axis=1).mean()
    return n_old + rows, centre + spread * _unit(sums[rows])


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-30), np.float32)
