"""A run's state in a .w2v file, from which the same run goes on."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v import formats
from w2v._arrays import row_blocks
from w2v.data.corpus import Corpus
from w2v.data.rules import TextRules
from w2v.formats import Record, StrPath
from w2v.formats.atomic import is_mounted
from w2v.formats.targets import has_content
from w2v.settings import MODEL, Settings
from w2v.training.loop import Position
from w2v.training.mpi.team import Team
from w2v.training.start import Start

State = dict[str, NDArray[Any]]

# Within an epoch, saves are this many seconds apart, or this many times as long as one takes.
INTERVAL, INTERVAL_IN_SAVES = 300.0, 20
_PREFIX = "state."
_BY_SIZE = (  # the settings whose defaults follow from the corpus's size
    "min_count", "window_size", "negative_num", "noise_exponent", "epochs", "learning_rate",
    "subsample", "table",
)  # fmt: skip


class Checkpoint:
    """Reads what is at ``path`` now, so that a wrong file is refused before any work."""

    def __init__(self, path: StrPath) -> None:
        self.path = os.fspath(path)
        if not self.path.lower().endswith(".w2v"):
            raise ValueError(f"a checkpoint's name must end in .w2v, unlike {self.path!r}")
        if is_mounted(path):
            raise ValueError(
                f"{self.path} is mounted by itself, so a kill during a save would destroy the "
                "checkpoint; mount its folder instead"
            )
        self._saved = formats.read(path, format="w2v") if has_content(path) else None
        if self._saved and "checkpoint" not in self._saved.metadata:
            raise self._refusal("holds vectors, not a checkpoint (start_from trains them further)")
        self._identity: dict[str, Any] = {}
        self._steps: int | None = None
        self._next_save = 0.0
        self.defaults = _kept_defaults(self._saved.metadata) if self._saved else {}

    @property
    def threads(self) -> int | None:
        """The saved run's number of threads. The result depends on it, so it is kept."""
        return self._saved.metadata["config"]["threads"] if self._saved else None

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next_save

    def resume(self, identity: dict[str, Any], state: State) -> Position:
        """Restore the saved run, if any, into ``state``. ``identity`` decides a run's result."""
        self._identity = ours = json.loads(json.dumps(identity))
        if self._saved is None:
            return Position()
        saved, self._saved = self._saved, None  # so that its memory is freed
        entry = saved.metadata["checkpoint"]
        theirs = entry["identity"]
        if differing := [name for name in ours | theirs if ours.get(name) != theirs.get(name)]:
            details = "; ".join(
                f"{name} was {theirs.get(name)} and is now {ours.get(name)}" for name in differing
            )
            raise self._refusal(f"is the checkpoint of another run: {details}")
        for name, array in state.items():
            stored = saved.arrays.get(_PREFIX + name, _visible(saved).get(name))
            if stored is None or stored.shape != array.shape:
                raise self._refusal("is damaged: its tables do not fit its settings")
            for rows in row_blocks(array):
                array[rows] = stored[rows]
        # A file of version 1 has no checksums of its own, but has this digest of the tables.
        if "checksum" in entry and _digest(list(state), state.values()) != entry["checksum"]:
            raise self._refusal("is damaged: its tables do not match their checksum")
        position = Position(**entry["position"])
        self._steps = entry["steps"] if position.step else None
        return position

    def begin(self, steps: int) -> None:
        """Start the clock for a run with ``steps`` to an epoch."""
        if self._steps not in (None, steps):
            raise self._refusal("was saved within an epoch by another version of w2v")
        self._steps, self._next_save = steps, time.monotonic() + INTERVAL

    def save(self, vectors: Record, state: State, position: Position) -> None:
        """Write ``vectors``, so that the file loads like any other, and the rest of ``state``."""
        began, visible = time.monotonic(), _visible(vectors)
        rest = {_PREFIX + name: a for name, a in state.items() if a is not visible.get(name)}
        entry = {"identity": self._identity, "position": asdict(position), "steps": self._steps}
        metadata = vectors.metadata | {"checkpoint": entry | {"defaults": self.defaults}}
        formats.write(replace(vectors, arrays=vectors.arrays | rest, metadata=metadata), self.path)
        now = time.monotonic()
        self._next_save = now + max(INTERVAL, INTERVAL_IN_SAVES * (now - began))

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(f"{self.path} {reason}; remove it, or give checkpoint another name")


def identity_of(
    settings: Settings, corpus: Corpus, rules: TextRules, start: Start | None, team: Team
) -> dict[str, Any]:
    """Describe all that decides a run's result. The whole team must take part in this."""
    text = rules.to_dict()
    shares = team.gather(_digest(None, (corpus.ids[rows] for rows in corpus.blocks())))
    content = _digest([list(corpus.words), text["phrases"], shares])
    identity = settings.of(MODEL) | {
        "split": text["split"],
        "min_count": text["min_count"],
        "the number of ranks": team.size,
        "the corpus": f"{corpus.n_tokens:,} words, {len(corpus.words):,} distinct (#{content})",
    }
    if start:
        old = start.vectors.record
        arrays = (old.matrix, old.counts, old.arrays.get("output"))
        identity["start_from"] = f"#{_digest(None, [a for a in arrays if a is not None])}"
        if start.forget:
            identity["forget"] = start.forget
        if start.full_rate:
            identity["full_rate"] = True
        identity["freeze"] = f"{start.frozen.sum():,} words (#{_digest(None, [start.frozen])})"
    return identity


def _kept_defaults(metadata: dict[str, Any]) -> dict[str, Any]:
    """Return what a saved run chose, where this release's defaults might choose otherwise."""
    entry, split = metadata["checkpoint"], metadata["text"]["split"]
    by_size = {name: metadata["config"].get(name) for name in _BY_SIZE}
    chosen: dict[str, Any] = entry.get("defaults", by_size)  # version 1 has no such entry
    return chosen | {"split": None if split == "function" else split}


def _digest(plain: object, arrays: Iterable[NDArray[Any]] = ()) -> str:
    """Identify JSON data and arrays by their content."""
    sha = hashlib.sha256(json.dumps(plain).encode())
    for array in arrays:
        for rows in row_blocks(array):
            sha.update(np.ascontiguousarray(array[rows]).data)
    return sha.hexdigest()[:12]


def _visible(vectors: Record) -> State:
    """Return the arrays that a record already stores, under the names that a state uses."""
    return vectors.arrays | {"input": vectors.matrix}
