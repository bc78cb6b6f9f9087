"""Rotate one model onto another, so that a word's two vectors can be compared."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Doubles, Floats, row_blocks
from w2v._warnings import warn
from w2v.formats import Record
from w2v.vectors import _search
from w2v.vectors.vocabulary import Vocabulary


def best_rotation(ours: Vocabulary, matrix: Floats, theirs: Vocabulary, target: Floats) -> Doubles:
    """Find the orthogonal R that brings the shared words' directions A R closest to theirs, B.

    This is the orthogonal Procrustes problem: R = U V^T, where U S V^T is the SVD of A^T B.
    """
    dim = matrix.shape[1]
    if target.shape[1] != dim:
        raise ValueError(
            f"vectors of {dim} numbers cannot be rotated onto vectors of {target.shape[1]}"
        )
    rows = np.array([theirs.rows.get(word, -1) for word in ours.words], np.int64)
    if not (n_shared := np.count_nonzero(rows >= 0)):
        raise ValueError(
            f"the two models share no word: here {ours.examples()}, and there {theirs.examples()}"
        )
    if n_shared < min(dim, len(rows)):
        warn(
            f"the two models share only {n_shared} words, too few to fix a rotation in {dim} "
            "dimensions, so the places of the other words are partly arbitrary"
        )
    products = np.zeros((dim, dim))
    for block in row_blocks(matrix):
        shared = rows[block] >= 0
        a, b = _search.unit(matrix[block][shared]), _search.unit(target[rows[block][shared]])
        products += a.T @ b
    left, _, right = np.linalg.svd(products)
    return np.asarray(left @ right)


def rotated(record: Record, rotation: Doubles) -> Record:
    """Turn every table of vectors alike, so that their products, and so the model, stay the same.

    The copy of a checkpoint is no checkpoint, since its run could not go on from it.
    """
    single = rotation.astype(np.float32)

    def turn(arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        return {
            name: a @ single if a.dtype == np.float32 and a.shape[1:] == (len(single),) else a
            for name, a in arrays.items()
            if not name.startswith("state.")
        }

    return replace(
        record,
        matrix=np.asarray(record.matrix) @ single,
        arrays=turn(record.arrays),
        extras=turn(record.extras),
        metadata={name: value for name, value in record.metadata.items() if name != "checkpoint"},
    )
