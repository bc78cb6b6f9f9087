"""The reference engine: the C++ original's starting tables and schedule, around ``_core``."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2v import _core
from w2v._arrays import Doubles
from w2v._machine import require_memory
from w2v.data.corpus import Corpus
from w2v.settings import Mode
from w2v.textbook.config import Config

_FILL_CHUNK = 1 << 16  # table entries drawn at a time
_STEP_WORK = 20_000_000  # table entries updated per step: a few hundredths of a second
_PAIR_OVERHEAD = 100  # a draw, an exp and a log take about as long as this many entries


def initial_tables(n_tables: int, vocab_size: int, dim: int, seed: int) -> Doubles:
    """Fill tables one after another, as ``std::uniform_real_distribution`` does in libstdc++."""
    require_memory(
        8 * n_tables * vocab_size * dim,
        f"{vocab_size:,} words of dimension {dim:,}",
        "use fewer words or a lower dimension",
    )
    limit = math.sqrt(6 / (vocab_size + dim))
    generator = np.random.RandomState(seed % 2**32)  # its raw outputs are std::mt19937's
    entries = np.empty(n_tables * vocab_size * dim)
    for start in range(0, entries.size, _FILL_CHUNK):
        chunk = entries[start : start + _FILL_CHUNK]
        low, high = generator.randint(0, 2**32, (chunk.size, 2), dtype=np.uint32).T
        unit = np.minimum((low + high * 2.0**32) / 2.0**64, 1 - 2.0**-53)
        chunk[:] = unit * (2 * limit) - limit
    return entries.reshape(n_tables, vocab_size, dim)


def checked_table(table: ArrayLike, like: NDArray[Any]) -> NDArray[Any]:
    """Accept the caller's numbers as a replacement for the table ``like``."""
    expected = f"table must be {len(like)} rows of {like.shape[1]} finite numbers"
    if isinstance(table, Mapping):
        raise TypeError(
            f"{expected}, not vectors by word; vectors.to_matrix(words) gives the rows "
            "of WordVectors in the order of your ids"
        )
    try:
        values = np.asarray(table, like.dtype)
    except ValueError as error:
        raise ValueError(f"{expected}: {error}") from None
    if values.shape != like.shape:
        raise ValueError(f"{expected}, but has shape {values.shape}")
    if not np.isfinite(values).all():
        raise ValueError(f"{expected}, but holds NaN or infinity")
    return values


@dataclass
class ReferenceTables:
    input: Doubles
    output: Doubles
    draws: int = 0  # of negatives; their stream runs on from one call of train to the next


class ReferenceEngine:
    """Trains ``tables`` in place, for ``run_epochs``."""

    def __init__(self, tables: ReferenceTables, corpus: Corpus, config: Config) -> None:
        self._tables, self._ids, self._config = tables, corpus.ids, config
        self._negatives = _core.NegativeSampler(corpus.counts, config.rand_seed, tables.draws)
        self._trainer = _core.Trainer(
            tables.input,
            tables.output,
            self._negatives,
            window_size=config.window_size,
            negative_num=config.negative_num,
            cbow=config.mode == Mode.CBOW,
        )
        pairs_per_word = min(2 * config.window_size, len(corpus.ids)) * (1 + config.negative_num)
        work_per_word = pairs_per_word * (config.embed_dim + _PAIR_OVERHEAD)
        self._step_size = max(1, _STEP_WORK // work_per_word)
        self.steps = math.ceil(len(corpus.ids) / self._step_size)

    def run_step(self, epoch: int, step: int, loss: float) -> tuple[float, int]:
        config = self._config
        # The rate is constant within an epoch, and the last (or only) epoch has the lowest.
        done = epoch / (config.epochs - 1) if config.epochs > 1 else 1.0
        rate = config.learning_rate * (1 - done) + config.min_learning_rate * done
        start = step * self._step_size
        try:
            return self._trainer.train(self._ids, start, start + self._step_size, rate, loss)
        finally:
            self._tables.draws = self._negatives.draws

    def has_diverged(self, epoch_loss: float) -> bool:
        # Squares also catch entries that are finite but too large to take a cosine of.
        flat = self._tables.input.ravel(), self._tables.output.ravel()
        return not all(math.isfinite(_core.dot(table, table)) for table in flat)
