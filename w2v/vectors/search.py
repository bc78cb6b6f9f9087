"""Exact search over the rows of a matrix. ``kernels/best.pxi`` says what keeps it exact."""

import weakref
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np

from w2v._arrays import Doubles, Floats, Int64s, row_blocks
from w2v.vectors._search import unit
from w2v.vectors.kernels import kernel
from w2v.vectors.sketch import Candidates as Candidates
from w2v.vectors.sketch import Sketch, Sketches, is_mapped
from w2v.vectors.threads import share_out, threads_for

Derived = TypeVar("Derived")

TILE = 1 << 21  # numbers held at once: BLAS runs at full speed and they stay in the cache
QUERIES = 1 << 10  # queries that share a pass of BLAS over the matrix
THREAD_WORK = 1 << 24  # products of bytes that are worth another thread
NOT_FINITE = "holds NaN, infinity or numbers too large for float32"

_FEW_QUERIES = 3  # a product for each of so few is quicker than one matrix product for all
_SKETCH_QUERIES = 128  # that share a pass over a sketch
_SCAN_BYTES = 1 << 21  # that are worth another thread
_WIDEST = 16  # floats in a SIMD register, which a scan needs a row to fill
_TASK_WORK = 1 << 35  # a fraction of a second, so that Ctrl-C is prompt


class Excluded(NamedTuple):
    """The rows that may not be answers, as runs that are each in rising order.

    ``rows[:starts[0]]`` are for all queries, and ``rows[starts[q]:starts[q + 1]]`` for query q.
    """

    rows: Int64s
    starts: Int64s

    @classmethod
    def of(cls, each: Sequence[Collection[int]], common: Collection[int] = ()) -> "Excluded":
        rows = sorted(common)
        starts = [len(rows)]
        for own in each:
            rows += sorted(own)
            starts.append(len(rows))
        return cls(np.array(rows, np.int64), np.array(starts, np.int64))


class _Measures(NamedTuple):
    """All that is derived from a matrix."""

    scale: Floats
    longest: float
    sketches: Sketches


