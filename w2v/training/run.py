"""One run from a corpus to keyed vectors, with its checkpoints and callbacks."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Floats, row_blocks
from w2v._warnings import warn
from w2v.data.corpus import Corpus
from w2v.data.rules import TextRules
from w2v.formats import Record
from w2v.settings import MODEL, output_weight
from w2v.training import documents
from w2v.training.averaging import AveragedUpdate
from w2v.training.continuing import Update
from w2v.training.loop import Engine, NothingToTrain, Position, run_epochs
from w2v.training.plan import Plan
from w2v.training.subsampling import warn_if_little_is_kept
from w2v.training.subwords import SubwordEngine, Subwords
from w2v.vectors.word_vectors import WordVectors

STEPS_HELD = 32  # for which the pages that were read of a large corpus stay mapped
FEW_LONELY = 10  # so many words without a context are not worth a warning


class Run:
    """``corpus`` has this process's sentences, and the counts of the whole team's."""

    def __init__(self, plan: Plan, corpus: Corpus, rules: TextRules) -> None:
        self._plan, self._corpus, self._rules = plan, corpus, rules
        self._settings = settings = plan.settings_for(corpus)
        method, team, update = plan.method, plan.team, None
        # Words that never stand beside another learn nothing, and get zeros.
        self._lonely = team.add_up(corpus.count_alone()) == corpus.counts
        self._lonely &= not method.has_documents
        if plan.start:
            kind = AveragedUpdate if plan.averages else Update
            update = kind(plan.start, corpus, settings, method.predicts, team.add_up)
            self._lonely &= ~update.trained
        self._update = update
        self._sampled = corpus
        if update:
            self._sampled = replace(corpus, counts=update.counts, noise=update.noise)
        warn_if_little_is_kept(corpus.counts, self._sampled.counts, plan.given.subsample or 0)
        # Whether the vectors returned are anything but W_in, and so take memory of their own.
        self._differs = bool(output_weight(settings.table) or update or self._lonely.any())
        self._differs |= method.has_documents
        self._engine = method.engine(self._sampled, team.reseeded(settings), update, team.size)
        self._tables = self._engine.tables
        if update:
            update.load(self._tables)
        self._subwords: Subwords | None = None
        if settings.subwords:
            self._subwords = Subwords(corpus.words, self._tables, settings, update)
            if not update:
                self._subwords.spread_start()
        self._position = Position()

    def train(self) -> WordVectors:
        """Run the epochs that are left, and save the result if there is an ``output``."""
        settings, team, checkpoint = self._settings, self._plan.team, self._plan.checkpoint
        self._require_room()
        if team.from_leader(checkpoint is not None):
            identity = self._identity()  # the whole team takes part in this
            if checkpoint:
                self._position = checkpoint.resume(identity, self._state())
        self._position = position = team.from_leader(self._position)
        engine = self._linked()
        if checkpoint:
            checkpoint.begin(engine.steps)
        n_tokens, progress = self._corpus.n_tokens, bool(settings.progress)
        steps = run_epochs(
            engine, settings.epochs, position, words_per_epoch=n_tokens, progress=progress
        )
        with closing(steps):
            for _ in steps:
                if position.step % STEPS_HELD == 0:
                    self._corpus.release()
                # The loop has checked the tables only at an epoch's end.
                if checkpoint and (
                    position.step == 0
                    or (checkpoint.due and not engine.has_diverged(position.epoch_loss()))
                ):
                    with _kept_on_failure(lambda: self._vectors(keep=False)):
                        checkpoint.save(self._snapshot(), self._state(), position)
                if position.step == 0 and team.from_leader(self._told_to_stop()):
                    break
        if not position.samples:
            raise NothingToTrain(
                "there was nothing to train on: no sentence had two words left "
                "after min_count and subsample"
            )
        lonely = np.flatnonzero(self._lonely & (self._corpus.counts > 0))
        if len(lonely) > FEW_LONELY and not self._subwords:
            warn(
                f"{len(lonely):,} words, such as {self._corpus.words[lonely[0]]!r}, never stand "
                "beside another word of the vocabulary, so their vectors are zeros"
            )
        vectors = self._vectors(keep=False)
        if settings.output is not None:
            with _kept_on_failure(lambda: vectors):
                vectors.save(settings.output)
        return vectors

    def _linked(self) -> Engine:
        team, settings, subwords = self._plan.team, self._settings, self._subwords
        if subwords is None:
            return team.link(self._engine, self._sampled, settings, 0)
        subwords.settled[:] = team.from_leader(subwords.settled)
        passes = subwords.passes_per_epoch(self._corpus.n_tokens // team.size)
        engine = team.link(self._engine, self._sampled, settings, passes)
        return SubwordEngine(engine, subwords, passes, settings.epochs)

    def _require_room(self) -> None:
        n_tables = sum(a.nbytes for a in self._state().values()) / self._tables.output.nbytes
        n_tables += self._differs + self._plan.averages
        more = self._subwords.stored_bytes / self._tables.output.nbytes if self._subwords else 0
        words, dim = self._corpus.words, self._settings.embed_dim
        self._plan.outputs.require_room(words, dim, 2 + more, n_tables + more)

    def _told_to_stop(self) -> bool:
        callback, position = self._settings.callback, self._position
        if callback is None:
            return False
        answer = callback(position.epoch, position.history[-1], self._vectors(keep=True))
        return answer is True or answer is np.True_

    def _vectors(self, *, keep: bool) -> WordVectors:
        """The vectors as they are now: a copy if ``keep``, else in the tables' own memory."""
        if self._plan.method.has_documents:  # copies, so that the documents' rows can be freed
            tables = self._centred_outputs(), self._tables.output.copy()
        else:
            tables = self._tables.unpadded(keep=keep)
        record, split = self._record(*tables), self._rules.split
        record = self._update.without_retired(record) if self._update else record
        function = split if callable(split) else None
        return WordVectors.from_record(record, split=function, shared=False)

    def _snapshot(self) -> Record:
        """The vectors as they are now, as views of the tables where possible."""
        if self._plan.method.has_documents:
            return self._record(self._centred_outputs(), self._tables.output)
        if self._differs:
            return self._record(self._tables.input.copy(), self._tables.output)
        return self._record(self._tables.input, self._tables.output)

    def _centred_outputs(self) -> Floats:
        counts = self._update.total_counts if self._update else None
        counts = self._corpus.counts if counts is None else counts
        return documents.word_vectors(self._tables.output, counts, self._settings.subsample)

    def _record(self, matrix: Floats, output: Floats) -> Record:
        """Turn ``matrix`` from W_in into the returned table, in place, and describe the run."""
        counts: NDArray[np.int64] | None = self._corpus.counts
        arrays: dict[str, Any] = {"output": output}
        if self._engine.tree is not None:
            arrays["tree"] = self._engine.tree
        if self._update:
            arrays["output"] = self._update.finish(matrix, output)
            counts, arrays = self._update.total_counts, arrays if self._update.has_output else {}
        elif weight := output_weight(self._settings.table):
            for rows in row_blocks(matrix):
                matrix[rows] += weight * output[rows]
        matrix[self._lonely] = 0
        text = self._rules.to_dict()
        reading = text | {"phrases": len(text["phrases"]), "unit": self._settings.unit or "line"}
        metadata: dict[str, Any] = {
            **self._plan.source.metadata,
            "text": text,
            "config": self._settings.of(MODEL) | reading,
            "history": list(self._position.history),
            "total_loss": self._position.loss,
        }
        if (start := self._plan.start) and (forgotten := start.n_tokens - int(start.counts.sum())):
            metadata["forgotten"] = forgotten
        record = Record(self._corpus.words, matrix, counts, arrays, metadata)
        return self._subwords.finish(matrix).stored_in(record) if self._subwords else record

    def _state(self) -> dict[str, NDArray[Any]]:
        """The engine's live arrays, with the tables apart and unpadded as in a record."""
        others = {name: array for name, array in self._engine.state().items() if name != "rows"}
        if self._subwords:
            others["settled"] = self._subwords.settled
        return others | {"input": self._tables.input, "output": self._tables.output}

    def _identity(self) -> dict[str, Any]:
        """Describe all that decides the result, so that a checkpoint can tell another run."""
        from w2v.training.checkpoint import digest

        corpus, start, text = self._corpus, self._plan.start, self._rules.to_dict()
        shares = self._plan.team.gather(
            digest(None, (corpus.ids[rows] for rows in corpus.blocks()))
        )
        content = digest([list(corpus.words), text["phrases"], shares])
        identity = self._settings.of(MODEL) | {
            "split": text["split"],
            "min_count": text["min_count"],
            "the number of ranks": self._plan.team.size,
            "the corpus": f"{corpus.n_tokens:,} words, {len(corpus.words):,} distinct (#{content})",
        }
        if start:
            old = start.vectors.record
            arrays = (old.matrix, old.counts, old.arrays.get("output"))
            identity["start_from"] = f"#{digest(None, [a for a in arrays if a is not None])}"
            if start.forget:
                identity["forget"] = start.forget
            if start.full_rate:
                identity["full_rate"] = True
            identity["freeze"] = f"{start.frozen.sum():,} words (#{digest(None, [start.frozen])})"
        return identity


@contextmanager
def _kept_on_failure(vectors: Callable[[], WordVectors]) -> Iterator[None]:
    """Hand the vectors to whoever catches the error of a save."""
    try:
        yield
    except Exception as error:
        error.vectors = vectors()  # type: ignore[attr-defined]
        # A traceback shows the notes from Python 3.11 on.
        error.__notes__ = ["The vectors are not lost: they are this error's `vectors` attribute."]
        raise
