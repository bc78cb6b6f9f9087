"""What the models on integer ids share: two tables, a training call, and queries."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from w2v import _core
from w2v._arrays import Doubles, read_only, row_blocks
from w2v._checks import INT32_MAX, whole_number
from w2v._warnings import warn
from w2v.data.corpus import Corpus
from w2v.textbook.config import Config, GloVeConfig
from w2v.textbook.reference import ReferenceTables
from w2v.training import loop
from w2v.training.tables import Tables

Sentences = Iterable[Iterable[int]] | Iterable[int] | Corpus
Table = NDArray[np.floating[Any]]
SomeConfig = TypeVar("SomeConfig", bound=Config | GloVeConfig)


class Model(ABC, Generic[SomeConfig]):
    """Knows only row numbers: ``WordTokenizer`` turns text into ids and back."""

    Config: type[SomeConfig]
    TrainStats = loop.TrainStats
    tables: Tables | ReferenceTables

    def __init__(
        self, vocab_size: int | None = None, config: SomeConfig | None = None, **unknown: object
    ) -> None:
        name = type(self).__name__
        if unknown or vocab_size is None or isinstance(vocab_size, Iterable):
            raise TypeError(
                f"{name} takes a vocabulary size and a {name}.Config; "
                "what gensim's Word2Vec does with sentences, w2v.train does, as does w2v.gensim"
            )
        if config is not None and not isinstance(config, self.Config):
            raise TypeError(f"config must be a {name}.Config, not {config!r}")
        self._vocab_size = whole_number("vocab_size", vocab_size, 1, INT32_MAX)
        self._config = config or self.Config()
        self._untouched = True  # the tables hold their first random values
        self._diverged = False
        self._allocate()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.vocab_size}, {self.config})"

    @abstractmethod
    def _allocate(self) -> None:
        """Make the untrained ``tables``, and any other state."""

    @abstractmethod
    def engine(self, corpus: Corpus) -> loop.Engine:
        """Prepare a run over ``corpus`` that trains this model's tables in place."""

    @property
    def config(self) -> SomeConfig:
        return self._config

    @property
    def vocab_size(self) -> int:
        return self._vocab_size

    @property
    def embed_dim(self) -> int:
        return int(self.tables.input.shape[1])

    @property
    def input_embeddings(self) -> Table:
        """A read-only view of W_in, whose rows are the word vectors."""
        return self._view(self.tables.input)

    @property
    def output_embeddings(self) -> Table:
        """A read-only view of W_out, whose rows score each word as a prediction."""
        return self._view(self.tables.output)

    def train(self, sentences: Sentences, *, progress: bool = False) -> loop.TrainStats:
        """Train on sentences of ids; a flat list of ids is one sentence.

        A later call goes on from the present tables, with the rate and statistics starting afresh.
        ``progress`` draws a bar on stderr.
        """
        self._refuse_if_diverged()
        corpus = self._as_corpus(sentences)
        engine, position = self.engine(corpus), loop.Position()
        epochs, n_tokens = self.config.epochs, corpus.n_tokens
        try:
            for _ in loop.run_epochs(
                engine, epochs, position, words_per_epoch=n_tokens, progress=progress
            ):
                pass
        except loop.DivergenceError:
            self._diverged = True
            raise
        if position.samples == 0:
            warn("nothing was learned: no sentence has two words")
        return position.stats()

    def input_vector(self, word_id: int) -> Table:
        """Return a copy of a word's vector."""
        return np.array(self.input_embeddings[self._row(word_id)])

    def cosine_similarity(self, a: int, b: int) -> float:
        """Return the cosine between two words' vectors. Rounding can take it just past 1."""
        return _core.cosine(_doubles(self.input_vector(a)), _doubles(self.input_vector(b)))

    def most_similar(self, word_id: int, top_k: int = 5) -> list[tuple[int, float]]:
        """Return up to ``top_k`` other words as (id, cosine), highest first, ties by id."""
        vector = _doubles(self.input_vector(word_id))
        table = self.input_embeddings
        cosines = [_core.cosines(_doubles(table[rows]), vector) for rows in row_blocks(table)]
        return highest(np.concatenate(cosines), top_k, leave_out=word_id)

    def _row(self, word_id: int) -> int:
        """Check an id. -1, the id of an unknown word, never means the last row."""
        if not 0 <= whole_number("a word id", word_id) < self.vocab_size:
            raise IndexError(f"a word id must be from 0 to {self.vocab_size - 1:,}, not {word_id}")
        return int(word_id)

    def _as_corpus(self, sentences: Sentences) -> Corpus:
        if not isinstance(corpus := sentences, Corpus):
            corpus = Corpus.from_ids(corpus, self.vocab_size)
        if len(corpus.counts) != self.vocab_size:
            raise ValueError(
                f"the corpus has a vocabulary of {len(corpus.counts):,} words, "
                f"but the model has {self.vocab_size:,}"
            )
        if len(corpus.ids) == 0:
            raise ValueError("the corpus is empty: there is no word to train on")
        return corpus

    def _view(self, table: Table) -> Table:
        self._refuse_if_diverged()
        return read_only(table)

    def _refuse_if_diverged(self) -> None:
        if self._diverged:
            raise ValueError("this model diverged; make a new one with a lower learning rate")


def highest(values: Doubles, top_k: int, leave_out: int = -1) -> list[tuple[int, float]]:
    top_k = max(whole_number("top_k", top_k), 0)
    ranked = np.argsort(-values, kind="stable")
    return [(int(i), float(values[i])) for i in ranked[ranked != leave_out][:top_k]]


def _doubles(values: Table) -> Doubles:
    return np.ascontiguousarray(values, np.float64)
