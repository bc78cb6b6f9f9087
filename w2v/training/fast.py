"""The fast engine: it cuts an epoch into rounds, and runs the kernel's workers on threads."""

import math
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v._machine import require_memory, usable_cores
from w2v.text.corpus import Corpus
from w2v.training import subsampling
from w2v.training.config import Config, Mode, Objective
from w2v.training.kernels import _sampler, _targets, kernel
from w2v.training.kernels._phases import Phases
from w2v.training.tables import Tables
from w2v.vectors.context import noise_weights

# Workers see each other's changes only between rounds, so an epoch needs many. Past these
# bounds a chunk would be too short to be worth a merge, or its copies too many for the cache.
ROUNDS_PER_EPOCH = 100
MIN_CHUNK, MAX_CHUNK = 512, 8192
MIN_IDS_PER_WORKER = 20_000
BYTES_PER_ID = 64  # of a chunk: its words, windows and row pointers

# Work is counted in table entries scored, of which a core does about 2e10 a second.
STEP_WORK = 1.5e9  # for one worker
ROW_OVERHEAD = 50  # what a row costs beyond its entries
MAX_SOFTMAX_WORK = 5e13  # about an hour


class FastEngine:
    """Trains ``tables`` in place, for ``run_epochs``.

    The tables are its whole state: every random choice follows from ``seed`` and the position.
    A row whose ``mobility`` is below 1 takes only that share of its changes.
    ``tree`` is the Huffman tree that W_out was trained with before, if any.
    """

    def __init__(
        self,
        tables: Tables,
        corpus: Corpus,
        config: Config,
        seed: int,
        mobility: NDArray[np.float32] | None = None,
        tree: NDArray[np.int32] | None = None,
    ) -> None:
        self.tables, self._config = tables, config
        self.tree = tree
        if config.objective == Objective.HIERARCHICAL_SOFTMAX and tree is None:
            self.tree = _targets.huffman_tree(corpus.counts)
        n_ids, vocab_size = len(corpus.ids), len(corpus.counts)
        softmax, cbow = config.objective == Objective.SOFTMAX, config.mode == Mode.CBOW
        negatives = 0 if softmax or self.tree is not None else config.negative_num
        if self.tree is not None:
            n_targets = _targets.tree_height(self.tree)
        else:
            n_targets = vocab_size if softmax else 1 + negatives
        self._untrained_loss = math.log(vocab_size) if softmax else n_targets * math.log(2)
        self._epoch_loss, self._epoch_samples = 0.0, 0

        reach = corpus.reach(config.window_size)
        rows_per_id = 2 * (reach + n_targets) if cbow else 2 * reach * max(n_targets, 6)
        work_per_id = rows_per_id * (tables.dim + ROW_OVERHEAD)
        if softmax:
            _refuse_slow_softmax(work_per_id * n_ids * config.epochs, vocab_size)
        self.workers = min(config.threads or usable_cores(), max(1, n_ids // MIN_IDS_PER_WORKER))
        chunk = _chunk_size(n_ids // self.workers, vocab_size, work_per_id)
        self.n_rounds = math.ceil(n_ids / (chunk * self.workers))
        self.steps = math.ceil(self.n_rounds / max(1, STEP_WORK // (chunk * work_per_id)))
        n_copies = min(3 * chunk + 2 * reach, 2 * vocab_size)
        require_memory(
            self.workers * (n_copies * tables.rows[0].nbytes + (chunk + 2 * reach) * BYTES_PER_ID),
            f"the working space of {self.workers} threads",
            "use fewer threads or a smaller window",
        )

        keep = subsampling.keep_probabilities(corpus.counts, config.subsample)
        self.sampler = _sampler.Sampler(
            corpus.ids,
            subsampling.thresholds(keep),
            _targets.alias_table(noise_weights(corpus.counts, config.noise_exponent)),
            seed % 2**64,
            config.window_size,
            reach,
            config.shrink_window,
            negatives,
        )
        self._rounds = kernel.Rounds(
            tables.rows,
            tables.dim,
            self.sampler,
            cbow=cbow,
            objective=list(Objective).index(Objective(config.objective)),
            links=self.tree,
            max_targets=n_targets,
            mobility=mobility,
            n_workers=self.workers,
            n_rounds=self.n_rounds,
            # Steps taken together must seldom share a row, or they make the same correction.
            batch=int(_effective_size(keep * corpus.counts) / 4),
        )

    def state(self) -> dict[str, NDArray[Any]]:
        return {"rows": self.tables.rows}

    def rate(self, epoch: float) -> float:
        """The rate falls in a straight line from the first word to the last."""
        first, last = self._config.learning_rate, self._config.min_learning_rate
        return first + (last - first) * epoch / self._config.epochs

    def run_step(self, epoch: int, step: int, loss: float) -> tuple[float, int]:
        start, stop = (self.n_rounds * s // self.steps for s in (step, step + 1))
        # Results depend on the number of workers, not on how many threads take turns as them.
        # Where they do take turns, shorter runs of rounds keep Ctrl-C prompt.
        threads = min(self.workers, usable_cores())
        length = math.ceil((stop - start) * threads / self.workers)
        for first in range(start, stop, max(length, 1)):
            self.run_rounds(epoch, first, min(first + length, stop), threads)
        step_loss, samples = self._rounds.take_totals()
        if step == 0:
            self._epoch_loss, self._epoch_samples = 0.0, 0
        self._epoch_loss += step_loss
        self._epoch_samples += samples
        return loss + step_loss, samples

    def run_rounds(self, epoch: int, start: int, stop: int, threads: int) -> None:
        phases = Phases(2 * (stop - start + 1), self.workers, threads)
        rate = self.rate(epoch)
        job = epoch, start, stop, rate, (self.rate(epoch + 1) - rate) / self.n_rounds
        others = [
            threading.Thread(target=self._rounds.run, args=(phases, number, *job), name="w2v")
            for number in range(1, threads)
        ]
        try:
            for thread in others:
                thread.start()
            self._rounds.run(phases, 0, *job)
        finally:
            phases.cancel()  # after Ctrl-C; after the last round it does nothing
            for thread in others:
                if thread.ident is not None:
                    thread.join()

    def train_one(self, context: Sequence[int], target: int, negatives: Sequence[int]) -> float:
        """Train on one given sample at the starting rate, and return its loss."""
        self._rounds.step(context, target, negatives, self.rate(0))
        return self._rounds.take_totals()[0]

    def is_finite(self) -> bool:
        # Scores are clamped, so a run can blow up and yet stay finite. Its loss gives it away.
        worst = 2 * self._untrained_loss * self._epoch_samples
        return self._epoch_loss <= worst + 1 and self.tables.is_finite()


def _chunk_size(ids_per_worker: int, vocab_size: int, work_per_id: int) -> int:
    chunk = min(max(ids_per_worker // ROUNDS_PER_EPOCH, MIN_CHUNK), MAX_CHUNK)
    chunk = max(chunk, vocab_size // 128)  # each round also scans a bit for every row
    return max(1, min(chunk, int(STEP_WORK / work_per_id)))


def _effective_size(weights: NDArray[np.float64]) -> float:
    """The number of equally frequent words among which two draws would coincide as often."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _refuse_slow_softmax(work: float, vocab_size: int) -> None:
    if work > MAX_SOFTMAX_WORK:
        raise ValueError(
            f"objective='softmax' scores all {vocab_size:,} words for every sample, which here "
            f"would take {work / MAX_SOFTMAX_WORK:,.1f} hours or so of processor time; use "
            "'negative-sampling' or 'hierarchical-softmax', or a smaller max_vocab_size"
        )
