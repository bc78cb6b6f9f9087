"""All that is settled around the reading of the corpus: files, old vectors and settings."""

import sys
from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from w2v._checks import INT32_MAX
from w2v._machine import usable_cores
from w2v.data.corpus import Corpus
from w2v.data.rules import TextRules
from w2v.data.sources import Source, unit_of
from w2v.settings import TEXT, Settings
from w2v.training import defaults
from w2v.training.averaging import can_average
from w2v.training.completing import complete, task_of
from w2v.training.methods import METHODS
from w2v.training.mpi.team import Team
from w2v.training.outputs import Outputs
from w2v.training.start import Start, starting_point

if TYPE_CHECKING:
    from w2v.training.checkpoint import Checkpoint


class Plan:
    """Refuses at once whatever can be known to fail, since reading a corpus may take hours.

    ``suggested`` are the defaults that the source brings. The files to be written are locked
    against other runs until ``locks`` is closed.

    Attributes:
        given: The caller's settings, with ``unit``, ``threads`` and ``progress`` decided.
        old_unit: What makes a document for ``start_from``, if that is a doc2vec model.
        averages: Whether the run is an ``AveragedUpdate``. It is set by ``read``.
    """

    def __init__(
        self, given: Settings, suggested: Mapping[str, Any], team: Team, locks: ExitStack
    ) -> None:
        self.team = team
        given = team.own(given)
        self.outputs = Outputs(given, locks)
        self.start = starting_point(given)
        self.checkpoint: Checkpoint | None = None
        if given.checkpoint is not None:
            from w2v.training import checkpoint  # other runs start sooner without hashlib

            self.checkpoint = checkpoint.Checkpoint(given.checkpoint)
        self._old: Mapping[str, Any] = self.start.config if self.start else {}
        self.old_unit = unit_of(self._old)
        # What a source has tuned holds only for the mode and objective that it suggests.
        own_task = task_of(Settings(), {}, suggested)
        self._is_own_task = task_of(given, self._old, suggested) == own_task
        # The corpus's size changes only numbers, so any size shows what would be refused.
        trial = complete(given, self._old, suggested, n_tokens=1, vocab_size=INT32_MAX)
        self._trial, self.method = trial, METHODS[trial.mode]
        team.check(trial, self.start)
        if self.start:
            self._check_start(self.start, trial)
        saved = team.from_leader(self.checkpoint.defaults if self.checkpoint else {})
        self._suggested = {**suggested, **saved}
        saved_threads = self.checkpoint.threads if self.checkpoint else None
        self.given = given.replace(
            unit=given.unit or self.old_unit,
            threads=team.threads(given.threads or saved_threads),
            progress=_is_watched() if given.progress is None else given.progress,
        )

    def _check_start(self, start: Start, trial: Settings) -> None:
        """Refuse old vectors that this kind of run cannot go on from, or would do harm to."""
        if (start.config.get("mode") == "doc2vec") != (trial.mode == "doc2vec"):
            raise ValueError(
                "doc2vec learns another kind of word vector than the other modes, so start_from "
                "and this run must both be doc2vec, or neither; any vectors can embed texts as "
                "they are, and only a .w2v file keeps a doc2vec model"
            )
        loses_output = start.predicts and not start.lends_output(trial, self.method.predicts)
        if loses_output and trial.start_from in self.outputs:
            raise ValueError(
                f"this run cannot go on from the output table in {trial.start_from}, which "
                "predict_context needs, and replacing the file would lose it; write elsewhere"
            )

    def read(self, source: Source) -> tuple[Corpus, TextRules]:
        """Read ``source``, and refuse words that the old vectors or the output cannot take."""
        given, start, self.source = self.given, self.start, source
        self.averages = bool(start and source.is_log and can_average(start, self._trial))
        self.outputs.check_apart_from(source.paths)
        corpus, rules = self.team.read(
            source,
            **Settings(**self._suggested).of(TEXT) | given.of(TEXT),
            threads=min(given.threads or 1, usable_cores()),
            progress=given.progress,
            rules=start.vectors.rules if start else None,
            known=start.vectors.words if start else (),
        )
        if start:
            start.check_spelling(corpus, rules, split_given=given.split is not None)
        self.outputs.check_words(corpus.words)
        return corpus, rules

    def settings_for(self, corpus: Corpus) -> Settings:
        """Give every setting its final value, now that the corpus's size is known."""
        n_tokens = corpus.n_tokens + (self.start.n_tokens if self.start else 0)
        tuned = self.source.tuned(n_tokens) if self._is_own_task else {}
        if self.method.has_documents:
            n_documents = len(corpus.ids) - corpus.n_tokens
            if n_documents == 1 and not self.start:
                raise ValueError(
                    "doc2vec learns from what tells documents apart, but this corpus is only one; "
                    "each line is a document, unless unit= (--unit) says otherwise"
                )
            tuned = defaults.for_documents(corpus.n_tokens / n_documents) | tuned

        def completed(tuned: dict[str, Any]) -> Settings:
            suggested = tuned | self._suggested
            return complete(self.given, self._old, suggested, n_tokens, len(corpus.words))

        settings = completed(tuned)
        if self.start:
            return self._for_update(settings, corpus.n_tokens / n_tokens, is_tuned=bool(tuned))
        if self.given.epochs and not tuned:
            window = self.given.window_size or self._suggested.get("window_size")
            return completed(defaults.for_few_epochs(settings, n_tokens, window))
        return settings

    def _for_update(self, settings: Settings, share: float, is_tuned: bool) -> Settings:
        """Suit the epochs and the rate to new text that is this ``share`` of all so far."""
        if not (self.given.epochs or self._suggested.get("epochs")):
            choose = defaults.epochs_of_log if self.averages else defaults.epochs_of_update
            settings = settings.replace(epochs=choose(settings, share))
        if self.start and "epochs" in self._old and not (is_tuned or self.given.learning_rate):
            rate = defaults.rate_of_update(settings, self._old["epochs"], self.start.n_tokens)
            settings = settings.replace(learning_rate=rate)
        return settings


def _is_watched() -> bool:
    """Tell whether stderr is a terminal or a notebook."""
    in_notebook = type(sys.stderr).__module__ == "ipykernel.iostream"
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())
