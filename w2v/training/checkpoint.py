"""A run's state in a .w2v file, from which the same run goes on."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v import formats
from w2v.formats import Record, StrPath
from w2v.training.loop import Position, ResumableEngine

INTERVAL = 300.0  # seconds between saves within an epoch, unless saving would take over 5% of them
_PREFIX = "state."


class Checkpoint:
    """Reads what is at ``path`` now, so that a wrong file is refused before any work."""

    def __init__(self, path: StrPath) -> None:
        self.path = os.fspath(path)
        if not self.path.lower().endswith(".w2v"):
            raise ValueError(f"a checkpoint's name must end in .w2v, unlike {self.path!r}")
        formats.check_writable(path)
        self._saved = formats.read(path, format="w2v") if os.path.exists(path) else None
        if self._saved and "checkpoint" not in self._saved.metadata:
            raise self._refusal("holds vectors, not a checkpoint (start_from trains them further)")
        self._identity: dict[str, Any] = {}
        self._due = time.monotonic() + INTERVAL

    @property
    def threads(self) -> int | None:
        """The saved run's. They set the order of work, so a smaller machine emulates them."""
        return self._saved.metadata["config"]["threads"] if self._saved else None

    def resume(self, engine: ResumableEngine, identity: dict[str, Any]) -> Position:
        """Restore the saved state, if any. ``identity`` is all that decides the run's result."""
        state = engine.state()
        self._identity = json.loads(json.dumps(identity | {"steps per epoch": engine.steps}))
        if self._saved is None:
            return Position()
        saved, self._saved = self._saved, None  # Windows cannot replace a file that is mapped
        ours, theirs = self._identity, saved.metadata["checkpoint"]["identity"]
        differing = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
        if differing:
            # The number of steps follows from the rest, unless the version of w2v has changed.
            details = "; ".join(
                f"{name} was {theirs.get(name)} and is now {ours.get(name)}"
                for name in differing
                if name != "steps per epoch" or len(differing) == 1
            )
            raise self._refusal(f"is the checkpoint of another run: {details}")
        for name, array in state.items():
            stored = saved.arrays.get(_PREFIX + name)
            if stored is None or stored.shape != array.shape:
                raise self._refusal("is damaged: its tables do not fit its settings")
            array[...] = stored
        return Position(**saved.metadata["checkpoint"]["position"])

    def after_step(
        self, engine: ResumableEngine, position: Position, snapshot: Callable[[], Record]
    ) -> None:
        """Save if an epoch has just ended or the interval is over. The file loads as vectors."""
        began = time.monotonic()
        # The loop has checked the tables only at an epoch's end.
        if position.step and (began < self._due or not engine.is_finite()):
            return
        record = snapshot()
        arrays = record.arrays | {_PREFIX + name: array for name, array in engine.state().items()}
        entry = {"identity": self._identity, "position": asdict(position)}
        metadata = record.metadata | {"checkpoint": entry}
        formats.write(replace(record, arrays=arrays, metadata=metadata), self.path)
        now = time.monotonic()
        self._due = now + max(INTERVAL, 20 * (now - began))

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(f"{self.path} {reason}; remove it, or give checkpoint another name")


def digest(plain: object, arrays: Iterable[NDArray[Any]] = ()) -> str:
    """Identify JSON data and arrays by their content."""
    sha = hashlib.sha256(json.dumps(plain).encode())
    for array in arrays:
        flat = np.ascontiguousarray(array).reshape(-1)
        for start in range(0, flat.size, 1 << 24):  # in pieces, so that Ctrl-C is heard
            sha.update(flat[start : start + (1 << 24)].data)
    return sha.hexdigest()[:12]
