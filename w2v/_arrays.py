"""Names for the kinds of array, and what every layer does with arrays and other series."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]

BLOCK_BYTES = 1 << 20  # small enough that Ctrl-C is prompt, even while a block is compressed


def row_blocks(array: NDArray[Any]) -> Iterator[slice]:
    """Cut an array into runs of rows, so that no step copies all of it or holds up Ctrl-C."""
    step = max(1, BLOCK_BYTES // max(1, array[:1].nbytes))
    return (slice(row, row + step) for row in range(0, len(array), step))


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def as_pairs(high: NDArray[Any], low: Int32s) -> Int64s:
    """Join two columns into one number each. Sorting those is far faster than ``lexsort``."""
    pairs = high.astype(np.int64)
    pairs <<= 32
    pairs |= low
    return pairs


def peek(items: Iterable[Any]) -> tuple[list[Any], Iterable[Any]]:
    """Return a list of the first item, if there is one, and all the items. An array stays one."""
    rest = iter(items)
    first = list(islice(rest, 1))
    return first, items if isinstance(items, np.ndarray) else chain(first, rest)
