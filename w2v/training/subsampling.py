"""Thinning out frequent words."""

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Doubles, Int64s
from w2v._warnings import warn
from w2v.data.frequencies import keep_probabilities

ENOUGH_TOKENS = 50_000  # an epoch that keeps this many is not worth a warning


def warn_if_little_is_kept(counts: Int64s, weighed_by: Int64s, subsample: float) -> None:
    """``counts`` are the text's, and ``weighed_by`` those that the subsampling goes by."""
    total, kept = int(counts.sum()), (keep_probabilities(weighed_by, subsample) * counts).sum()
    if kept < min(total / 2, ENOUGH_TOKENS):
        warn(
            f"subsample={subsample:g} keeps only about {kept:,.0f} of the corpus's {total:,} "
            "words in each epoch; subsample=0 keeps all"
        )


def thresholds(keep: Doubles) -> NDArray[np.uint32]:
    """Lay out the probabilities for ``Sampler``, without the rare words that are all kept."""
    thinned = int(np.flatnonzero(keep < 1).max(initial=-1)) + 1
    scaled = np.concatenate([[0], keep[:thinned], [1]]) * 2**31
    return np.asarray(np.ceil(scaled), np.uint32)
