"""The processes that share a run. Without ``distributed``, that is this one alone."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from w2v._checks import INT32_MAX
from w2v._machine import usable_cores
from w2v.data.corpus import Corpus
from w2v.data.reader import read_corpus
from w2v.data.rules import TextRules
from w2v.data.sources import Source
from w2v.settings import MODEL, TEXT, Settings
from w2v.training.loop import Engine, ResumableEngine
from w2v.training.methods import METHODS
from w2v.training.start import Start

Value = TypeVar("Value")

SEED_SPACING = 104_729  # between the ranks' seeds; large, so that seeds 0, 1, 2... share none


class Team:
    """A team of one. In a larger one, every rank must call the same methods in the same order."""

    rank, size = 0, 1  # rank 0 is the leader

    def gather(self, value: Value) -> list[Value]:
        """Return every rank's value."""
        return [value]

    def from_leader(self, value: Value) -> Value:
        return value

    def add_up(self, array: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(np.sum(self.gather(array), axis=0))

    def own(self, settings: Settings) -> Settings:
        """The leader alone writes files, draws the bar and calls back."""
        if not self.rank:
            return settings
        return settings.replace(output=None, checkpoint=None, callback=None, progress=False)

    def reseeded(self, settings: Settings) -> Settings:
        """Each rank draws noise words of its own."""
        if not self.rank:
            return settings
        seed = (settings.rand_seed + SEED_SPACING * self.rank) % INT32_MAX
        return settings.replace(rand_seed=seed)

    def check(self, settings: Settings, start: Start | None) -> None:
        """Refuse what ranks cannot do together, and ranks that were not asked for the same run."""
        if not settings.distributed:
            return
        if not METHODS[settings.mode].can_distribute:
            able = " or ".join(repr(mode) for mode in METHODS if METHODS[mode].can_distribute)
            raise ValueError(f"mode={settings.mode!r} cannot be distributed; use {able}")
        if settings.phrases:
            raise ValueError(
                "phrases cannot be found by a distributed run; find them in a sample of the text, "
                "on one machine, and pass that model as start_from"
            )
        values = settings.of(MODEL, TEXT).items()
        ours = {name: "a function" if callable(value) else value for name, value in values}
        ours["start_from"] = start and f"{start.vectors!r} with {start.frozen.sum():,} frozen"
        ours |= {"forget": settings.forget, "retire": settings.retire}
        ours["full_rate"] = bool(settings.full_rate)
        theirs = self.from_leader(ours)
        for name in theirs | ours:
            if ours.get(name) != theirs.get(name):
                raise ValueError(
                    f"every rank must make the same call, but {name} is {theirs.get(name)} on "
                    f"rank 0 and {ours.get(name)} on rank {self.rank}"
                )

    def threads(self, wanted: int | None) -> int:
        """Agree on the number that the leader wants, or else on all the cores there are."""
        return wanted or usable_cores()

    def read(self, source: Source, **options: Any) -> tuple[Corpus, TextRules]:
        """Return this rank's sentences, with the words and counts of the whole ``source``."""
        return read_corpus(source, **options)

    def link(
        self, engine: ResumableEngine, corpus: Corpus, settings: Settings, pauses: int
    ) -> Engine:
        """Return an engine that starts from the leader's tables and keeps them in step.

        An epoch has at least ``pauses`` steps. If any are asked for, all ranks may change their
        tables between steps, in the same way.
        """
        engine.steps = max(engine.steps, pauses)
        return engine
