"""The one epoch loop: statistics, divergence and progress for every engine."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, Protocol

from numpy.typing import NDArray

from w2v._arrays import Int32s
from w2v._machine import explaining_threads
from w2v._progress import progress_bar
from w2v.training.tables import Tables

_BAR = "training {percentage:3.0f}%|{bar}| {rate_noinv_fmt}{postfix}, {remaining} left"


class Engine(Protocol):
    """Training cut into steps, each well under a second, between which Python has control."""

    steps: int  # per epoch; at least 1

    def run_step(self, epoch: int, step: int, loss: float) -> tuple[float, int]:
        """Train one step. Return ``loss`` plus the step's losses, and its number of samples.

        The running loss is passed in because subtotals would change its last bits.
        """

    def has_diverged(self, epoch_loss: float) -> bool:
        """Judge the tables, given the mean loss so far of the epoch under way."""


class ResumableEngine(Engine, Protocol):
    """What ``w2v.train`` needs of an engine, to save a run and to hand back its vectors."""

    tables: Tables
    tree: Int32s | None  # the Huffman tree whose inner nodes are W_out's rows, if any

    def state(self) -> dict[str, NDArray[Any]]:
        """Return the live arrays that training changes. Writing to them restores a checkpoint."""


class DivergenceError(ValueError):
    """Training blew up: its vectors are of no use."""


@dataclass(frozen=True)
class TrainStats:
    """What one call of ``train`` did."""

    average_loss: float = 0.0  # per sample, over all epochs
    pair_count: int = 0  # samples over all epochs; negatives are not counted
    history: tuple[float, ...] = ()  # the mean loss of each epoch


@dataclass
class Position:
    """How far training has come. ``Position(**asdict(position))`` survives JSON exactly."""

    epoch: int = 0  # with step, what runs next
    step: int = 0
    loss: float = 0.0  # with samples, the total of all steps so far
    samples: int = 0
    loss_before_epoch: float = 0.0
    samples_before_epoch: int = 0
    history: list[float] = field(default_factory=list)  # the mean loss of each finished epoch

    def epoch_loss(self) -> float:
        """Return the mean loss so far of the epoch under way."""
        samples = self.samples - self.samples_before_epoch
        return (self.loss - self.loss_before_epoch) / max(samples, 1)

    def end_epoch(self) -> None:
        self.history.append(self.epoch_loss())
        self.loss_before_epoch, self.samples_before_epoch = self.loss, self.samples
        self.epoch, self.step = self.epoch + 1, 0

    def stats(self) -> TrainStats:
        return TrainStats(self.loss / max(self.samples, 1), self.samples, tuple(self.history))


def run_epochs(
    engine: Engine, epochs: int, position: Position, *, words_per_epoch: int, progress: bool
) -> Generator[Position, None, None]:
    """Train from ``position`` on, updating it and yielding it after each step.

    The caller may save it, call back or stop there. ``step == 0`` means an epoch has just ended.
    """

    def words_done() -> int:
        return (position.epoch * engine.steps + position.step) * words_per_epoch // engine.steps

    shown, total = words_done(), epochs * words_per_epoch
    bar = progress_bar(progress, initial=shown, total=total, dynamic_ncols=True, bar_format=_BAR)
    with bar as advance, explaining_threads():
        while position.epoch < epochs:
            loss, samples = engine.run_step(position.epoch, position.step, position.loss)
            position.step += 1
            position.loss = loss
            position.samples += samples
            epoch_loss, ends_epoch = position.epoch_loss(), position.step == engine.steps
            if not math.isfinite(loss) or (ends_epoch and engine.has_diverged(epoch_loss)):
                raise DivergenceError(
                    f"training diverged in epoch {position.epoch + 1} of {epochs}: "
                    "the vectors grew without bound; use a lower learning rate"
                )
            if ends_epoch:
                position.end_epoch()
            advance(words_done() - shown, f"loss {epoch_loss:.4f}")
            shown = words_done()
            yield position
