"""A growing run of ids: in memory while it is small, then in a temporary file."""

import os
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from w2v._arrays import Int32s

MEMORY_IDS = 1 << 23
CHUNK_IDS = 1 << 18


class IdStore:
    def __init__(self, contents: str = "the encoded corpus (4 bytes a word)") -> None:
        """``contents`` names what is stored, for the error when the disk is full."""
        self.size, self._contents = 0, contents
        self._memory = np.empty(MEMORY_IDS, np.int32)  # pages cost nothing until written
        self._file: IO[bytes] | None = None

    def append(self, ids: Int32s) -> None:
        if self._file is None and self.size + len(ids) > len(self._memory):
            from tempfile import TemporaryFile

            # The file has no name, so the system removes it even if the process is killed.
            with self._explaining():
                self._file = TemporaryFile(buffering=0, dir=_folder())  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            self._write(self._file, 0, self._memory[: self.size])
            self._memory = np.empty(0, np.int32)
        if self._file is None:
            self._memory[self.size : self.size + len(ids)] = ids
        else:
            self._write(self._file, self.size, ids)
        self.size += len(ids)

    def chunks(self, overlap: int = 0) -> Iterator[Int32s]:
        """Yield the ids so far, each chunk with the first ``overlap`` ids of the next."""
        size = self.size
        return (
            self._read(start, min(start + CHUNK_IDS + overlap, size))
            for start in range(0, size, CHUNK_IDS)
        )

    def replace(self, chunks: Iterable[Int32s]) -> None:
        """Overwrite the ids with ``chunks``, which may be shortened ones from ``self.chunks()``."""
        self.size = 0
        for chunk in chunks:
            self.append(chunk)

    def array(self) -> Int32s:
        """Return all the ids. The array keeps the file for as long as it lives."""
        if self._file is None or self.size == 0:
            return self._memory[: self.size]
        with self._explaining():
            self._file.truncate(4 * self.size)
            return np.asarray(np.memmap(self._file, np.int32, "r+", shape=(self.size,)))

    def close(self) -> None:
        """Free the disk now, though a traceback may keep this object for long."""
        if self._file is not None:
            self._file.close()

    def _read(self, start: int, stop: int) -> Int32s:
        if self._file is None:
            return self._memory[start:stop]
        self._file.seek(4 * start)
        return np.fromfile(self._file, np.int32, stop - start)

    def _write(self, file: IO[bytes], start: int, ids: Int32s) -> None:
        data = ids.view(np.uint8).data
        with self._explaining():
            file.seek(4 * start)
            while data:
                data = data[file.write(data) :]

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OSError(
                f"cannot keep {self._contents} in {_folder()}: "
                f"{error.strerror}; set TMPDIR to a folder with more room"
            ) from error


def _folder() -> str:
    from tempfile import gettempdir

    # Many systems keep /tmp in memory, and /var/tmp on disk for large files.
    if gettempdir() == "/tmp" and "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK):
        return "/var/tmp"
    return gettempdir()
