"""Word2vec on integer ids: the twin of the C++ class."""

import warnings
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from w2v import _core
from w2v._checks import INT32_MAX, row_number, whole_number
from w2v.text.corpus import Corpus
from w2v.training import config as settings
from w2v.training import loop
from w2v.training.reference import ReferenceEngine, initial_tables


class Word2Vec:
    """Two tables with a row for each word id, and the means to train and query them.

    It knows only row numbers: ``WordTokenizer`` turns text into ids and back.
    """

    Config = settings.Config
    Mode = settings.Mode
    Objective = settings.Objective
    TrainStats = loop.TrainStats

    def __init__(self, vocab_size: int, config: settings.Config | None = None) -> None:
        if config is None:
            config = settings.Config()
        if not isinstance(config, settings.Config):
            raise TypeError(f"config must be a Word2Vec.Config, not {config!r}")
        self._config = config
        self._vocab_size = whole_number("vocab_size", vocab_size, 1, INT32_MAX)
        self._w_in, self._w_out = initial_tables(
            2, self._vocab_size, config.embed_dim, config.rand_seed
        )
        self._draws = 0  # of negatives; their stream runs on from one call of train to the next
        self._diverged = False

    def __repr__(self) -> str:
        return f"Word2Vec({self.vocab_size}, {self.config})"

    @property
    def config(self) -> settings.Config:
        return self._config

    @property
    def vocab_size(self) -> int:
        return self._vocab_size

    @property
    def embed_dim(self) -> int:
        return self.config.embed_dim

    @property
    def mode(self) -> settings.Mode:
        return settings.Mode(self.config.mode)

    @property
    def input_embeddings(self) -> NDArray[np.float64]:
        """A read-only view of W_in, whose rows are the word vectors."""
        return self._view(self._w_in)

    @property
    def output_embeddings(self) -> NDArray[np.float64]:
        """A read-only view of W_out, whose rows score each word as a prediction."""
        return self._view(self._w_out)

    def train(
        self,
        sentences: Iterable[Iterable[int]] | Iterable[int] | Corpus,
        *,
        progress: bool = False,
    ) -> loop.TrainStats:
        """Train on sentences of ids; a flat list of ids is one sentence.

        A later call goes on from the present tables, with the rate and statistics starting afresh.
        ``progress`` draws a bar on stderr.
        """
        self._refuse_if_diverged()
        corpus, config = self._as_corpus(sentences), self.config
        if config.epochs == 1 and config.min_learning_rate < config.learning_rate:
            warnings.warn(
                "with one epoch the original's schedule trains only at min_learning_rate "
                f"({config.min_learning_rate:g}) and learns almost nothing; use 2 or more epochs",
                stacklevel=2,
            )
        engine = ReferenceEngine(self._w_in, self._w_out, corpus, config, self._draws)
        position = loop.Position()
        n_words = int(corpus.counts.sum())
        try:
            for _ in loop.run_epochs(
                engine, config.epochs, position, words_per_epoch=n_words, progress=progress
            ):
                pass
        except loop.DivergenceError:
            self._diverged = True
            raise
        finally:
            self._draws = engine.draws
        if position.samples == 0:
            warnings.warn("nothing was learned: no sentence has two words", stacklevel=2)
        return position.stats()

    def input_vector(self, word_id: int) -> NDArray[np.float64]:
        """Return a copy of a word's vector."""
        return np.array(self.input_embeddings[row_number("a word id", word_id, self.vocab_size)])

    def cosine_similarity(self, a: int, b: int) -> float:
        """Return the cosine between two words' vectors. Rounding can take it just past 1."""
        return _core.cosine(self.input_vector(a), self.input_vector(b))

    def most_similar(self, word_id: int, top_k: int = 5) -> list[tuple[int, float]]:
        """Return up to ``top_k`` other words as (id, cosine), highest first, ties by id."""
        top_k = max(whole_number("top_k", top_k), 0)
        cosines = _core.cosines(self.input_embeddings, self.input_vector(word_id))
        ranked = np.argsort(-cosines, kind="stable")
        return [(int(i), float(cosines[i])) for i in ranked[ranked != word_id][:top_k]]

    def _as_corpus(self, sentences: Iterable[Iterable[int]] | Iterable[int] | Corpus) -> Corpus:
        if isinstance(sentences, Corpus):
            corpus = sentences
        else:
            corpus = Corpus.from_ids(sentences, self.vocab_size)
        if len(corpus.counts) != self.vocab_size:
            raise ValueError(
                f"the corpus has a vocabulary of {len(corpus.counts):,} words, "
                f"but the model has {self.vocab_size:,}"
            )
        if len(corpus.ids) == 0:
            raise ValueError("the corpus is empty: there is no word to train on")
        return corpus

    def _view(self, table: NDArray[np.float64]) -> NDArray[np.float64]:
        self._refuse_if_diverged()
        view = table.view()
        view.flags.writeable = False
        return view

    def _refuse_if_diverged(self) -> None:
        if self._diverged:
            raise ValueError("this model diverged; make a new one with a lower learning rate")
