"""What word2vec makes of the words' counts: how often each is kept, and drawn as noise."""

import numpy as np

from w2v._arrays import Doubles, Int64s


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
