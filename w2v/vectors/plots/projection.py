"""From many dimensions to two. Both projections see only the vectors' directions."""

import numpy as np

from w2v._arrays import Doubles, Floats, Int64s
from w2v._simd.memory import aligned_zeros
from w2v.vectors._search import unit
from w2v.vectors.kernels import kernel
from w2v.vectors.search import Excluded, Search
from w2v.vectors.threads import share_out, threads_for

STEPS = 500
EARLY_STEPS = 125  # with exaggerated attraction, so that clusters gather before they spread
GRAVITY = 0.04  # a pull to the middle, doubled upright, for a compact map that is wider than tall
FEW_POINTS, LOOSE_ATTRACTION = 300, 0.75  # so few would bunch too tightly for their labels
SHARE_POINTS = 1000  # for each share of the pairs that a thread takes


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
    rows = range(len(vectors))
    selves = Excluded.of([(row,) for row in rows])
    return Search(vectors, rows).nearest(vectors, min(k, len(rows) - 1), rows, selves)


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
    y = start / start.std() * 1e-2
    velocity, attraction = np.zeros((2, n, 2))
    repulsion = _Repulsion(n)
    relaxed = LOOSE_ATTRACTION if n < FEW_POINTS else 1
    for step in range(STEPS):
        exaggeration, momentum = (4, 0.5) if step < EARLY_STEPS else (relaxed, 0.9)
        kernel.attract(y, others, affinities, attraction)
        gradient = exaggeration * attraction - repulsion.at(y) + GRAVITY / n**2 * y * (1, 2)
        velocity = momentum * velocity - n / max(exaggeration, 1) * gradient
        y += velocity
    return np.asarray(y)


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


class _Repulsion:
    """The exact sum over every pair, in shares that do not depend on the number of threads."""

    def __init__(self, n: int) -> None:
        self.n_shares, width = min(n // SHARE_POINTS + 1, 8), (n + 15) // 16 * 16
        self.points = aligned_zeros((2, width), np.float32)
        self.points[0, n:] = 1e8  # the padding lies too far away to push
        self.pushes = aligned_zeros((self.n_shares, 2, width), np.float32)

    def at(self, y: Doubles) -> Doubles:
        n, n_shares = len(y), self.n_shares
        self.points[:, :n], self.pushes[:] = y.T, 0

        def repel(share: int) -> float:
            return kernel.repel(self.points, n, share, n_shares, self.pushes[share])

        total = sum(share_out(repel, range(n_shares), threads_for(n_shares)))
        return np.asarray(self.pushes.sum(axis=0, dtype=np.float64)[:, :n].T / total)
