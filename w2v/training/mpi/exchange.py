"""Each rank trains its own tables, and the ranks merge their changes: frequent rows often."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Doubles, Int32s, Int64s, row_blocks
from w2v._machine import require_memory
from w2v._simd.memory import aligned_zeros
from w2v.data.corpus import Corpus
from w2v.settings import Objective, Settings
from w2v.training.continuing import counts_below
from w2v.training.fast import FastEngine
from w2v.training.kernels import kernel
from w2v.vectors.context import noise_weights

if TYPE_CHECKING:
    from mpi4py import MPI

# A row that n words of an epoch change is merged sqrt(n * (ranks - 1)) / PATIENCE times in it.
# The vectors of a corpus shorter than ENOUGH_WORDS are still far from settled, and need more.
PATIENCE, ENOUGH_WORDS = 4, 8_000_000
IDS_PER_SPAN = 1 << 16  # for each thread; a long epoch has as many spans as that gives
SPANS = 256  # of a shorter epoch
IDS_PER_ROW = 100  # for each thread, in a step: merging the whole tables must cost little beside it
MESSAGE_BYTES = 1 << 19  # of a block of rows that is merged


class Schedule:
    """Which rows are merged when. An epoch has ``steps`` steps of ``spans`` spans each.

    A row is merged after every span, every second, every fourth, and so on, or once in a step.

    Args:
        visits: For each row of the two tables, how many words of an epoch change it.
        ids: How many ids one thread trains in an epoch.
        least: The steps into which the engine alone would cut an epoch.
        rounds: The engine's rounds in an epoch. A span has at least one.
        pauses: The fewest steps.
    """

    def __init__(
        self, visits: Doubles, ranks: int, ids: int, least: int, rounds: int, pauses: int = 0
    ) -> None:
        self.steps = max(1, pauses, min(ids // (IDS_PER_ROW * len(visits)), rounds))
        most = min(max(SPANS, ids // IDS_PER_SPAN, 2 * least), rounds)
        self.spans: int = 2 ** int(math.log2(max(most // self.steps, 1)))
        n_tokens = visits[: len(visits) // 2].sum()  # each changes one row of W_in
        haste = max(1, ENOUGH_WORDS / n_tokens)
        wanted = np.sqrt(visits * (ranks - 1)) * haste / PATIENCE / self.steps
        levels = np.round(np.log2(np.clip(wanted, 1, self.spans))).astype(np.int8)
        levels[visits == 0] = -1
        self.order = np.argsort(-levels, kind="stable")[: np.count_nonzero(visits)]
        self._rows = [np.count_nonzero(levels >= level) for level in range(self.spans.bit_length())]

    def rows_after(self, span: int) -> int:
        """Count the rows, from the start of ``order``, to merge after this span of a step."""
        period = math.gcd(span + 1, self.spans)
        return int(self._rows[(self.spans // period).bit_length() - 1])


class LinkedEngine:
    """Runs ``engine`` on every rank. After each step, all ranks hold the same tables."""

    def __init__(
        self,
        engine: FastEngine,
        corpus: Corpus,
        settings: Settings,
        comm: "MPI.Intracomm",
        pauses: int,
    ) -> None:
        self._engine, self._comm, self._rows = engine, comm, engine.tables.rows
        self._block = max(1, MESSAGE_BYTES // self._rows[0].nbytes)
        for rows in row_blocks(self._rows):
            comm.Bcast(self._rows[rows])
        sizes = comm.allgather((len(corpus.ids) // engine.workers, engine.steps, engine.n_rounds))
        ids, least, rounds = map(max, zip(*sizes, strict=True))  # all ranks need one schedule
        visits = _visits(corpus.counts, settings, engine.tree)
        self._schedule = Schedule(visits, comm.size, ids, least, rounds, pauses)
        self._is_changed_outside = pauses > 0
        # The merge rule allows for jitter in proportion to the rate. Measured: eight ranks learn
        # too slowly unless it allows for more, while up to four would only lose analogies by it.
        self._jitter = min(max(comm.size - 4, 1), 4)
        self.steps = self._schedule.steps
        engine.steps = self.steps * self._schedule.spans
        order = self._schedule.order
        require_memory(self._rows.nbytes, "a copy of the tables", "start fewer ranks on each host")
        self._agreed = aligned_zeros((len(order), self._rows.shape[1]), np.float32)
        np.take(self._rows, order, 0, self._agreed, "clip")
        self._message = aligned_zeros(self._block * (self._rows.shape[1] + 1), np.float32)

    def has_diverged(self, epoch_loss: float) -> bool:
        return self._engine.has_diverged(epoch_loss)

    def run_step(self, epoch: int, step: int, loss: float) -> tuple[float, int]:
        engine, spans = self._engine, self._schedule.spans
        own_loss, own_samples = 0.0, 0
        if self._is_changed_outside:
            np.take(self._rows, self._schedule.order, 0, self._agreed, "clip")
        for span in range(step * spans, (step + 1) * spans):
            own_loss, samples = engine.run_step(epoch, span, own_loss)
            own_samples += samples
            rate = self._jitter * engine.rate(epoch + span / engine.steps)
            self._merge(self._schedule.rows_after(span), rate)
        losses, counts = zip(*self._comm.allgather((own_loss, own_samples)), strict=True)
        return loss + sum(losses), sum(counts)

    def _merge(self, n_rows: int, rate: float) -> None:
        """Apply the threads' merge rule to the ranks' changes, in blocks that stay in the cache."""
        from mpi4py import MPI

        for start in range(0, n_rows, self._block):
            rows = self._schedule.order[start : min(start + self._block, n_rows)]
            agreed = self._agreed[start : start + len(rows)]
            message = self._message[: agreed.size + len(rows)]
            changes, squares = message[: agreed.size].reshape(agreed.shape), message[agreed.size :]
            np.take(self._rows, rows, 0, changes, "clip")  # the default mode would copy twice
            changes -= agreed
            np.einsum("ij,ij->i", changes, changes, out=squares)
            self._comm.Allreduce(MPI.IN_PLACE, message)
            kernel.merge_changes(agreed, changes, squares, rate)
            self._rows[rows] = agreed


def _visits(counts: Int64s, settings: Settings, tree: Int32s | None) -> Doubles:
    """Estimate how many words of an epoch change each row. It is 0 only if none can."""
    if tree is not None:
        outputs: NDArray[Any] = counts_below(tree, counts)
    elif settings.objective == Objective.SOFTMAX:
        outputs = np.full(len(counts), counts.sum())
    else:
        # Noise words change W_out often but by little. All of them count as one pass over the text.
        noise = noise_weights(counts, settings.noise_exponent)
        outputs = counts + noise * (counts.sum() / noise.sum())
    return np.concatenate([counts, outputs]).astype(np.float64)
