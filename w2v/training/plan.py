"""All that is settled around the reading of the corpus: files, old vectors and settings."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from w2v import formats
from w2v._checks import INT32_MAX
from w2v._machine import usable_cores
from w2v.data.corpus import Corpus
from w2v.data.files import real_places
from w2v.data.rules import TextRules
from w2v.data.sources import Source
from w2v.formats import targets
from w2v.formats.locks import claim
from w2v.settings import DECLARED, MODEL, TEXT, Objective, Settings, output_weight
from w2v.training import defaults
from w2v.training.continuing import starting_point
from w2v.training.methods import METHODS
from w2v.training.mpi.team import Team

if TYPE_CHECKING:
    from w2v.training.checkpoint import Checkpoint

FULL_UPDATE = 0.1  # the new text's share of all the text, from which it gets all the epochs
LOG_EPOCHS = 10  # for a day's log: fewer would follow drift slowly, and more overfit the day


class Plan:
    """Refuses at once whatever can be known to fail, since reading a corpus may take hours.

    ``suggested`` are the defaults that the source brings. The files to be written are locked
    against other runs until ``locks`` is closed.
    """

    def __init__(
        self, given: Settings, suggested: Mapping[str, Any], team: Team, locks: ExitStack
    ) -> None:
        self.team = team
        given = team.own(given)
        paths = [path for path in (given.output, given.checkpoint) if path is not None]
        self._targets = [Path(os.path.realpath(path)) for path in paths]
        if len(set(self._targets)) < len(self._targets):
            raise ValueError(f"the checkpoint and the output need a file each, not both {paths[0]}")
        if given.output is not None:
            targets.check_output(given.output)
        if given.checkpoint is not None:
            formats.check_target(given.checkpoint)
        for path in paths:
            locks.enter_context(claim(path))
        self.start = starting_point(given)
        self.checkpoint: Checkpoint | None = None
        if given.checkpoint is not None:
            from w2v.training import checkpoint  # other runs start sooner without hashlib

            self.checkpoint = checkpoint.Checkpoint(given.checkpoint)
        self._old: Mapping[str, Any] = self.start.config if self.start else {}
        self._is_own_task = _task(given, self._old, suggested) == _task(Settings(), {}, suggested)
        # The corpus's size changes only numbers, so any size shows what would be refused.
        trial = complete(given, self._old, suggested, n_tokens=1, vocab_size=INT32_MAX)
        self.method = METHODS[trial.mode]
        team.check(trial, self.start)
        if self.start and (self._old.get("mode") == "doc2vec") != (trial.mode == "doc2vec"):
            raise ValueError(
                "doc2vec learns another kind of word vector than the other modes, so start_from "
                "and this run must both be doc2vec, or neither; any vectors can embed texts as "
                "they are, and only a .w2v file keeps a doc2vec model"
            )
        self._may_average = (
            self.start is not None
            and self.start.vectors.counts is not None
            and self.start.lends_output(trial, self.method.predicts)
            and trial.objective == Objective.NEGATIVE_SAMPLING
            and not self.method.has_documents
        )
        if self.start and self.start.predicts and isinstance(given.start_from, str | os.PathLike):
            replaced = Path(os.path.realpath(given.start_from)) in self._targets
            if replaced and not self.start.lends_output(trial, self.method.predicts):
                raise ValueError(
                    f"this run cannot go on from the output table in {given.start_from}, which "
                    "predict_context needs, and replacing the file would lose it; write elsewhere"
                )
        saved = team.from_leader(self.checkpoint.defaults if self.checkpoint else {})
        self._suggested = {**suggested, **saved}
        saved_threads = self.checkpoint.threads if self.checkpoint else None
        self.given = given.replace(
            threads=team.threads(given.threads or saved_threads),
            progress=_is_watched() if given.progress is None else given.progress,
        )

    def read(self, source: Source) -> tuple[Corpus, TextRules]:
        """Read ``source``, and refuse words that the old vectors or the output cannot take."""
        given, start, self.source = self.given, self.start, source
        if self._targets:
            _check_apart(self._targets, source.paths)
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
        if given.output is not None:
            formats.check_writable(given.output, corpus.words)
        return corpus, rules

    @property
    def averages(self) -> bool:
        """Whether this run is an ``AveragedUpdate``. It is known once the source has been read."""
        return self._may_average and self.source.is_log

    def require_room(
        self, words: Sequence[str | int], dim: int, model_tables: float, state_tables: float
    ) -> None:
        """Refuse files that will not fit. A model and a checkpoint are so many tables large."""
        output, checkpoint = self.given.output, self.given.checkpoint
        sizes = {
            path: targets.expected_bytes(path, words, dim, n_tables)
            for path, n_tables in ((output, model_tables), (checkpoint, state_tables))
            if path is not None
        }
        targets.require_room(sizes, saved_often=checkpoint)

    def settings_for(self, corpus: Corpus) -> Settings:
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
        if self.given.epochs and not (tuned or self.start):
            window = self.given.window_size or self._suggested.get("window_size")
            return completed(defaults.for_few_epochs(settings, n_tokens, window))
        has_epochs = self.given.epochs or self._suggested.get("epochs")
        if self.averages and not has_epochs:
            epochs = round(settings.epochs * corpus.n_tokens / n_tokens)
            settings = settings.replace(epochs=max(epochs, LOG_EPOCHS))
        elif not has_epochs:
            # An update gets the epochs of all the text so far. A few lines get as little as half
            # of them, since they begin among trained vectors and are soon overfitted.
            size = min(max(corpus.n_tokens / n_tokens, self.given.forget or 0) / FULL_UPDATE, 1)
            settings = settings.replace(epochs=round(settings.epochs * (1 + size) / 2))
        if self.start and "epochs" in self._old and not (tuned or self.given.learning_rate):
            rate = defaults.rate_of_update(settings, self._old["epochs"], self.start.n_tokens)
            settings = settings.replace(learning_rate=rate)
        return settings


def _task(given: Settings, old: Mapping[str, Any], suggested: Mapping[str, Any]) -> dict[str, Any]:
    chosen = {**defaults.TASK, **suggested, **old, **given.of(MODEL)}
    return {name: chosen[name] for name in defaults.TASK}


def complete(
    given: Settings,
    old: Mapping[str, Any],
    suggested: Mapping[str, Any],
    n_tokens: int,
    vocab_size: int,
) -> Settings:
    """Fill in the model's settings: from the ``old`` model, else the source, else the method."""
    asked = given.of(MODEL)
    inherited = {name: old[name] for name in DECLARED if name in old and DECLARED[name].inherited}
    task = _task(given, old, suggested)
    if any(old.get(name, value) != value for name, value in task.items()):
        # The rest suited the old task. A W_out that starts afresh is not added to the old vectors.
        kept = {"embed_dim", "subwords"}
        if METHODS[task["mode"]].predicts and old.get("objective") == task["objective"]:
            kept |= {"table", "noise_exponent"}  # W_out goes on, and its scores depend on the noise
        inherited = {"table": "input"} | {name: old[name] for name in kept if name in old}
    if asked.get("subwords") is True:
        asked["subwords"] = old.get("subwords", defaults.SUBWORDS)
    elif asked.get("subwords") is False:  # which any mode can do, and no config records
        del asked["subwords"]
        inherited["subwords"], given = None, given.replace(subwords=None)
    fixed = Settings(**{**suggested, **inherited, **asked, **task})

    usual = METHODS[fixed.mode].defaults(fixed, n_tokens, vocab_size) | {"mode": fixed.mode}
    if unused := sorted(asked.keys() - usual.keys() - {"threads"}):
        ours = " and ".join(f"{name}={usual[name]!r}" for name in task if name in usual)
        raise ValueError(f"{unused[0]} has no meaning with {ours}")
    decided = {name: value for name, value in fixed.of(MODEL).items() if name in usual}
    settings = given.replace(**usual | decided)
    if output_weight(settings.table) and settings.objective == Objective.HIERARCHICAL_SOFTMAX:
        raise ValueError(
            f"table={settings.table!r} needs an output row for each word; a Huffman tree has none"
        )
    return settings


def _check_apart(written: Sequence[Path], paths: Sequence[formats.StrPath]) -> None:
    """Refuse a file to be written that is the corpus or lies in it, under any name."""
    # Each target and the folders that hold it. Windows ignores the case of their names.
    target_in = {os.path.normcase(place): t for t in written for place in (t, *t.parents)}
    for path in map(os.fsdecode, paths):
        if shared := target_in.keys() & map(os.path.normcase, real_places(path)):
            raise ValueError(
                f"{target_in[min(shared)]} would replace, or later be read as, text of the corpus "
                f"{path}; write somewhere else"
            )


def _is_watched() -> bool:
    """Tell whether stderr is a terminal or a notebook."""
    in_notebook = type(sys.stderr).__module__ == "ipykernel.iostream"
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())
