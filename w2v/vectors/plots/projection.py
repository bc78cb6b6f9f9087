"""From many dimensions to two. Both projections see only the vectors' directions."""

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Doubles, Floats, Int64s
from w2v.vectors._search import unit
from w2v.vectors.search import QUERIES, Search

STEPS = 500
EARLY_STEPS = 125  # with exaggerated attraction, so that clusters gather before they spread
GRAVITY = 0.04  # a pull to the middle, doubled upright, for a compact map that is wider than tall
FEW_POINTS, LOOSE_ATTRACTION = 300, 0.75  # so few would bunch too tightly for their labels
BLOCK = 1 << 16  # pairs at a time, which stay in the cache


def pca(vectors: Floats) -> Doubles:
    """Project onto the two directions of most variance. Parallel offsets stay parallel."""
    centred = unit(vectors).astype(np.float64)
    centred -= centred.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
    points = np.zeros((len(vectors), 2))
    points[:, : len(axes)] = centred @ axes.T
    farthest = points[np.abs(points).argmax(axis=0), (0, 1)]
    return np.where(farthest < 0, -points, points)  # an axis's sign depends on the LAPACK


def nearest_others(vectors: Floats, k: int) -> tuple[Int64s, Doubles]:
    """Give each row's ``k`` nearest other rows, and their cosines."""
    n, search = len(vectors), Search(vectors, range(len(vectors)))
    batches = (vectors[at : at + QUERIES] for at in range(0, n, QUERIES))
    parts = [search.nearest(batch, k + 1, range(n)) for batch in batches]
    rows, cosines = map(np.concatenate, zip(*parts, strict=True))
    # A row is its own nearest, unless it is zero or has twins.
    others = np.argsort(rows == np.arange(n)[:, None], axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(rows, others, 1), np.take_along_axis(cosines, others, 1)


def tsne(vectors: Floats) -> Doubles:
    """Lay the points out so that neighbours stay neighbours (van der Maaten and Hinton, 2008).

    With w = 1 / (1 + distance^2) on the map, the gradient for point i is the sum over j of
    (p_ij w_ij - w_ij^2 / sum(w)) (y_i - y_j). The start is the PCA, so no seed is needed.
    """
    n, start = len(vectors), pca(vectors)
    if n < 4 or start.std() < 1e-9:
        return start
    perplexity = min(20, max(n / 6, 1.5), n**0.5 * 1.5)
    others, cosines = nearest_others(vectors, int(3 * perplexity))
    affinities = _affinities(cosines, perplexity) / (2 * n)
    y = (start / start.std() * 1e-2) @ (1, 1j)  # a point is x + iy, so one lookup fetches both
    velocity = np.zeros(n, complex)
    relaxed = LOOSE_ATTRACTION if n < FEW_POINTS else 1
    for step in range(STEPS):
        exaggeration, momentum = (4, 0.5) if step < EARLY_STEPS else (relaxed, 0.9)
        offsets = y[:, None] - y[others]
        pulls = offsets * (affinities / (1 + offsets.real**2 + offsets.imag**2))
        attraction = pulls.sum(axis=1)
        for part, pull in ((1, pulls.real), (1j, pulls.imag)):  # each pair pulls both its ends
            attraction -= part * np.bincount(others.ravel(), pull.ravel(), n)
        gradient = exaggeration * attraction - _repulsion(y) @ (1, 1j)
        gradient += GRAVITY / n**2 * (y.real + 2j * y.imag)
        velocity = momentum * velocity - n / max(exaggeration, 1) * gradient
        y += velocity
    return np.column_stack([y.real, y.imag])


def _affinities(cosines: Doubles, perplexity: float) -> Doubles:
    """Give each row a softmax, at the sharpness that bisection finds for this perplexity."""
    distances = cosines[:, :1] - cosines
    log_sharpness = np.full((len(cosines), 1), 4.0)
    for halving in range(16):
        weights = np.exp(-distances * np.exp(log_sharpness))
        weights /= weights.sum(axis=1, keepdims=True)
        entropy = -(weights * np.log(weights + 1e-300)).sum(axis=1, keepdims=True)
        log_sharpness += np.sign(entropy - np.log(perplexity)) * 6 / 2**halving
    return np.asarray(weights)


def _repulsion(y: NDArray[np.complex128]) -> Doubles:
    """Sum over every pair, as matrix products: 1 + |a - b|^2 = 1 + |a|^2 - 2 a.b + |b|^2."""
    n, squares = len(y), np.abs(y) ** 2
    left = np.column_stack([y.real, y.imag, np.ones(n), squares]).astype(np.float32)
    right = np.array([-2 * y.real, -2 * y.imag, 1 + squares, np.ones(n)], np.float32)
    moments = np.empty((n, 4), np.float32)
    total, step = -n, max(1, BLOCK // n)  # a point and itself are no pair
    for at in range(0, n, step):
        w = left[at : at + step] @ right
        np.divide(1, w, out=w)
        total += (w @ right[3]).sum(dtype=np.float64)
        w *= w
        moments[at : at + step] = w @ left
    return (left[:, :2] * moments[:, 2:3] - moments[:, :2]).astype(np.float64) / total
