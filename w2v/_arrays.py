"""Names for the kinds of array, and two things that every layer does with them."""

from collections.abc import Iterator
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