class Search:
    """A read-only matrix, and what speeds up its search. ``keys`` only name rows in errors.

    A row's score is its cosine to the query or, given a ``bias``, ``query . row + bias[row]``.
    A row whose bias is minus infinity is never an answer. Other scores must fit in float32.

    NumPy's read-only flag binds neither PyTorch nor faiss. So nothing that is derived from the
    matrix is kept while it is ``shared`` with the caller, or while an array from ``lend`` lives.
    """

    def __init__(
        self,
        matrix: Floats,
        keys: Sequence[object],
        bias: Floats | None = None,
        shared: bool = False,
    ) -> None:
        self.stored = matrix  # it may be a Deferred, which gives a few rows without making all
        self.keys = keys
        self.bias = bias
        self._kept: dict[str, Any] = {"version": None}  # none is needed before the first loan
        # Each loan by its id. That of a shared matrix never ends.
        self._loans: dict[int, object] = {0: None} if shared and not is_mapped(matrix) else {}
        self._was_lent = bool(self._loans)  # at any time since the last search

    @cached_property
    def matrix(self) -> Floats:
        return np.asarray(self.stored)

    def lend(self) -> Floats:
        """Give the matrix as an array that may leave the package."""
        if is_mapped(self.matrix):  # the system itself forbids writing
            return self.matrix
        # Views of this array keep it alive, and NumPy refuses to make any of them writable.
        loan: Floats = np.asarray(self.matrix.data)
        loans, name = self._loans, id(loan)
        loans[name] = weakref.ref(loan, lambda _: loans.pop(name))
        self._kept, self._was_lent = {}, True
        return loan

    def _until_lent(self, name: str, make: Callable[[], Derived]) -> Derived:
        kept = self._kept  # if another thread takes a loan meanwhile, it drops this dict
        if self._loans:
            return make()
        if name not in kept:
            kept[name] = make()
        return kept[name]  # type: ignore[no-any-return]

    def version(self) -> int | None:
        """Give a number that changes with the matrix. During a loan, this reads all of it."""
        return self._until_lent("version", self._checksum)

    def _checksum(self) -> int:
        from zlib_ng.zlib_ng import crc32

        return hash(tuple(crc32(self.matrix[rows]) for rows in row_blocks(self.matrix)))

    def _measures(self) -> _Measures:
        return self._until_lent("measures", self._measure)

    def _measure(self) -> _Measures:
        scale = self._scale()
        longest = 1 if self.bias is None else 1 / scale.min(where=scale > 0, initial=1e38)
        return _Measures(scale, float(longest), Sketches(self.matrix, self.bias))

    def _scale(self) -> Floats:
        size, dim = self.matrix.shape
        scale = np.empty(size, np.float32)
        step = max(1, TILE // dim)

        def measure(start: int) -> None:
            span = slice(start, start + step)
            if (row := kernel.measure(self.matrix[span], scale[span])) >= 0:
                self._refuse(start + row)

        starts = range(0, size, step)
        share_out(measure, starts, threads_for(len(starts) // 2))
        return scale

    def _refuse(self, row: int) -> NoReturn:
        raise ValueError(f"the vector of {self.keys[row]!r} {NOT_FINITE}")

    def check(self) -> None:
        """Raise ValueError, naming the word, if any vector is not finite."""
        self._measures()

    def cosines(self, queries: Floats) -> Floats:
        """Give each query's cosine to every row. This relies on nothing that was measured."""
        matrix, directions, size = self.matrix, unit(queries), len(self.matrix)
        scores = np.empty((len(queries), size), np.float32)
        threads = threads_for(len(queries) * matrix.nbytes // _SCAN_BYTES)
        # Every span starts at a multiple of 64, so that no bit depends on the number of threads.
        span = (min(size // threads, _TASK_WORK // (64 * queries.size + 1)) | 63) + 1

        def score(start: int) -> None:
            kernel.cosines(matrix, directions, scores, start, min(start + span, size))

        share_out(score, range(0, size, span), threads)
        return scores

    def nearest(
        self, queries: Floats, k: int, candidates: Candidates, excluded: Excluded | None = None
    ) -> tuple[Int64s, Doubles]:
        """Find the ``k`` best rows for each query, and their scores in float64, best first.

        Where too few are left, the last rows are -1.
        """
        n, k = len(queries), min(k, len(candidates))
        if not n * k:
            return np.empty((n, k), np.int64), np.empty((n, k))
        listed = None if isinstance(candidates, range) else candidates
        banned, starts = excluded or Excluded.of([()] * n)
        was_lent, self._was_lent = self._was_lent, bool(self._loans)
        if was_lent and n <= _FEW_QUERIES and self.bias is None and queries.shape[1] >= _WIDEST:
            job = kernel.Job(self.matrix, None, 1, listed, queries, banned, starts, k)
            self._scan(job, len(candidates))
            return job.rows, job.scores
        scale, longest, sketches = self._measures()
        job = kernel.Job(self.matrix, self.bias, longest, listed, queries, banned, starts, k)
        if sketch := sketches.find(candidates, n, k):
            left = _by_sketch(job, sketch, len(candidates))
        else:
            left = list(range(n))
        terms = scale if self.bias is None else self.bias
        for start in range(0, len(left), QUERIES):
            best = kernel.Best(job, left[start : start + QUERIES])
            for first, tile, dots in self._tiles(best.directions(), candidates):
                best.offer_products(dots, terms[tile], first)
            best.report()
        return job.rows, job.scores

    def _scan(self, job: kernel.Job, size: int) -> None:
        """Measure and score the first ``size`` candidates as they are now, in a single pass."""
        threads = threads_for(4 * size * self.matrix.shape[1] // _SCAN_BYTES)
        span = -(-size // threads)

        def scan(start: int) -> None:
            best = kernel.Best(job, range(len(job.rows)))
            if (row := best.offer_rows(best.directions(), start, min(start + span, size))) >= 0:
                self._refuse(row)
            best.report()

        share_out(scan, range(0, size, span), threads)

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
        shape = len(questions), min(k, len(candidates))
        scores, rows = np.full(shape, -np.inf), np.zeros(shape, np.int64)
        if rows.size:
            words, inverse = np.unique(questions.ravel(), return_inverse=True)
            positions = inverse.astype(np.int64).reshape(-1, 3)
            scale = self._measures().scale
            asked = (self.matrix if among is None else among)[words]
            for first, tile, dots in self._tiles(unit(asked), candidates):
                dots *= scale[tile]
                kernel.keep_analogies(dots, positions, multiply, first, scores, rows)
            kernel.sort_heaps(scores, rows)
        return rows if isinstance(candidates, range) else candidates[rows], scores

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


def _by_sketch(job: kernel.Job, sketch: Sketch, size: int) -> list[int]:
    """Search the first ``size`` candidates, and list the queries that the sketch cannot narrow."""
    n, k = job.rows.shape
    work = len(sketch.centre) * (size + 400 * k)  # an answer takes several exact scores
    threads = threads_for(n * work // THREAD_WORK)
    # Threads share out the queries. If those are too few, they share out the rows as well.
    n_blocks = -(-n // min(max(_TASK_WORK // work, 8), _SKETCH_QUERIES))
    step, n_spans = -(-n // n_blocks), -(-threads // n_blocks)
    span = -(-size // (n_spans * kernel.PANEL_ROWS)) * kernel.PANEL_ROWS
    patience = span // 16 + 20 * k  # exact scores, beyond which BLAS would be quicker

    def search(task: tuple[int, int]) -> list[int]:
        first, start = task
        best = kernel.Best(job, range(first, min(first + step, n)))
        stop = min(start + span, size)
        left = kernel.offer_panels(best, sketch.panels, sketch.centre, start, stop, patience)
        best.report()
        return left

    tasks = list(product(range(0, n, step), range(0, size, span)))
    left = sorted(set().union(*share_out(search, tasks, threads)))
    if left:
        job.rows[left], job.scores[left] = -1, -np.inf
    return left
