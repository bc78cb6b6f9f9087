"""Memory for the kernels: aligned for SIMD and, where the system has them, on huge pages."""

import math
import mmap
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64
HUGE_PAGE = 2 << 20


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return zeros that share no cache line with anything else."""
    n_bytes = (shape if isinstance(shape, int) else math.prod(shape)) * np.dtype(dtype).itemsize
    if n_bytes >= HUGE_PAGE // 2 and hasattr(mmap, "MADV_HUGEPAGE"):
        # Random rows of a large table would otherwise each cost a TLB miss.
        alignment = HUGE_PAGE
        try:
            pages = mmap.mmap(-1, n_bytes + 2 * alignment, mmap.MAP_PRIVATE)
        except OSError as error:
            raise MemoryError(f"out of memory for a table of {n_bytes / 1e6:,.0f} MB") from error
        with suppress(OSError):  # a kernel built without huge pages
            pages.madvise(mmap.MADV_HUGEPAGE)
        block = np.frombuffer(pages, np.uint8)
    else:
        alignment = CACHE_LINE
        block = np.zeros(n_bytes + 2 * alignment, np.uint8)
    start = -block.ctypes.data % alignment
    return block[start : start + n_bytes].view(dtype).reshape(shape)
