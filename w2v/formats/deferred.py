"""A matrix whose rows are worked out only when they are asked for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from w2v._arrays import Floats, read_only
from w2v._machine import require_memory
from w2v.formats.ngrams import in_blocks


class Deferred:
    """Stands in for the matrix of a mapped fastText file, whose vectors are not stored as such.

    A row, or a list or run of rows, is made on the spot. ``numpy.asarray`` makes them all, once.
    ``finish(rows, start)`` turns a copy of the ``stored`` rows from ``start`` on into vectors.
    """

    def __init__(self, stored: Floats, finish: Callable[[Floats, int], None]) -> None:
        self._stored, self._finish, self.shape = stored, finish, stored.shape
        self._whole: Floats | None = None

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, at: Any) -> Any:
        if self._whole is not None:
            return self._whole[at]
        if isinstance(at, int | np.integer):
            return self[at : at + 1][0]
        if isinstance(at, slice) and at.step is None:
            rows = np.array(self._stored[at], np.float32)
            self._finish(rows, at.indices(len(self))[0])
            return read_only(rows)
        if isinstance(at, list) and at:
            return np.array([self[row] for row in at])
        return np.asarray(self)[at]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        if self._whole is None:
            require_memory(self._stored.nbytes, "the words' vectors", "use limit= (--limit)")
            whole = np.empty(self.shape, np.float32)
            in_blocks(lambda at: whole.__setitem__(at, self[at]), len(self))
            self._whole = read_only(whole)
        return self._whole.astype(dtype or np.float32, copy=bool(copy))

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.asarray(self),)
