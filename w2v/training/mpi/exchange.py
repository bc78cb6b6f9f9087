"""Each rank trains its own tables, and the ranks merge their changes: frequent rows often."""

import math
from typing import TYPE_CHECKING

import numpy as np

from w2v._arrays import row_blocks
from w2v._machine import require_memory
from w2v._simd.memory import aligned_zeros
from w2v.data.corpus import Corpus
from w2v.settings import Mode, Settings
from w2v.training import merging
from w2v.training.fast import FastEngine
from w2v.training.kernels import kernel

if TYPE_CHECKING:
    from mpi4py import MPI

IDS_PER_SPAN = 1 << 16  # for each thread; a long epoch has as many spans as that gives
SPANS = 256  # of a shorter epoch
IDS_PER_ROW = 100  # for each thread, in a step: merging the whole tables must cost little beside it
MESSAGE_BYTES = 1 << 19  # of a block of rows that is merged
MOST_JITTER = 4  # times that which threads let through


def cut_epoch(n_rows: int, ids: int, least: int, rounds: int, pauses: int) -> tuple[int, int]:
    """Choose an epoch's steps and a step's spans.

    Some rows are merged after each span, and all after each step.

    Args:
        ids: How many ids one thread trains in an epoch.
        least: The steps into which the engine alone would cut an epoch.
        rounds: The engine's rounds in an epoch. A span has at least one.
        pauses: The fewest steps.
    """
    steps = max(1, pauses, min(ids // (IDS_PER_ROW * n_rows), rounds))
    most = min(max(SPANS, ids // IDS_PER_SPAN, 2 * least), rounds)
    return steps, 2 ** int(math.log2(max(most // steps, 1)))


def merge_rule(mode: str, ranks: int) -> tuple[float, int]:
    """Give the schedule's patience, and a factor for the jitter that a merge lets through.

    Both were measured on a text that is sorted by topic. Many ranks learn too slowly unless more
    jitter is let through. Skip-gram takes several steps for each word, so its rows jitter more
    and drift apart sooner.
    """
    if mode == Mode.SKIP_GRAM:
        return merging.RANKS_PATIENCE / (2 if ranks > 2 else 1), MOST_JITTER
    return merging.RANKS_PATIENCE, min(max(ranks - 4, 1), MOST_JITTER)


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
        self.steps, spans = cut_epoch(len(self._rows), ids, least, rounds, pauses)
        engine.steps = self.steps * spans
        visits = np.concatenate(merging.count_visits(corpus.counts, settings, engine.tree))
        patience, self._jitter = merge_rule(settings.mode, comm.size)
        wanted = merging.merges_per_epoch(visits, comm.size, corpus.n_tokens, patience)
        self._schedule = merging.Schedule(wanted / engine.steps, spans)
        self._is_changed_outside = pauses > 0
        order = self._schedule.order
        require_memory(self._rows.nbytes, "a copy of the tables", "start fewer ranks on each host")
        self._agreed = aligned_zeros((len(order), self._rows.shape[1]), np.float32)
        np.take(self._rows, order, 0, self._agreed, "clip")
        self._message = aligned_zeros(self._block * (self._rows.shape[1] + 1), np.float32)

    def has_diverged(self, epoch_loss: float) -> bool:
        return self._engine.has_diverged(epoch_loss)

    def run_step(self, epoch: int, step: int, loss: float) -> tuple[float, int]:
        engine, spans = self._engine, len(self._schedule.due)
        own_loss, own_samples = 0.0, 0
        if self._is_changed_outside:
            np.take(self._rows, self._schedule.order, 0, self._agreed, "clip")
        for span in range(step * spans, (step + 1) * spans):
            own_loss, samples = engine.run_step(epoch, span, own_loss)
            own_samples += samples
            rate = self._jitter * engine.rate(epoch + span / engine.steps)
            self._merge(int(self._schedule.due[span % spans]), rate)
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
            kernel.find_changes(self._rows, rows, agreed, changes, squares)
            self._comm.Allreduce(MPI.IN_PLACE, message)
            kernel.merge_changes(self._rows, rows, agreed, changes, squares, rate)
            squares[:] = 0  # a message must start as zeros, and the merge has cleared the rest
