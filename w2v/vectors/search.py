"""Exact search over the rows of a matrix, a tile at a time and with no copy of it."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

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


class Excluded(NamedTuple):
    """The rows that may not be answers, as runs that are each in rising order.

    ``rows[:starts[0]]`` are for all queries, and ``rows[starts[q]:starts[q + 1]]`` for query q.
    """

    rows: Int64s
    starts: Int64s

    @classmethod
    def of(cls, each: Sequence[Collection[int]], common: Collection[int] = ()) -> "Excluded":
        runs = [common, *each]
        rows = list(chain.from_iterable(map(sorted, runs)))
        return cls(np.array(rows, np.int64), np.array([*accumulate(map(len, runs))], np.int64))


class Search:
    """A read-only matrix and the lengths of its rows. ``keys`` only name rows in errors.

    A row's score is its cosine to the query or, given a ``bias``, ``query . row + bias[row]``.
    A row whose bias is minus infinity is never an answer.
    """

    def __init__(self, matrix: Floats, keys: Sequence[object], bias: Floats | None = None) -> None:
        self.stored = matrix  # it may be a Deferred, which gives a few rows without making all
        self.keys = keys
        self.bias = bias
        self._measured: tuple[bytes, Floats] | None = None

    @cached_property
    def matrix(self) -> Floats:
        return np.asarray(self.stored)

    @cached_property
    def _sample(self) -> Floats:
        return self.matrix[:: len(self.matrix) // _SAMPLE_ROWS + 1, 0]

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

    def nearest(
        self, queries: Floats, k: int, candidates: Candidates, excluded: Excluded | None = None
    ) -> tuple[Int64s, Doubles]:
        """Find the ``k`` best rows for each query, and their scores, best first.

        Where too few are left, the last rows are -1. The winners' scores are computed again in
        float64, so that they do not depend on the BLAS or on the other queries.
        """
        rough, rows = _heaps(len(queries), k, candidates)
        scores = np.empty(rows.shape)
        if not rows.size:
            return rows, scores
        banned, starts = excluded or Excluded.of([()] * len(queries))
        listed = None if isinstance(candidates, range) else candidates
        scale, bias = self.scale, self.bias
        for start in range(0, len(queries), QUERIES):
            at = slice(start, start + QUERIES)
            batch = _search.unit(queries[at]) if bias is None else queries[at]
            for first, tile, dots in self._tiles(batch, candidates):
                if bias is not None:
                    dots += bias[tile]
                factors = scale[tile] if bias is None else np.ones(dots.shape[1], np.float32)
                _search.keep_nearest(
                    dots, factors, first, listed, banned, starts, start, rough[at], rows[at]
                )
        _search.exact_scores(queries, self.matrix, bias, rows, scores)
        return _best_first(rows, scores)

    def analogies(
        self,
        questions: Int64s,
        k: int,
        candidates: Candidates,
        multiply: bool,
        among: Floats | None = None,
    ) -> tuple[Int64s, Doubles]:
        """Find the ``k`` best answers to each question, the rows ``(a, b, c)``, best first.

        Both scores are functions of the candidate's cosines to a, b and c. Test sets ask
        thousands of questions about hundreds of words, so each word's cosines are computed once.
        The questions are rows of ``among``, if that is given.
        """
        scores, rows = _heaps(len(questions), k, candidates)
        if rows.size:
            words, inverse = np.unique(questions.ravel(), return_inverse=True)
            positions = inverse.astype(np.int64).reshape(-1, 3)
            scale = self.scale
            asked = (self.matrix if among is None else among)[words]
            for first, tile, dots in self._tiles(_search.unit(asked), candidates):
                dots *= scale[tile]
                _search.keep_analogies(dots, positions, multiply, first, scores, rows)
            rows = rows if isinstance(candidates, range) else candidates[rows]
        return _best_first(rows, scores.astype(np.float64))

    def _tiles(
        self, queries: Floats, candidates: Candidates
    ) -> Iterator[tuple[int, slice | Int64s, Floats]]:
        """Yield each tile's first candidate, its rows, and their dot products with the queries."""
        size = len(candidates)
        few = len(queries) <= _FEW_QUERIES
        if isinstance(candidates, range) and len(queries) == 1:
            step = TILE
        else:  # the rows are copied or read several times, so they too must fit in the cache
            step = max(1, TILE // max(len(queries), self.matrix.shape[1] * (1 if few else 4)))
        room = np.empty(len(queries) * min(step, size), np.float32)
        for first in range(0, size, step):
            span = slice(first, min(first + step, size))
            rows = span if isinstance(candidates, range) else candidates[span]
            block = self.matrix[rows]
            dots = room[: len(queries) * len(block)].reshape(len(queries), -1)
            if few:
                np.matmul(block, queries[:, :, None], out=dots[:, :, None])
            else:
                np.matmul(queries, block.T, out=dots)
            yield first, rows, dots


def _heaps(n_queries: int, k: int, candidates: Candidates) -> tuple[Floats, Int64s]:
    shape = (n_queries, min(k, len(candidates)))
    return np.full(shape, -np.inf, np.float32), np.full(shape, -1, np.int64)


def _best_first(rows: Int64s, scores: Doubles) -> tuple[Int64s, Doubles]:
    order = np.arange(len(rows))[:, None], np.lexsort((rows, -scores))
    return rows[order], scores[order]
