"""Tell when the fast engine has blown up. Its scores are clamped, so it may yet stay finite."""

import numpy as np

from w2v._arrays import Int64s
from w2v.training.tables import Tables

# A blow-up shows first in the vectors of the most frequent words. Sound entries reach about 20.
WATCHED_WORDS, MAX_ENTRY = 1024, 1000


class Watch:
    """A high loss or a large entry gives a blow-up away, but only if the vectors grew.

    Old vectors may have been long already, or a poor fit to the new text.
    """

    def __init__(self, tables: Tables, counts: Int64s, untrained_loss: float) -> None:
        self._tables, self._untrained_loss = tables, untrained_loss
        n_watched = min(WATCHED_WORDS, len(counts))
        self._watched = np.argpartition(counts, -n_watched)[-n_watched:].copy()
        self._starting_peak: float | None = None

    def begin(self) -> None:
        """Note how large the vectors are before training. Later calls do nothing."""
        if self._starting_peak is None:
            self._starting_peak = self._peak()

    def has_diverged(self, epoch_loss: float, threads: int) -> bool:
        peak = self._peak()
        is_wild = epoch_loss > 2 * self._untrained_loss or peak > MAX_ENTRY
        has_grown = peak > 2 * (self._starting_peak or 0)
        return (is_wild and has_grown) or not self._tables.is_finite(threads)

    def _peak(self) -> float:
        """The largest entry in the rows of the watched words."""
        tables = self._tables.input, self._tables.output
        return max(float(np.abs(table[self._watched]).max()) for table in tables)
