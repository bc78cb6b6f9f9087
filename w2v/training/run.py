"""One run from a corpus to keyed vectors, with its checkpoints and callbacks."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from w2v._checks import INT32_MAX
from w2v.data.corpus import Corpus
from w2v.data.rules import TextRules
from w2v.formats import Record
from w2v.textbook.word2vec import Word2Vec
from w2v.training.continuing import Floats, Start, Update
from w2v.training.defaults import Settings
from w2v.training.fast import FastEngine
from w2v.training.glove.engine import GloVeEngine
from w2v.training.glove.model import GloVe
from w2v.training.loop import Position, run_epochs
from w2v.training.team import Team
from w2v.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    from w2v.training.checkpoint import Checkpoint

Callback = Callable[[int, float, WordVectors], object]


class Run:
    """``corpus`` has this rank's sentences, and the counts of the whole ``team``'s."""

    def __init__(
        self, corpus: Corpus, rules: TextRules, settings: Settings, start: Start | None, team: Team
    ) -> None:
        self._corpus, self._rules, self._settings = corpus, rules, settings
        self._start, self._team = start, team
        self._n_words = int(corpus.counts.sum())
        self._update = update = Update(start, corpus, settings.keywords, team) if start else None
        size, config = len(corpus.words), settings.config
        if team.rank:  # each rank needs noise words of its own
            config = replace(config, rand_seed=(config.rand_seed + 104_729 * team.rank) % INT32_MAX)
        model = GloVe(size, config) if isinstance(config, GloVe.Config) else Word2Vec(size, config)
        if update and isinstance(model, Word2Vec):
            corpus, model.tree = replace(corpus, counts=update.counts), update.tree
        self._sampled = corpus
        engine = model.engine(corpus, update.mobility if update else None)
        assert isinstance(engine, FastEngine | GloVeEngine)
        self._engine, self._tables = engine, engine.tables
        self._tree = model.tree if isinstance(model, Word2Vec) else None
        if update:
            update.load(self._tables)
        self._position = Position()

    def train(
        self, checkpoint: "Checkpoint | None", callback: Callback | None, progress: bool
    ) -> WordVectors:
        """Only the team's leader has a checkpoint or a callback."""
        team = self._team
        if team.from_leader(checkpoint is not None):
            identity = self._identity()
            if checkpoint:
                self._position = checkpoint.resume(identity, self._state())
        self._position = team.from_leader(self._position)
        engine = team.link(self._engine, self._sampled, self._settings.config)
        if checkpoint:
            checkpoint.begin(engine.steps)
        epochs = self._settings.config.epochs
        steps = run_epochs(
            engine, epochs, self._position, words_per_epoch=self._n_words, progress=progress
        )
        with closing(steps):
            for position in steps:
                # The loop has checked the tables only at an epoch's end.
                if checkpoint and (
                    position.step == 0
                    or (checkpoint.due and not engine.has_diverged(position.epoch_loss()))
                ):
                    checkpoint.save(self._snapshot(), self._state(), position)
                if position.step == 0 and team.from_leader(self._told_to_stop(callback)):
                    break
        if not self._position.samples:
            raise ValueError(
                "there was nothing to train on: no sentence had two words left "
                "after min_count and subsample"
            )
        return self._vectors(keep=False)

    def _told_to_stop(self, callback: Callback | None) -> bool:
        if callback is None:
            return False
        answer = callback(
            self._position.epoch, self._position.history[-1], self._vectors(keep=True)
        )
        return answer is True or answer is np.True_

    def _vectors(self, *, keep: bool) -> WordVectors:
        """The vectors as they are now: a copy if ``keep``, else in the tables' own memory."""
        record, split = self._record(*self._tables.unpadded(keep=keep)), self._rules.split
        return WordVectors.from_record(record, split=split if callable(split) else None)

    def _snapshot(self) -> Record:
        """The vectors as they are now, as views of the tables where possible."""
        if self._settings.table == "sum" or self._update:
            return self._record(self._tables.input.copy(), self._tables.output)
        return self._record(self._tables.input, self._tables.output)

    def _record(self, matrix: Floats, output: Floats) -> Record:
        """``matrix`` is W_in, and becomes the returned table in place."""
        counts: NDArray[np.int64] | None = self._corpus.counts
        arrays: dict[str, Any] = {"output": output}
        if self._tree is not None:
            arrays["tree"] = self._tree
        if self._update:
            self._update.finish(matrix, output)
            counts, arrays = self._update.total_counts, arrays if self._update.has_output else {}
        elif self._settings.table == "sum":
            matrix += output
        metadata = {
            "text": self._rules.to_dict(),
            "config": self._settings.keywords | {"min_count": self._rules.min_count},
            "history": list(self._position.history),
        }
        return Record(self._corpus.words, matrix, counts, arrays, metadata)

    def _state(self) -> dict[str, NDArray[Any]]:
        """The engine's live arrays, with the tables apart and unpadded as in a record."""
        others = {name: array for name, array in self._engine.state().items() if name != "rows"}
        return others | {"input": self._tables.input, "output": self._tables.output}

    def _identity(self) -> dict[str, Any]:
        """All that decides the result."""
        from w2v.training.checkpoint import digest

        corpus, start, text = self._corpus, self._start, self._rules.to_dict()
        shares = self._team.gather(digest(None, [corpus.ids]))
        content = digest([list(corpus.words), text["phrases"], shares])
        identity = self._settings.keywords | {
            "split": text["split"],
            "min_count": text["min_count"],
            "the number of ranks": self._team.size,
            "the corpus": f"{self._n_words:,} words, {len(corpus.words):,} distinct (#{content})",
        }
        if start:
            old = start.vectors.record
            arrays = (old.matrix, old.counts, old.arrays.get("output"))
            identity["start_from"] = f"#{digest(None, [a for a in arrays if a is not None])}"
            identity["freeze"] = f"{start.frozen.sum():,} words (#{digest(None, [start.frozen])})"
        return identity
