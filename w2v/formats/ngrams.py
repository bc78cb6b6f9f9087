"""The rows of character n-grams, from which a vector is composed for any spelling."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Floats, Int32s, Int64s
from w2v._machine import parallel_map, usable_cores
from w2v.formats import _ngrams
from w2v.formats.record import Record
from w2v.settings import MAX_NGRAM

Hashes = NDArray[np.uint32]
Flags = NDArray[np.bool_]

BUCKETS = 2_000_000  # fastText's number, so that its files can hold what we train
BLOCK_WORDS = 1 << 11  # composed at a time


class Spellings(NamedTuple):
    """Word ``i`` is ``text[bounds[i] + 1 : bounds[i + 1]]``."""

    text: bytes
    bounds: Int64s

    @classmethod
    def of(cls, words: Iterable[bytes]) -> "Spellings":
        words = [b"", *words]
        ends = np.fromiter(map(len, words), np.int64, len(words)).cumsum() + np.arange(len(words))
        return cls(b"\0".join(words), ends)

    def part(self, start: int, stop: int) -> "Spellings":
        return Spellings(self.text, self.bounds[start : stop + 1])


@dataclass(frozen=True)
class Ngrams:
    """An n-gram of ``shortest`` to ``longest`` characters belongs to bucket ``hash % buckets``.

    From a fastText file, ``rows`` has a row for each bucket. Training keeps only the buckets that
    its words use: ``hashes`` lists their n-grams in rising order, and ``index`` the row of each.
    Buckets that would hold the same numbers share a row, and the others count as zeros.
    """

    shortest: int
    longest: int
    rows: Floats
    buckets: int = BUCKETS
    hashes: Hashes | None = None
    index: Int32s | None = None
    encoding: str = "utf-8"  # of the bytes that are hashed

    @classmethod
    def of(cls, record: Record) -> "Ngrams | None":
        """Give the n-grams that a record holds, if any."""
        if "subwords" not in record.metadata:
            return None
        try:
            arrays = {name: record.extras.get(f"ngram_{name}") for name in _ARRAYS}
            ngrams = cls(**record.metadata["subwords"], **arrays)  # type: ignore[arg-type]
            if ngrams._fits(record.matrix.shape[1]):
                return ngrams
        except (TypeError, AttributeError):
            pass
        raise ValueError("the model is damaged: its n-gram tables do not fit its settings")

    def _fits(self, dim: int) -> bool:
        if not 1 <= self.shortest <= self.longest <= MAX_NGRAM or not 0 < self.buckets < 2**31:
            return False
        if self.rows.shape[1:] != (dim,) or self.rows.dtype != np.float32:
            return False
        if self.hashes is None or self.index is None:
            return self.hashes is None and len(self.rows) == self.buckets
        return (
            self.hashes.dtype == np.uint32
            and self.index.dtype == np.int32
            and self.hashes.shape == self.index.shape == (self.index.size,)
            and bool(((self.index >= 0) & (self.index < len(self.rows))).all())
        )

    def stored_in(self, record: Record) -> Record:
        about = {name: getattr(self, name) for name in _SETTINGS}
        arrays = {f"ngram_{n}": a for n in _ARRAYS if (a := getattr(self, n)) is not None}
        metadata = record.metadata | {"subwords": about}
        return replace(record, metadata=metadata, extras=record.extras | arrays)

    @cached_property
    def row_of_bucket(self) -> Int32s:
        """It is -1 for a bucket that has no row."""
        if self.hashes is None or self.index is None:
            return np.arange(self.buckets, dtype=np.int32)
        rows = np.full(self.buckets, -1, np.int32)
        rows[self.hashes % self.buckets] = self.index
        return rows

    def spell(self, words: Sequence[str]) -> Spellings:
        text = "\0".join(["", *words, ""]).encode(self.encoding, "backslashreplace")
        bounds = np.flatnonzero(np.frombuffer(text, np.uint8) == 0)
        if len(bounds) == len(words) + 1:  # no word holds a zero byte
            return Spellings(text, bounds)
        return Spellings.of([word.encode(self.encoding, "backslashreplace") for word in words])

    def hash(self, words: Spellings) -> tuple[Hashes, Int64s]:
        """Return the hashes of all the words' n-grams, and where each word's begin and end."""
        return _ngrams.hash_ngrams(*words, self.shortest, self.longest)

    def add_to(self, sums: Floats, words: Spellings) -> tuple[Floats, Flags]:
        """Add each word's n-gram rows to its row of ``sums``.

        Return a column of how many n-grams each word has, and whether any of them is known.
        """
        hashes, starts = self.hash(words)
        counts = np.diff(starts).astype(np.float32)
        if self.hashes is None:
            rows, known = (hashes % np.uint32(self.buckets)).view(np.int32), counts > 0
        else:
            rows, known = _ngrams.find_rows(hashes, starts, self.row_of_bucket, self.hashes)
        self.add_rows(rows, starts, sums)
        return counts[:, None], known

    def add_rows(self, rows: Int32s, starts: Int64s, sums: Floats) -> None:
        """Add those listed in ``rows[starts[i] : starts[i + 1]]`` to ``sums[i]``, but for -1."""
        _ngrams.add_rows(self.rows.view(np.uint8), rows, starts, sums)

    def compose(self, words: Sequence[str]) -> tuple[Floats, Flags]:
        """Return the mean of each word's n-gram rows, and which words have a known n-gram."""
        means = np.zeros((len(words), self.rows.shape[1]), np.float32)
        known = np.zeros(len(words), bool)

        def compose_block(at: slice) -> None:
            counts, known[at] = self.add_to(means[at], self.spell(words[at]))
            means[at] *= 1 / np.maximum(counts, 1)
            if not np.isfinite(means[at]).all():  # only from a mapped file, which is not checked
                raise ValueError("the model is damaged: its n-gram rows hold nan or inf")
            # Buckets that nothing trained may be zeros. The first entry nearly always settles it.
            doubtful = at.start + np.flatnonzero(means[at, 0] == 0)
            known[doubtful] &= means[doubtful].any(axis=1)

        in_blocks(compose_block, len(words))
        return means, known


_SETTINGS, _ARRAYS = ("shortest", "longest", "buckets", "encoding"), ("rows", "hashes", "index")


def in_blocks(function: Callable[[slice], None], n_words: int) -> None:
    """Call ``function`` on each block of the words, on all cores."""
    blocks = [slice(at, min(at + BLOCK_WORDS, n_words)) for at in range(0, n_words, BLOCK_WORDS)]
    list(parallel_map(function, blocks, usable_cores() if len(blocks) > 1 else 1))
