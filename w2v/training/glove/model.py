"""GloVe on integer ids."""

import numpy as np
from numpy.typing import NDArray

from w2v._machine import usable_cores
from w2v.data.corpus import Corpus
from w2v.training.glove import config as settings
from w2v.training.glove.counting import count
from w2v.training.glove.engine import GloVeEngine
from w2v.training.kernels.memory import aligned_zeros
from w2v.training.model import Model, Sentences, Table
from w2v.training.tables import Tables


class GloVe(Model[settings.Config]):
    """Fits W_in[i] . W_out[j] plus two biases to the log of how often j occurs near i."""

    Config = settings.Config

    def __init__(
        self,
        vocab_size: int | None = None,
        config: settings.Config | None = None,
        **unknown: object,
    ) -> None:
        super().__init__(vocab_size, config, settings.Config, unknown)
        config = self.config
        threads = config.threads or usable_cores()
        self.tables: Tables = Tables(self.vocab_size, config.embed_dim, config.rand_seed, threads)
        self._biases: NDArray[np.float32] = aligned_zeros((self.vocab_size, 2, 2), np.float32)

    @property
    def biases(self) -> Table:
        """A read-only view with a row for each id: its bias as a word, and as a context."""
        return self._view(self._biases[:, :, 0])

    def engine(self, corpus: Corpus, mobility: NDArray[np.float32] | None = None) -> GloVeEngine:
        """``mobility`` gives a factor for the changes to each row."""
        engine = GloVeEngine(self.tables, self._biases, corpus, self.config, mobility)
        if self._untouched:
            self.tables.widen(corpus.counts)
        self._untouched = False
        return engine

    def cooccurrences(self, sentences: Sentences) -> dict[tuple[int, int], float]:
        """Return the counts that training fits, by (word, context), without the zeros."""
        words = np.arange(self.vocab_size, dtype=np.int32)
        matrix = count(self._as_corpus(sentences), self.config.window_size, words, 1)
        rows = np.repeat(words, np.diff(matrix.starts)).tolist()
        contexts, counts = matrix.entries[:, 0].tolist(), matrix.entries[:, 1].view(np.float32)
        lower = dict(zip(zip(rows, contexts, strict=True), counts.tolist(), strict=True))
        return lower | {(j, i): value for (i, j), value in lower.items()}
