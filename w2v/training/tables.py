"""The two float32 tables, laid out for the kernels."""

import math

import numpy as np

from w2v._arrays import Floats, Int64s, row_blocks
from w2v._checks import INT32_MAX, whole_number
from w2v._machine import parallel_map, require_memory
from w2v._simd.memory import CACHE_LINE, aligned_zeros
from w2v.data.frequencies import widening
from w2v.training.kernels import _sampler, kernel

CHECKED_AT_ONCE = 1 << 25  # bytes; fewer are read before a thread could start
BLOCKS_PER_THREAD = 8  # likewise, fewer are filled


class Tables:
    """``rows`` holds ``input`` (W_in) and then ``output`` (W_out), each row padded with zeros.

    ``sizes`` are their numbers of rows. W_in starts uniform in ±1/dim and W_out at zero.
    """

    def __init__(self, sizes: tuple[int, int], dim: int, seed: int, threads: int) -> None:
        self._allocate(sizes, dim)

        def fill(rows: slice) -> None:
            _sampler.fill_uniform(self.input[rows], rows.start, seed % 2**32, 1 / dim)

        blocks = list(row_blocks(self.input))
        list(parallel_map(fill, blocks, min(threads, 1 + len(blocks) // BLOCKS_PER_THREAD)))

    def _allocate(self, sizes: tuple[int, int], dim: int) -> None:
        per_line = CACHE_LINE // 4
        stride = math.ceil(dim / per_line) * per_line
        require_memory(
            sum(sizes) * stride * 4,
            f"{sizes[0]:,} words of dimension {dim:,}",
            "raise min_count, set max_vocab_size or lower embed_dim",
        )
        whole_number("vocab_size", max(sizes), 1, INT32_MAX // 2)
        self.rows: Floats = aligned_zeros((sum(sizes), stride), np.float32)
        self.input, self.output = self.rows[: sizes[0], :dim], self.rows[sizes[0] :, :dim]
        self.dim = dim

    def __getstate__(self) -> tuple[Floats, Floats]:
        return self.input, self.output

    def __setstate__(self, tables: tuple[Floats, Floats]) -> None:
        """A plain copy would be neither aligned nor the base of its two views."""
        self._allocate((len(tables[0]), len(tables[1])), tables[0].shape[1])
        self.input[:], self.output[:] = tables

    def widen(self, counts: Int64s) -> None:
        factors = widening(counts, self.dim)
        words = self.rows[: len(counts)]
        for rows in row_blocks(words):
            words[rows] *= factors[rows, None]

    def is_finite(self, threads: int = 1) -> bool:
        blocks = np.array_split(self.rows, max(1, self.rows.nbytes // CHECKED_AT_ONCE))
        sums = parallel_map(kernel.sum_of_squares, blocks, min(threads, len(blocks)))
        return all(map(math.isfinite, sums))

    def unpadded(self, *, keep: bool) -> tuple[Floats, Floats]:
        """Return W_in and W_out as plain matrices: copies if ``keep``, else in ``rows``' place."""
        size = len(self.rows) * self.dim
        flat = np.empty(size, np.float32) if keep else self.rows.reshape(-1)[:size]
        packed = flat.reshape(-1, self.dim)
        for rows in row_blocks(packed):
            packed[rows] = self.rows[rows, : self.dim]
        return packed[: len(self.input)], packed[len(self.input) :]
