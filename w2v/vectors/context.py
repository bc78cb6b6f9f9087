"""The probability that a trained model gives each word of occurring near another."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def noise_weights(counts: NDArray[np.int64], exponent: float) -> NDArray[np.float64]:
    """Return weights in proportion to count ** exponent. Unseen words get none."""
    seen = counts > 0
    logs = exponent * np.log(counts[seen].astype(np.float64))
    weights = np.zeros(len(counts))
    weights[seen] = np.exp(logs - logs.max())
    return weights


def context_probabilities(
    vector: NDArray[Any],
    output: NDArray[Any],
    *,
    noise: NDArray[np.float64] | None = None,
    tree: NDArray[np.int32] | None = None,
) -> NDArray[np.float64]:
    """Return P(word | ``vector``) for every word: the softmax of its scores against ``output``.

    Negative sampling learns the ratio of that probability to the ``noise`` distribution, which
    is therefore multiplied back in. With a Huffman ``tree`` (see ``huffman_tree``), ``output``
    holds the inner nodes, and a word's probability is the product along its path.
    """
    scores = (output @ vector).astype(np.float64)
    if tree is not None:
        logs, links = np.zeros(len(output)), tree[: len(output)].astype(np.int64)
        while (climbing := np.flatnonzero(links >= 0)).size:
            nodes, branches = np.divmod(links[climbing], 2)
            logs[climbing] -= np.logaddexp(0, (1 - 2 * branches) * scores[nodes])
            links[climbing] = tree[len(output) + nodes]
        scores = logs
    elif noise is not None:
        with np.errstate(divide="ignore"):
            scores += np.log(noise)
    weights = np.exp(scores - scores.max())
    return np.asarray(weights / weights.sum())
