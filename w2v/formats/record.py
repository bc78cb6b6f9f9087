"""What a vector file holds, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from w2v._arrays import Floats, Int64s


@dataclass(frozen=True)
class Record:
    """Distinct keys and their rows. Only the .w2v format stores the fields after ``matrix``.

    ``limit`` cuts those of ``arrays`` that have as many rows as there are keys. An array whose rows
    are something else, such as n-grams or dimensions, belongs in ``extras``, which is never cut.

    From a .w2v file, ``keys`` is a ``PackedKeys``, which decodes nothing in advance. For a million
    keys, ``len`` and ``keys[row]`` are instant, ``index`` scans for a few milliseconds, and
    ``list(keys)`` takes over 0.1 s: build a dict only once look-ups prove to be many.

    From a mapped fastText file, ``matrix`` is a ``Deferred``, which ``numpy.asarray`` turns into an
    array. ``Ngrams.of`` gives a record's n-grams.

    From any other file, ``keys`` is a list of strings, and ``matrix`` is finite, C-contiguous
    and the caller's to keep.
    """

    keys: Sequence[str | int]
    matrix: Floats
    counts: Int64s | None = None
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    extras: dict[str, NDArray[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        rows, shape = len(self.keys), self.matrix.shape
        if len(shape) != 2 or shape[0] != rows or shape[1] == 0:
            raise ValueError(f"{rows:,} keys do not fit a matrix of shape {shape}")
        if self.counts is not None and self.counts.shape != (rows,):
            raise ValueError(f"{rows:,} keys do not fit counts of shape {self.counts.shape}")

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A field that is newer than the pickle takes its default."""
        vars(self).update(vars(Record(**state)))
