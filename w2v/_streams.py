"""The bytes of a file or a pipe, compressed or not."""

import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, BinaryIO

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


def split_name(path: str | os.PathLike[str]) -> tuple[str, str]:
    """Return the extensions of the content and of the compression; either may be empty."""
    stem, last = os.path.splitext(os.fspath(path).lower())
    return (os.path.splitext(stem)[1], last) if last in COMPRESSIONS else (last, "")


@dataclass(frozen=True)
class Stream:
    """Decompressed bytes. ``size`` is known only where they lie on disk as they are."""

    file: Any
    size: int | None

    def read(self, size: int, *, fill: bool = True) -> bytes:
        """Raise EOFError where compressed data breaks off, and ValueError where it is damaged.

        To ``fill`` takes several reads, and an error loses what the earlier ones gave.
        """
        try:
            return bytes(self.file.read(size) if fill else self.file.read1(size))
        except Exception as error:  # each decompressor has a class of its own
            if isinstance(error, EOFError | MemoryError) or getattr(error, "errno", None):
                raise
            raise ValueError(f"the compressed data is damaged ({error})") from None


@contextmanager
def open_stream(path: str | os.PathLike[str]) -> Iterator[Stream]:
    # Without a name to go by, xopen looks at the content: browsers unpack files and leave the .gz.
    with open(os.fspath(path), "rb", 0) as named, open(named.fileno(), "rb", closefd=False) as file:
        status = os.fstat(file.fileno())
        with decompressed(file, status.st_size if stat.S_ISREG(status.st_mode) else None) as stream:
            yield stream


@contextmanager
def decompressed(file: Any, size: int | None = None) -> Iterator[Stream]:
    """Read a buffered ``file`` of ``size`` bytes from where it stands, and leave it open."""
    # Few plain files begin as a compressed one must, and the import outlasts a small load.
    if file.peek(1)[:1] in b"\x1fB\xfd(":
        from xopen import xopen

        if (content := xopen(file, "rb", threads=0)) is not file:
            with content:
                yield Stream(content, None)
            return
    yield Stream(file, size)


def compressed(file: BinaryIO, extension: str) -> AbstractContextManager[BinaryIO]:
    """Write to ``file`` as one of ``COMPRESSIONS``, or plainly if ``extension`` is empty."""
    if not extension:
        return nullcontext(file)
    from xopen import xopen

    return xopen(file, "wb", threads=0, format=extension[1:])
