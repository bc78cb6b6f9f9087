"""The one form in which every kind of input reaches training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SENTENCE_END = -1


@dataclass(frozen=True)
class Corpus:
    """Text as row numbers.

    ``ids`` is flat, and may be a memory-mapped temporary file. Each sentence has at least one
    word and is followed by ``SENTENCE_END``. ``counts[i]`` is how often id ``i`` occurs, and
    ``words[i]`` is its key.
    """

    ids: NDArray[np.int32]
    counts: NDArray[np.int64]
    words: Sequence[str | int]
