"""Exact search by cosine over the rows of a matrix, a tile at a time and with no copy of it."""

from collections.abc import Iterator, Sequence

import numpy as np

from w2v._arrays import Doubles, Floats, Int64s
from w2v._machine import parallel_map, usable_cores
from w2v.vectors import _search

Candidates = range | Int64s
"""The rows that may be answers: the first so many, or those listed, in rising order."""

TILE = 1 << 21  # numbers held at once: BLAS runs at full speed and they stay in the cache
QUERIES = 1 << 10  # queries that share a pass over the matrix
NOT_FINITE = "holds NaN, infinity or numbers too large for float32"

_FEW_QUERIES = 3  # a product for each of so few is quicker than one matrix product for all
_THREADED_TILES = 8  # fewer are measured before threads could start
_SAMPLE_ROWS = 16
_SAFE_SQUARES = 1e-30, 1e30  # squared lengths that float32 holds with all its precision
_LARGEST_SQUARE = 1e76  # the products of a longer vector would overflow float32
_SHORTEST = 1e-38  # stands in for a length of zero, and its inverse still fits float32


class Search:
    """A read-only matrix and the lengths of its rows. ``keys`` only name rows in errors."""

    def __init__(self, matrix: Floats, keys: Sequence[object]) -> None:
        self.matrix = matrix
        self.keys = keys
        self._sample = matrix[:: len(matrix) // _SAMPLE_ROWS + 1, 0]
        self._measured: tuple[bytes, Floats] | None = None

    @property
    def scale(self) -> Floats:
        """One over the length of each row.

        faiss.normalize_L2 rescales every row even of a read-only array, so the rows are measured
        again if a sample of them has changed. A write to only a few rows goes unseen: to see it,
        every query would have to measure the whole matrix.
        """
        sample = self._sample.tobytes()
        if self._measured is None or self._measured[0] != sample:
            self._measured = sample, self._measure()
        return self._measured[1]

    def _measure(self) -> Floats:
        size, dim = self.matrix.shape
        scale = np.empty(size, np.float32)
        step = max(1, TILE // dim)

        def measure(start: int) -> None:
            block = self.matrix[start : start + step]
            with np.errstate(all="ignore"):
                squares = (block[:, None, :] @ block[:, :, None]).ravel().astype(np.float64)
                extreme = ~((squares > _SAFE_SQUARES[0]) & (squares < _SAFE_SQUARES[1]))
                squares[extreme] = np.square(block[extreme], dtype=np.float64).sum(axis=1)
            if not (usable := squares < _LARGEST_SQUARE).all():
                key = self.keys[start + int(usable.argmin())]
                raise ValueError(f"the vector of {key!r} {NOT_FINITE}")
            scale[start : start + step] = 1 / np.maximum(np.sqrt(squares), _SHORTEST)

        starts = range(0, size, step)
        threads = usable_cores() if len(starts) > _THREADED_TILES else 1
        for _ in parallel_map(measure, starts, threads):
            pass
        return scale

    def check(self) -> None:
        """Raise ValueError, naming the word, if any vector is not finite."""
        _ = self.scale

    def nearest(self, queries: Floats, k: int, candidates: Candidates) -> tuple[Int64s, Doubles]:
        """Find the ``k`` nearest rows to each query, and their cosines, best first.

        The winners' cosines are computed again in float64, so that they do not depend on the
        BLAS or on the other queries.
        """
        scores, rows = _heaps(len(queries), k, candidates)
        cosines = np.empty(rows.shape)
        if rows.size:
            for first, dots, scale in self._tiles(queries, candidates):
                _search.keep_nearest(dots, scale, first, scores, rows)
            rows = rows if isinstance(candidates, range) else candidates[rows]
            _search.cosines(queries, self.matrix, rows, cosines)
        return _best_first(rows, cosines)

    def analogies(
        self, questions: Int64s, k: int, candidates: Candidates, multiply: bool
    ) -> tuple[Int64s, Doubles]:
        """Find the ``k`` best answers to each question, the rows ``(a, b, c)``, best first.

        Both scores are functions of the candidate's cosines to a, b and c. Test sets ask
        thousands of questions about hundreds of words, so each word's cosines are computed once.
        """
        scores, rows = _heaps(len(questions), k, candidates)
        if rows.size:
            words, inverse = np.unique(questions.ravel(), return_inverse=True)
            positions = inverse.astype(np.int64).reshape(-1, 3)
            for first, dots, scale in self._tiles(self.matrix[words], candidates):
                dots *= scale
                _search.keep_analogies(dots, positions, multiply, first, scores, rows)
            rows = rows if isinstance(candidates, range) else candidates[rows]
        return _best_first(rows, scores.astype(np.float64))

    def _tiles(
        self, queries: Floats, candidates: Candidates
    ) -> Iterator[tuple[int, Floats, Floats]]:
        """Yield each tile's first candidate, dot products with the unit queries, and scale."""
        directions, size = _search.unit(queries), len(candidates)
        few = len(queries) <= _FEW_QUERIES
        if isinstance(candidates, range) and len(queries) == 1:
            step = TILE
        else:  # the rows are copied or read several times, so they too must fit in the cache
            step = max(1, TILE // max(len(queries), self.matrix.shape[1] * (1 if few else 4)))
        room = np.empty(len(queries) * min(step, size), np.float32)
        for first in range(0, size, step):
            span = slice(first, min(first + step, size))
            rows = span if isinstance(candidates, range) else candidates[span]
            block, scale = self.matrix[rows], self.scale[rows]
            dots = room[: len(queries) * len(block)].reshape(len(queries), -1)
            if few:
                np.matmul(block, directions[:, :, None], out=dots[:, :, None])
            else:
                np.matmul(directions, block.T, out=dots)
            yield first, dots, scale


def _heaps(n_queries: int, k: int, candidates: Candidates) -> tuple[Floats, Int64s]:
    shape = (n_queries, min(k, len(candidates)))
    return np.full(shape, -np.inf, np.float32), np.zeros(shape, np.int64)


def _best_first(rows: Int64s, scores: Doubles) -> tuple[Int64s, Doubles]:
    order = np.arange(len(rows))[:, None], np.lexsort((rows, -scores))
    return rows[order], scores[order]
