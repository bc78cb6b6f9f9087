"""The probability that a trained model gives each word of occurring near another."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Doubles, Floats, Int32s
from w2v.data.frequencies import noise_weights
from w2v.formats import Record
from w2v.settings import output_weight

FITTED_WORDS = 4096  # show how the words' rows of W_out follow from their vectors


def context_probabilities(
    vector: NDArray[Any],
    output: NDArray[Any],
    *,
    noise: Doubles | None = None,
    negatives: int = 0,
    tree: Int32s | None = None,
) -> Doubles:
    """Return P(word | ``vector``) for every word: the softmax of its scores against ``output``.

    Negative sampling learns the ratio of that probability to the ``noise`` distribution, which
    is therefore multiplied back in; ``negatives`` is the number drawn for each sample. With a
    Huffman ``tree`` (see ``huffman_tree``), ``output`` holds the inner nodes, and a word's
    probability is the product along its path.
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
            scores += np.log(noise / noise.sum())
            # A negative that is the target is skipped, so what training finds are the odds:
            # P / (1 - P) = negatives * noise * exp(score).
            scores -= np.logaddexp(0, scores + np.log(negatives))
    weights = np.exp(scores - scores.max())
    return np.asarray(weights / weights.sum())


def likely_outputs(vectors: Floats, matrix: Floats, output: Floats) -> Floats:
    """Estimate the rows of W_out that composed ``vectors`` hold, by least squares on seen words."""
    step = len(matrix) // FITTED_WORDS + 1
    seen, theirs = matrix[::step].astype(np.float64), output[::step]
    products = seen.T @ seen
    products += (1e-4 * products.trace() / len(products) + 1e-30) * np.eye(len(products))
    return np.asarray(vectors @ np.linalg.solve(products, seen.T @ theirs), np.float32)


def stored_probabilities(record: Record, vector: Floats, row: int | None) -> Doubles:
    """Give ``context_probabilities`` for a word of what ``w2v.train`` made, or an unseen one."""
    config, output = record.metadata.get("config", {}), record.arrays.get("output")
    if config.get("mode") == "doc2vec":
        raise ValueError("a doc2vec model predicts words from documents, not from other words")
    if output is None or "objective" not in config:
        raise ValueError(
            "predict_context needs the output table of skip-gram or CBOW (GloVe fits counts). Only "
            "w2v.train and .w2v files keep it, and it is lost by training on from other vectors, "
            "or with another objective"
        )
    if row is not None and not vector.any():
        raise ValueError(f"{record.keys[row]!r} never stood beside a word, and so has no context")
    noise, tree = None, record.arrays.get("tree")
    if tree is not None:
        if len(tree) != 2 * len(output):
            raise ValueError(
                f"predict_context needs all {len(tree) // 2:,} words of the Huffman tree, "
                f"not {len(output):,}; load the model without limit"
            )
        check_tree(tree)
    elif config["objective"] == "negative-sampling":
        if record.counts is None:
            raise ValueError("predict_context needs the words' counts, and these are unknown")
        noise = noise_weights(record.counts, config["noise_exponent"])
    with np.errstate(invalid="ignore", over="ignore"):
        if weight := output_weight(config["table"]):  # only the part from W_in predicts
            own = likely_outputs(vector, record.matrix, output) if row is None else output[row]
            vector = vector - weight * own
        probabilities = context_probabilities(
            vector, output, noise=noise, negatives=config.get("negative_num", 0), tree=tree
        )
    if np.isnan(probabilities).any():
        raise ValueError("the model is damaged: its tables hold NaN or infinity")
    return probabilities


def check_tree(tree: Int32s) -> None:
    """Refuse stored links on which a climb would leave the tree, or never reach its root.

    Parents come after their children. Only the root and the unused entry after it have none.
    """
    links, parents = tree[:-2], len(tree) // 2 + tree[:-2] // 2
    is_sound = (links >= 0) & (parents > np.arange(len(links))) & (parents < len(tree) - 1)
    if not (is_sound.all() and (tree[-2:] == -1).all()):
        raise ValueError("the model is damaged: its Huffman tree is no tree")
