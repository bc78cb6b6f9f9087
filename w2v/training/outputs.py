"""The files that a run will write: its output and its checkpoint."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from w2v import formats
from w2v.data.files import real_places
from w2v.formats import StrPath, targets
from w2v.formats.locks import claim
from w2v.settings import Settings


class Outputs:
    """Refuses files that cannot be written, and locks the rest until ``locks`` is closed."""

    def __init__(self, settings: Settings, locks: ExitStack) -> None:
        self._output, self._checkpoint = settings.output, settings.checkpoint
        paths = [path for path in (self._output, self._checkpoint) if path is not None]
        self._places = [Path(os.path.realpath(path)) for path in paths]
        if len(set(self._places)) < len(self._places):
            raise ValueError(f"the checkpoint and the output need a file each, not both {paths[0]}")
        if self._output is not None:
            targets.check_output(self._output)
        if self._checkpoint is not None:
            formats.check_target(self._checkpoint)
        for path in paths:
            locks.enter_context(claim(path))

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str | os.PathLike) and Path(os.path.realpath(path)) in self._places

    def check_apart_from(self, corpus_paths: Sequence[StrPath]) -> None:
        """Refuse a file to be written that is the corpus or lies in it, under any name."""
        if not self._places:
            return
        # Each file and the folders that hold it. Windows ignores the case of their names.
        file_in = {os.path.normcase(at): f for f in self._places for at in (f, *f.parents)}
        for path in map(os.fsdecode, corpus_paths):
            if shared := file_in.keys() & map(os.path.normcase, real_places(path)):
                raise ValueError(
                    f"{file_in[min(shared)]} would replace, or later be read as, text of the "
                    f"corpus {path}; write somewhere else"
                )

    def check_words(self, words: Sequence[str | int]) -> None:
        """Refuse words that the output's format cannot hold."""
        if self._output is not None:
            formats.check_writable(self._output, words)

    def require_room(
        self, words: Sequence[str | int], dim: int, model_tables: float, state_tables: float
    ) -> None:
        """Refuse files that will not fit. A model and a checkpoint are so many tables large."""
        sizes = {
            path: targets.expected_bytes(path, words, dim, n_tables)
            for path, n_tables in ((self._output, model_tables), (self._checkpoint, state_tables))
            if path is not None
        }
        targets.require_room(sizes, saved_often=self._checkpoint)
