"""Thinning out frequent words."""

import warnings

import numpy as np
from numpy.typing import NDArray


def keep_probabilities(counts: NDArray[np.int64], subsample: float) -> NDArray[np.float64]:
    """A word with share f of the text is kept with probability sqrt(t / f) + t / f."""
    total = int(counts.sum())
    ratio = subsample * total / np.maximum(counts, 1) if subsample else np.ones(len(counts))
    keep = np.minimum(np.sqrt(ratio) + ratio, 1)
    kept = float((keep * counts).sum())
    if kept < min(total / 2, 50_000):
        warnings.warn(
            f"subsample={subsample:g} keeps only about {kept:,.0f} of the corpus's {total:,} "
            "words in each epoch; subsample=0 keeps all",
            stacklevel=2,
        )
    return np.asarray(keep)


def thresholds(keep: NDArray[np.float64]) -> NDArray[np.uint32]:
    """Lay out the probabilities for ``Sampler``, without the rare words that are all kept."""
    thinned = int(np.flatnonzero(keep < 1).max(initial=-1)) + 1
    scaled = np.concatenate([[0], keep[:thinned], [1]]) * 2**31
    return np.asarray(np.ceil(scaled), np.uint32)
