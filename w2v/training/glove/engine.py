"""The GloVe engine: it counts once, and then runs the rounds of blocks on threads."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from w2v._machine import parallel_map, require_memory, usable_cores
from w2v.text.corpus import Corpus
from w2v.training.glove.blocks import Blocks
from w2v.training.glove.config import Config
from w2v.training.kernels import INSTRUCTION_SET
from w2v.training.kernels.memory import aligned_zeros
from w2v.training.tables import Tables

if TYPE_CHECKING:
    from w2v.training.kernels import _glove_baseline as kernel
else:
    kernel = import_module(f"w2v.training.kernels._glove_{INSTRUCTION_SET}")

MIN_THREAD_WORK = 1 << 21  # cells times dimension in a step; less is not worth starting a thread


class GloVeEngine:
    """Trains ``tables`` and ``biases`` in place, for ``run_epochs``.

    ``biases[word, table]`` is a bias and its pace: the factor by which AdaGrad scales its steps.
    A row's paces start at its ``mobility``, or else at 1.
    """

    def __init__(
        self,
        tables: Tables,
        biases: NDArray[np.float32],
        corpus: Corpus,
        config: Config,
        mobility: NDArray[np.float32] | None = None,
    ) -> None:
        self.tables, self._biases, self._rate = tables, biases, config.learning_rate
        require_memory(
            tables.rows.nbytes,
            f"AdaGrad's sums for {len(biases):,} words of dimension {tables.dim:,}",
            "raise min_count, set max_vocab_size or lower embed_dim",
        )
        self._paces: NDArray[np.float32] = aligned_zeros(tables.rows.shape, np.float32)
        self._paces[:] = 1 if mobility is None else mobility[:, None]
        biases[:, :, 1] = 1
        workers = config.threads or usable_cores()
        threads = min(workers, usable_cores())
        self._blocks = Blocks(corpus, config, workers, threads)
        self.steps = self._blocks.steps
        step_work = len(self._blocks.cells) * tables.dim // self.steps
        self._threads = max(1, min(threads, step_work // MIN_THREAD_WORK))
        self._epoch, self._epoch_loss = -1, 0.0
        self._order: list[int] = []

    def state(self) -> dict[str, NDArray[Any]]:
        return {"rows": self.tables.rows, "paces": self._paces, "biases": self._biases}

    def run_step(self, epoch: int, step: int, loss: float) -> tuple[float, int]:
        def run(blocks: list[NDArray[np.int32]]) -> list[tuple[float, int]]:
            model = self.tables.rows, self._paces, self._biases
            return [kernel.train(*model, cells, self._rate) for cells in blocks]

        if epoch != self._epoch:
            self._epoch, self._epoch_loss, self._order = epoch, 0.0, self._blocks.order(epoch)
        samples = 0
        for task in parallel_map(run, self._blocks.tasks(self._order[step]), self._threads):
            for block_loss, block_samples in task:
                loss += block_loss
                self._epoch_loss += block_loss
                samples += block_samples
        return loss, samples

    def is_finite(self) -> bool:
        # Steps are clamped, so a run can blow up and yet stay finite. Its loss gives it away.
        worst = 4 * self._blocks.loss_at_zero + len(self._blocks.cells)
        return self._epoch_loss <= worst and self.tables.is_finite()
