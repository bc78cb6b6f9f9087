"""Which rows are merged how often, for threads and for MPI ranks alike.

Each of them trains its own copy of a row for a while, and then their changes are merged. The more
a row is used, the sooner the copies drift apart, so frequent rows are merged more often.
"""

import math

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Doubles, Int32s, Int64s
from w2v.data.frequencies import keep_probabilities, noise_weights
from w2v.settings import Objective, Settings
from w2v.training.kernels._targets import counts_below

# A row that n words of an epoch change is merged sqrt(n * (copies - 1)) / patience times in it.
# Ranks are more patient than threads, since a message costs more than a read from memory.
THREADS_PATIENCE, RANKS_PATIENCE = 1.25, 4
ENOUGH_WORDS = 8_000_000  # the vectors of a shorter corpus are far from settled, and need more
# Lasting copies take room in the cache and are slower to find. So a row gets them only if that
# halves its merges, and no row does unless that saves a quarter of all merges.
ROW_SAVING, TOTAL_SAVING = 0.5, 0.25


class Schedule:
    """Merges each row after every turn, or every second, or every fourth, and so on.

    After turn t, the first ``due[t % len(due)]`` rows of ``order`` are merged.

    Args:
        wanted: For each row, the merges that it needs in one turn. Rows with 0 are left out.
        longest: The most turns between two merges of a row; a power of two.
    """

    def __init__(self, wanted: Doubles, longest: int) -> None:
        rows = np.flatnonzero(wanted)
        levels = np.round(-np.log2(np.clip(wanted[rows], 1 / longest, 1))).astype(np.int8)
        self.order: NDArray[np.uint32] = rows[np.argsort(levels, kind="stable")].astype(np.uint32)
        self.due: NDArray[np.uint32] = np.zeros(longest, np.uint32)
        for level, n_rows in enumerate(np.bincount(levels).tolist()):
            self.due[2**level - 1 :: 2**level] += n_rows


NO_ROWS = Schedule(np.zeros(0), 1)


def count_visits(
    counts: Int64s, settings: Settings, tree: Int32s | None
) -> tuple[Doubles, Doubles]:
    """Estimate how many words of an epoch change each word's row of W_in, and each row of W_out."""
    kept = counts * keep_probabilities(counts, settings.subsample)
    if tree is not None:
        return kept, counts_below(tree, np.ceil(kept).astype(np.int64)).astype(np.float64)
    if settings.objective == Objective.SOFTMAX:
        return kept, np.full(len(counts), kept.sum())
    # Noise words change W_out often but by little. All of them count as one pass over the text.
    noise = noise_weights(counts, settings.noise_exponent)
    return kept, kept + noise * (kept.sum() / noise.sum())


def merges_per_epoch(visits: Doubles, copies: int, n_tokens: int, patience: float) -> Doubles:
    """How often each row should be merged; the formula is beside THREADS_PATIENCE."""
    haste = max(1, ENOUGH_WORDS / max(n_tokens, 1))
    return np.asarray(np.sqrt(visits * (copies - 1)) * (haste / patience))


def lasting_rows(visits: Doubles, n_tokens: int, workers: int, rounds: int, steps: int) -> Schedule:
    """Choose the rows of which threads keep lasting copies, in an epoch of so many rounds.

    Any other row is copied and merged in each round in which two workers use it. Lasting copies
    are merged by the schedule, and also after each of the epoch's ``steps``.
    """
    uses = visits / (rounds * workers)  # by one worker in one round
    # The chance that a given worker uses the row in a round, and that another does too.
    brief = rounds * np.expm1(-uses) * np.expm1(-uses * (workers - 1))
    wanted = merges_per_epoch(visits, workers, n_tokens, THREADS_PATIENCE)
    saved = brief - (wanted + steps)
    lasts = saved > ROW_SAVING * brief
    if saved[lasts].sum() <= TOTAL_SAVING * brief.sum():
        return NO_ROWS
    return Schedule(wanted * lasts / rounds, 2 ** math.ceil(math.log2(rounds / steps + 1)))
