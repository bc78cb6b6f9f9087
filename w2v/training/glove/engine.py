"""The GloVe engine: it counts once, and then runs the rounds of blocks on threads."""

import math
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Floats, Int32s, row_blocks
from w2v._machine import require_memory, usable_cores
from w2v._simd.memory import aligned_zeros
from w2v.data.corpus import Corpus
from w2v.settings import WEIGHT_EXPONENT, Settings
from w2v.training.glove.blocks import Blocks
from w2v.training.kernels import kernel
from w2v.training.tables import Tables

MIN_THREAD_WORK = 1 << 19  # cells times dimension in a step; less is not worth a thread
SAMPLE_CELLS = 4096  # from which the starting loss is estimated
SAFE_SQUARE = 20  # the squared length of rows at which the usual rate of 0.05 just hits its mark
WILD_FACTOR, WILD_MARGIN = 4, 0.5  # how far above its start a sound run's loss may rise


def zero_biases(vocab_size: int) -> Floats:
    return aligned_zeros((vocab_size, 2, 2), np.float32)


class GloVeEngine:
    """Trains ``tables`` and ``biases`` in place, for ``run_epochs``.

    ``biases[word, table]`` is a bias and its pace: the factor by which AdaGrad scales its steps.
    A row's paces start at its ``mobility``, or else at 1.
    """

    tree: Int32s | None = None

    def __init__(
        self,
        tables: Tables,
        biases: Floats,
        corpus: Corpus,
        settings: Settings,
        mobility: Floats | None = None,
        weight_exponent: float = WEIGHT_EXPONENT,
    ) -> None:
        self.tables, self._biases, self._rate = tables, biases, settings.learning_rate
        require_memory(
            tables.rows.nbytes,
            f"AdaGrad's sums for {len(biases):,} words of dimension {tables.dim:,}",
            "raise min_count, set max_vocab_size or lower embed_dim",
        )
        self._paces: Floats = aligned_zeros(tables.rows.shape, np.float32)
        for rows in row_blocks(tables.rows):
            self._paces[rows] = 1 if mobility is None else mobility[rows, None]
        biases[:, :, 1] = 1
        workers = settings.threads or usable_cores()
        threads = min(workers, usable_cores())
        self._blocks = Blocks(corpus, settings, weight_exponent, workers, threads)
        self.steps = self._blocks.steps
        step_work = len(self._blocks.cells) * tables.dim // self.steps
        self._threads = max(1, min(threads, step_work // MIN_THREAD_WORK))
        # A step takes milliseconds, so its threads are kept. They end when the engine is freed.
        self._pool = ThreadPoolExecutor(self._threads, thread_name_prefix="w2v")
        self._epoch, self._starting_loss = -1, 0.0

    def state(self) -> dict[str, NDArray[Any]]:
        return {"rows": self.tables.rows, "paces": self._paces, "biases": self._biases}

    def run_step(self, epoch: int, step: int, loss: float) -> tuple[float, int]:
        if self._epoch < 0:  # only now do the tables hold any old vectors or checkpoint
            self._starting_loss = self._estimate_loss()
        if epoch == step == 0:
            # A step changes a score by rate * |row|^2 * residual. The rows of another method may
            # be so long that this overshoots, so W_out then begins at a lower pace.
            w_in = self.tables.input
            squares = float(np.einsum("ij,ij->i", w_in, w_in).mean())
            self._paces[len(w_in) :] /= max(1, squares / SAFE_SQUARE)
        if epoch != self._epoch:
            self._epoch, self._order = epoch, self._blocks.order(epoch)
        totals = self._run_tasks(self._blocks.tasks(self._order[step]))
        # fsum is exact, so it does not matter which task finished first.
        return loss + math.fsum(x for x, _ in totals), sum(n for _, n in totals)

    def has_diverged(self, epoch_loss: float) -> bool:
        # Steps are clamped, so a run can blow up and yet stay finite. Its loss gives it away.
        limit = WILD_FACTOR * self._starting_loss + WILD_MARGIN
        return epoch_loss > limit or not self.tables.is_finite()

    def _run_tasks(self, tasks: list[list[Int32s]]) -> list[tuple[float, int]]:
        """Work through ``tasks`` on this thread and the pool's, and list each block's totals."""
        model, waiting = (self.tables.rows, self._paces, self._biases), iter(tasks)

        def work() -> list[tuple[float, int]]:
            blocks = (cells for task in waiting for cells in task)
            return [kernel.train_glove(*model, cells, self._rate) for cells in blocks]

        others = []
        try:
            others += [self._pool.submit(work) for _ in range(self._threads - 1)]
            return work() + [totals for other in others for totals in other.result()]
        finally:
            tasks.clear()  # after Ctrl-C, this stops the other threads
            wait(others)

    def _estimate_loss(self) -> float:
        """Return the mean loss on a sample of the cells. At no rate and no pace, nothing moves."""
        cells, biases = self._blocks.cells, self._biases * np.array([1, 0], np.float32)
        sample = cells[:: 1 + len(cells) // SAMPLE_CELLS].copy()
        loss, samples = kernel.train_glove(self.tables.rows, self._paces, biases, sample, 0)
        return loss / max(samples, 1)
