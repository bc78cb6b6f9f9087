"""Copies of a matrix in a byte for each number, and when one is worth making and keeping."""

import mmap
import weakref
from typing import NamedTuple

import numpy as np

from w2v._arrays import Floats, Int32s, Int64s
from w2v._machine import require_memory
from w2v._simd.memory import aligned_zeros
from w2v.vectors._search import unit
from w2v.vectors.kernels import kernel
from w2v.vectors.threads import share_out, threads_for

Candidates = range | Int64s
"""The rows that may be answers: the first so many, or those listed, in rising order."""

ROWS_PER_ANSWER = 25  # with fewer, so many rows need an exact score that a sketch saves nothing
LARGE_BATCH = 64  # so many queries repay the making of a sketch at once
MAPPED_BYTES = 1 << 26  # the largest sketch kept of a mapped file, whose point is to save memory

_DIMENSIONS = range(16, 1 << 15)
_CENTRE_ROWS = 512
_PIECE = 1 << 21  # numbers that a thread sketches at a time


class Sketch(NamedTuple):
    """The first ``size`` candidates, as ``kernels/sketch.pxi`` describes."""

    panels: Int32s
    centre: Floats
    size: int


class Sketches:
    """The sketches of one matrix: that of its first rows, and one for each list of rows in use."""

    def __init__(self, matrix: Floats, bias: Floats | None) -> None:
        self._matrix, self._bias = matrix, bias
        # By the id of a living list of rows, or 0 for the first rows.
        self._kept: dict[int, Sketch] = {}
        self._searched: dict[int, object] = {}
        self._most = 0  # of the first rows that were searched

    def find(self, candidates: Candidates, n_queries: int, k: int) -> Sketch | None:
        """Give a sketch of the candidates, if it pays.

        Making one costs several plain queries, so it waits until they are searched a second time.
        """
        size, dim = len(candidates), self._matrix.shape[1]
        if not kernel.QUICK_BYTES or size < ROWS_PER_ANSWER * k or dim not in _DIMENSIONS:
            return None
        name = 0 if isinstance(candidates, range) else id(candidates)
        if (sketch := self._kept.get(name)) and sketch.size >= size:
            return sketch
        if name:
            again = name in self._searched
            self._watch(candidates)
        else:
            again = size <= self._most
            self._most = size = max(size, self._most)  # one sketch serves every smaller number
            candidates = range(size)
        shape = -(-size // kernel.PANEL_ROWS), kernel.panel_size(dim)
        n_bytes = 4 * shape[0] * shape[1]
        keep = n_bytes <= MAPPED_BYTES or not is_mapped(self._matrix)
        if n_queries < LARGE_BATCH and not (again and keep):
            return None
        try:
            require_memory(2 * n_bytes, "a sketch", "")  # leave as much again for the program
            panels = aligned_zeros(shape, np.int32)
        except MemoryError:
            return None
        sketch = self._fill(panels, candidates)
        if keep:
            self._kept[name] = sketch
        return sketch

    def _watch(self, rows: Candidates) -> None:
        """Forget these rows when they die, since others may then get their id."""
        name, owner = id(rows), weakref.ref(self)

        def forget(_: object) -> None:
            if sketches := owner():
                sketches._searched.pop(name, None)
                sketches._kept.pop(name, None)

        self._searched.setdefault(name, weakref.ref(rows, forget))

    def _fill(self, panels: Int32s, candidates: Candidates) -> Sketch:
        matrix, size = self._matrix, len(candidates)
        rows = np.arange(size) if isinstance(candidates, range) else candidates
        sample = unit(matrix[rows[:: size // _CENTRE_ROWS + 1]])
        centre = unit(sample.sum(axis=0, keepdims=True))[0]
        step, width = _PIECE // (matrix.shape[1] * kernel.PANEL_ROWS), kernel.PANEL_ROWS

        def fill(at: int) -> None:
            part = rows[at * width : (at + step) * width]
            kernel.fill_panels(matrix, self._bias, part, centre, panels[at : at + step])

        starts = range(0, len(panels), step)
        share_out(fill, starts, threads_for(len(starts)))
        return Sketch(panels, centre, size)


def is_mapped(array: object) -> bool:
    """Tell whether the array lies in a file that is mapped read-only."""
    while isinstance(array, np.ndarray):
        array = array.base
    if isinstance(array, memoryview):
        return array.readonly and isinstance(array.obj, mmap.mmap)
    return isinstance(array, mmap.mmap) and memoryview(array).readonly
