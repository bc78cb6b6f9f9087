"""Growing a Huffman tree, laid out as ``huffman_tree`` in kernels/ describes."""

import numpy as np

from w2v._arrays import Int32s, Int64s
from w2v.training.kernels import _targets


def grafted(tree: Int32s, new_counts: Int64s) -> Int32s:
    """Hang the old tree and one of the new words under a new root. Old nodes keep their rows."""
    n_old, n_new = len(tree) // 2, len(new_counts)
    if not n_new:
        return tree.copy()
    root = n_old + n_new - 2
    old = np.where(tree < 0, 2 * root, tree)
    new = _targets.huffman_tree(new_counts)
    new = np.where(new < 0, 2 * root + 1, new + 2 * (n_old - 1))
    parts = old[:n_old], new[:n_new], old[n_old:-1], new[n_new:-1], np.array([-1, -1])
    return np.concatenate(parts).astype(np.int32)
