"""What word2vec makes of the words' counts: noise, subsampling and the first vectors' size."""

import numpy as np

from w2v._arrays import Doubles, Floats, Int64s


def noise_weights(counts: Int64s, exponent: float) -> Doubles:
    """Return weights in proportion to count ** exponent. Unseen words get none."""
    seen = counts > 0
    logs = exponent * np.log(counts[seen].astype(np.float64))
    weights = np.zeros(len(counts))
    weights[seen] = np.exp(logs - logs.max())
    return weights


def keep_probabilities(counts: Int64s, subsample: float) -> Doubles:
    """A word with share f of the text is kept with probability sqrt(t / f) + t / f."""
    ratio = subsample * counts.sum() / np.maximum(counts, 1) if subsample else np.ones(len(counts))
    return np.asarray(np.minimum(np.sqrt(ratio) + ratio, 1))


def widening(counts: Int64s, dim: int) -> Floats:
    """Give the factors that scale up frequent words' untrained vectors, to a length of at most 0.7.

    Tables near zero sit on a saddle, and leave it only slowly. A frequent word soon forgets
    where it began, but a rare one would keep a larger start as noise.
    """
    return np.asarray(np.clip(np.sqrt(counts / 5), 1, 1.2 * dim**0.5), np.float32)
