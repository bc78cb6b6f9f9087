"""One run from a corpus to keyed vectors, with its checkpoints and callbacks."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v._warnings import warn
from w2v.data.corpus import Corpus, NothingToTrain
from w2v.data.rules import TextRules
from w2v.training.averaging import AveragedUpdate
from w2v.training.continuing import Update
from w2v.training.loop import Engine, Position, run_epochs
from w2v.training.plan import Plan
from w2v.training.result import Result
from w2v.training.subsampling import warn_if_little_is_kept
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
        lonely = team.add_up(corpus.count_alone()) == corpus.counts
        lonely &= not method.has_documents
        self._sampled = corpus  # with the counts that the subsampling and the noise go by
        if plan.start:
            kind = AveragedUpdate if plan.averages else Update
            update = kind(plan.start, corpus, settings, method.predicts, team.add_up)
            lonely &= ~update.trained
            noise = corpus.noise if update.noise is None else update.noise
            self._sampled = replace(corpus, counts=update.counts, noise=noise)
        warn_if_little_is_kept(corpus.counts, self._sampled.counts, plan.given.subsample or 0)
        engine = method.engine(self._sampled, team.reseeded(settings), update, team.size)
        if update:
            update.load(engine.tables)
        subwords = None
        if settings.subwords:
            from w2v.training.subwords import Subwords  # other runs start sooner without it

            subwords = Subwords(corpus.words, engine.tables, settings, update)
            if not update:
                subwords.spread_start()
        self._engine, self._subwords = engine, subwords
        self._result = Result(plan, settings, corpus, rules, engine, update, subwords, lonely)

    def train(self) -> WordVectors:
        """Run the epochs that are left, and save the result if there is an ``output``."""
        settings, team, checkpoint = self._settings, self._plan.team, self._plan.checkpoint
        self._require_room()
        position = self._first_position()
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
                    with _kept_on_failure(lambda: self._result.vectors(position, keep=False)):
                        checkpoint.save(self._result.snapshot(position), self._state(), position)
                if position.step == 0 and team.from_leader(self._told_to_stop(position)):
                    break
        if not position.samples:
            raise NothingToTrain(
                "there was nothing to train on: no sentence had two words left "
                "after min_count and subsample"
            )
        lonely = np.flatnonzero(self._result.lonely & (self._corpus.counts > 0))
        if len(lonely) > FEW_LONELY and not self._subwords:
            warn(
                f"{len(lonely):,} words, such as {self._corpus.words[lonely[0]]!r}, never stand "
                "beside another word of the vocabulary, so their vectors are zeros"
            )
        vectors = self._result.vectors(position, keep=False)
        if settings.output is not None:
            with _kept_on_failure(lambda: vectors):
                vectors.save(settings.output)
        return vectors

    def _first_position(self) -> Position:
        """Restore the leader's checkpoint, if it has one."""
        plan, position = self._plan, Position()
        if plan.team.from_leader(plan.checkpoint is not None):
            from w2v.training.checkpoint import identity_of

            identity = identity_of(self._settings, self._corpus, self._rules, plan.start, plan.team)
            if plan.checkpoint:
                position = plan.checkpoint.resume(identity, self._state())
        return plan.team.from_leader(position)

    def _linked(self) -> Engine:
        """Wrap the engine in the team's merges and the passes over n-grams, if there are any."""
        team, settings, subwords = self._plan.team, self._settings, self._subwords
        if subwords is None:
            return team.link(self._engine, self._sampled, settings, 0)
        from w2v.training.subwords import SubwordEngine

        subwords.settled[:] = team.from_leader(subwords.settled)
        passes = subwords.passes_per_epoch(self._corpus.n_tokens // team.size)
        engine = team.link(self._engine, self._sampled, settings, passes)
        return SubwordEngine(engine, subwords, passes, settings.epochs)

    def _require_room(self) -> None:
        table_bytes = self._engine.tables.output.nbytes
        n_tables = sum(array.nbytes for array in self._state().values()) / table_bytes
        n_tables += self._result.differs + self._plan.averages  # these are stored beside the state
        more = self._subwords.stored_bytes / table_bytes if self._subwords else 0
        words, dim = self._corpus.words, self._settings.embed_dim
        self._plan.outputs.require_room(words, dim, 2 + more, n_tables + more)

    def _told_to_stop(self, position: Position) -> bool:
        if self._settings.callback is None:
            return False
        vectors = self._result.vectors(position, keep=True)
        answer = self._settings.callback(position.epoch, position.history[-1], vectors)
        return answer is True or answer is np.True_

    def _state(self) -> dict[str, NDArray[Any]]:
        """The engine's live arrays, with the tables apart and unpadded as in a record."""
        others = {name: array for name, array in self._engine.state().items() if name != "rows"}
        if self._subwords:
            others["settled"] = self._subwords.settled
        return others | {"input": self._engine.tables.input, "output": self._engine.tables.output}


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
