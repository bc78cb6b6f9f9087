"""One run from a corpus to keyed vectors, with its checkpoints and callbacks."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np

from w2v.formats import Record
from w2v.text.corpus import Corpus
from w2v.text.rules import TextRules
from w2v.training.continuing import Start
from w2v.training.defaults import Settings
from w2v.training.fast import FastEngine
from w2v.training.glove.engine import GloVeEngine
from w2v.training.glove.model import GloVe
from w2v.training.loop import Position, run_epochs
from w2v.training.word2vec import Word2Vec
from w2v.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    from w2v.training.checkpoint import Checkpoint

Callback = Callable[[int, float, WordVectors], object]


class Run:
    def __init__(
        self, corpus: Corpus, rules: TextRules, settings: Settings, start: Start | None
    ) -> None:
        self._corpus, self._rules, self._settings, self._start = corpus, rules, settings, start
        self._n_words = int(corpus.counts.sum())
        size, config = len(corpus.words), settings.config
        model = GloVe(size, config) if isinstance(config, GloVe.Config) else Word2Vec(size, config)
        mobility = start.mobility(corpus.counts, settings.keywords) if start else None
        engine = model.engine(corpus, mobility)
        assert isinstance(engine, FastEngine | GloVeEngine)
        self._engine, self._tables = engine, engine.tables
        self._tree = model.tree if isinstance(model, Word2Vec) else None
        if start:
            start.load(self._tables, settings.keywords)
        self._position = Position()

    def train(
        self, checkpoint: "Checkpoint | None", callback: Callback | None, progress: bool
    ) -> WordVectors:
        if checkpoint:
            self._position = checkpoint.resume(self._engine, self._identity())
        steps = run_epochs(
            self._engine,
            self._settings.config.epochs,
            self._position,
            words_per_epoch=self._n_words,
            progress=progress,
        )
        with closing(steps):
            for position in steps:
                if checkpoint:
                    checkpoint.after_step(self._engine, position, self._record)
                if callback and position.step == 0:
                    vectors = self._vectors(self._record())
                    answer = callback(position.epoch, position.history[-1], vectors)
                    if answer is True or answer is np.True_:
                        break
        if not self._position.samples:
            raise ValueError(
                "there was nothing to train on: no sentence had two words left "
                "after min_count and subsample"
            )
        return self._vectors(self._record(last=True))

    def _record(self, *, last: bool = False) -> Record:
        """The vectors as they are now. The last record takes over the tables' memory."""
        matrix, output = self._tables.unpadded(keep=not last)
        if self._settings.table == "sum":
            matrix += output
        counts = (
            self._start.total_counts(self._corpus.counts) if self._start else self._corpus.counts
        )
        if self._start:
            self._start.restore_frozen(matrix)
        arrays: dict[str, Any] = {"output": output}
        if self._tree is not None:
            arrays["tree"] = self._tree
        metadata = {
            "text": self._rules.to_dict(),
            "config": self._settings.keywords | {"min_count": self._rules.min_count},
            "history": list(self._position.history),
        }
        return Record(self._corpus.words, matrix, counts, arrays, metadata)

    def _vectors(self, record: Record) -> WordVectors:
        split = self._rules.split
        return WordVectors.from_record(record, split=split if callable(split) else None)

    def _identity(self) -> dict[str, Any]:
        from w2v.training.checkpoint import digest

        corpus, start, text = self._corpus, self._start, self._rules.to_dict()
        content = digest([list(corpus.words), text["phrases"]], [corpus.ids])
        identity = self._settings.keywords | {
            "split": text["split"],
            "min_count": text["min_count"],
            "the corpus": f"{self._n_words:,} words, {len(corpus.words):,} distinct (#{content})",
        }
        if start:
            identity["start_from"] = f"#{digest(None, [start.vectors.matrix])}"
            identity["freeze"] = f"{start.frozen.sum():,} words (#{digest(None, [start.frozen])})"
        return identity
