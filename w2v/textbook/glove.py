"""GloVe on integer ids."""

import numpy as np

from w2v._machine import usable_cores
from w2v.data.corpus import Corpus
from w2v.textbook.config import GloVeConfig, as_settings
from w2v.textbook.model import Model, Sentences, Table
from w2v.training.glove.counting import count
from w2v.training.glove.engine import GloVeEngine, zero_biases
from w2v.training.tables import Tables


class GloVe(Model[GloVeConfig]):
    """Fits W_in[i] . W_out[j] plus two biases to the log of how often j occurs near i."""

    Config = GloVeConfig

    def _allocate(self) -> None:
        config = self.config
        sizes, threads = (self.vocab_size,) * 2, config.threads or usable_cores()
        self.tables: Tables = Tables(sizes, config.embed_dim, config.rand_seed, threads)
        self._biases = zero_biases(self.vocab_size)

    @property
    def biases(self) -> Table:
        """A read-only view with a row for each id: its bias as a word, and as a context."""
        return self._view(self._biases[:, :, 0])

    def engine(self, corpus: Corpus) -> GloVeEngine:
        settings, exponent = as_settings(self.config), self.config.weight_exponent
        engine = GloVeEngine(self.tables, self._biases, corpus, settings, weight_exponent=exponent)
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
