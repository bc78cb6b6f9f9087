"""The two float32 tables, laid out for the kernels."""

import math

import numpy as np
from numpy.typing import NDArray

from w2v._checks import INT32_MAX, whole_number
from w2v._machine import parallel_map, require_memory
from w2v.training.kernels import _sampler, kernel
from w2v.training.kernels.memory import CACHE_LINE, aligned_zeros

_BLOCK = 1 << 19  # table entries handled at a time


class Tables:
    """``rows`` holds ``input`` (W_in) and then ``output`` (W_out), each row padded with zeros.

    W_in starts uniform in ±1/dim and W_out at zero.
    """

    def __init__(self, vocab_size: int, dim: int, seed: int, threads: int) -> None:
        self._allocate(vocab_size, dim)

        def fill(rows: slice) -> None:
            _sampler.fill_uniform(self.input[rows], rows.start, seed % 2**32, 1 / dim)

        blocks = self.blocks(vocab_size)
        list(parallel_map(fill, blocks, min(threads, len(blocks))))

    def _allocate(self, vocab_size: int, dim: int) -> None:
        per_line = CACHE_LINE // 4
        stride = -(-dim // per_line) * per_line
        require_memory(
            2 * vocab_size * stride * 4,
            f"{vocab_size:,} words of dimension {dim:,}",
            "raise min_count, set max_vocab_size or lower embed_dim",
        )
        whole_number("vocab_size", vocab_size, 1, INT32_MAX // 2)
        self.rows: NDArray[np.float32] = aligned_zeros((2 * vocab_size, stride), np.float32)
        self.input, self.output = self.rows[:vocab_size, :dim], self.rows[vocab_size:, :dim]
        self.dim = dim

    def __getstate__(self) -> tuple[NDArray[np.float32], int]:
        return self.rows, self.dim

    def __setstate__(self, state: tuple[NDArray[np.float32], int]) -> None:
        """A plain copy would be neither aligned nor the base of its two views."""
        rows, dim = state
        self._allocate(len(rows) // 2, dim)
        self.rows[:] = rows

    def widen(self, counts: NDArray[np.int64]) -> None:
        """Scale up the untrained vectors of frequent words, to a length of at most 0.7.

        Tables near zero sit on a saddle, and leave it only slowly. A frequent word soon forgets
        where it began, but a rare one would keep a larger start as noise.
        """
        factors = np.clip(np.sqrt(counts / 5), 1, 1.2 * self.dim**0.5).astype(np.float32)
        for rows in self.blocks(len(counts)):
            self.rows[rows] *= factors[rows, None]

    def is_finite(self) -> bool:
        blocks = self.blocks(len(self.rows))
        return all(math.isfinite(kernel.sum_of_squares(self.rows[rows])) for rows in blocks)

    def unpadded(self, *, keep: bool) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Return W_in and W_out as plain matrices: copies if ``keep``, else in ``rows``' place."""
        size = len(self.rows) * self.dim
        flat = np.empty(size, np.float32) if keep else self.rows.reshape(-1)[:size]
        packed = flat.reshape(-1, self.dim)
        for rows in self.blocks(len(packed)):
            packed[rows] = self.rows[rows, : self.dim]
        return packed[: len(self.input)], packed[len(self.input) :]

    def blocks(self, n_rows: int) -> list[slice]:
        """Cut up the first ``n_rows`` rows: one call over a large table would hold up Ctrl-C."""
        size = max(1, _BLOCK // self.dim)
        return [slice(row, min(row + size, n_rows)) for row in range(0, n_rows, size)]
