"""The one form in which every kind of input reaches training."""

import mmap
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from w2v._arrays import Doubles, Int32s, Int64s, row_blocks

SENTENCE_END = -1
HELD_BYTES = 1 << 30  # a smaller file of ids stays mapped, which saves page faults
_BLOCKS_HELD = 64
_SMALL_WINDOW = 32  # not worth a pass over the corpus to shorten


class NothingToTrain(ValueError):
    """No word of the corpus had a context."""


@dataclass(frozen=True)
class Corpus:
    """Text as row numbers.

    ``ids`` is flat, and may be a memory-mapped temporary file. Each sentence has at least one
    word and is followed by ``SENTENCE_END``. ``counts[i]`` is how often id ``i`` occurs, and
    ``words[i]`` is its key. ``noise`` weighs the ids as noise words, if the counts should not.
    """

    ids: Int32s
    counts: Int64s
    words: Sequence[str | int]
    noise: Doubles | None = None

    @property
    def n_tokens(self) -> int:
        """The length of the text, in which a word counts each time that it occurs."""
        return int(self.counts.sum())

    @classmethod
    def from_ids(
        cls, sentences: Iterable[int] | Iterable[Iterable[int]], vocab_size: int
    ) -> "Corpus":
        """Take row numbers as they are. A flat list is one sentence; empty ones are skipped."""
        rows: Any = sentences if isinstance(sentences, np.ndarray) else list(sentences)
        if len(rows) == 0:
            raise ValueError("there are no sentences to train on")
        if not isinstance(rows[0], Iterable):
            rows = [rows]
        if all(isinstance(row, np.ndarray) and row.ndim == 1 for row in rows):
            flat = np.concatenate([as_ids(row, vocab_size) for row in rows])
        else:
            rows = [row if isinstance(row, list) else list(row) for row in rows]
            flat = as_ids(chain.from_iterable(rows), vocab_size)
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        ids = np.insert(flat, np.cumsum(lengths[lengths > 0]), SENTENCE_END)
        counts = np.bincount(flat, minlength=vocab_size).astype(np.int64, copy=False)
        return cls(ids, counts, range(vocab_size))

    def blocks(self) -> Iterator[slice]:
        """Cut ``ids`` into runs, for a pass that keeps little of them in memory."""
        for number, rows in enumerate(row_blocks(self.ids), 1):
            yield rows
            if number % _BLOCKS_HELD == 0:
                self.release()

    def release(self) -> None:
        """Let go of the pages of a large mapped file. The system keeps them cached while it can.

        Otherwise all of the file would count as this process's memory, to users and to schedulers.
        """
        mapping = getattr(self.ids.base, "base", None)
        if isinstance(mapping, mmap.mmap) and len(mapping) > HELD_BYTES and os.name == "posix":
            mapping.madvise(mmap.MADV_DONTNEED)

    def count_alone(self) -> Int64s:
        """Count how often each word makes up a whole sentence."""
        alone = np.zeros_like(self.counts)
        if len(self.ids) > 1 and self.ids[0] != SENTENCE_END == self.ids[1]:  # no end before it
            alone[self.ids[0]] = 1
        for rows in self.blocks():
            ids = self.ids[rows.start : rows.stop + 2]
            ends = ids == SENTENCE_END
            words = ids[1:-1][ends[:-2] & ends[2:]]
            np.add.at(alone, words[words != SENTENCE_END], 1)
        return alone

    def reach(self, window: int) -> int:
        """Bound how far ``window`` reaches. A huge one is how users ask for whole sentences."""
        if window <= _SMALL_WINDOW:
            return window
        longest, last_end = 1, -1
        for block in self.blocks():
            ends = block.start + np.flatnonzero(self.ids[block] == SENTENCE_END)
            longest = max(longest, int(np.diff(ends, prepend=last_end).max(initial=0)))
            last_end = int(ends.max(initial=last_end))
        return min(window, longest)


def as_ids(values: Iterable[Any], vocab_size: int) -> Int32s:
    """Check that ``values`` are integers in ``range(vocab_size)``."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu" and values.ndim == 1:
        ids = values
    else:
        values = list(values)
        for kind in dict.fromkeys(map(type, values)):
            if kind is bool or not issubclass(kind, int | np.integer):
                raise TypeError(f"ids must be integers, not {kind.__name__}")
        try:
            ids = np.array(values, np.int64)
        except OverflowError:
            ids = np.array(values, object)
    outside = (ids < 0) | (ids >= vocab_size)
    if outside.any():
        raise IndexError(
            f"id {ids[outside.argmax()]} is out of range for a vocabulary of {vocab_size} words"
        )
    return ids.astype(np.int32)
