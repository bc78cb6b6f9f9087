"""The bytes of a file or a pipe, compressed or not."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any, BinaryIO

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_FIRST_BYTES = b"\x1fB\xfd("  # of a file in each of these formats


class CompressionError(ValueError):
    """Compressed data is damaged or breaks off."""


def split_name(path: str | os.PathLike[str]) -> tuple[str, str]:
    """Return the extensions of the content and of the compression; either may be empty."""
    stem, last = os.path.splitext(os.fspath(path).lower())
    return (os.path.splitext(stem)[1], last) if last in COMPRESSIONS else (last, "")


class Stream(io.RawIOBase):
    """Decompressed bytes, to be read through an ``io.BufferedReader``.

    Attributes:
        size: The number of bytes, known only where they lie on disk as they are.
        may_be_cut: If set, compressed data that breaks off just ends, and ``is_cut`` tells so.
    """

    def __init__(self, file: Any, size: int | None) -> None:
        self.file, self.size = file, size
        self.may_be_cut = self.is_cut = False
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self.size is not None:
            buffer = buffer[: self.size - self._position]
        elif self.may_be_cut:  # a decompressor drops all of the read in which its input ends
            buffer = buffer[: io.DEFAULT_BUFFER_SIZE]
        try:
            count: int = 0 if self.is_cut else self.file.readinto1(buffer)
        except EOFError:
            if not self.may_be_cut:
                raise CompressionError("the compressed data breaks off") from None
            self.is_cut, count = True, 0
        except Exception as error:  # each decompressor has a class of its own
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise CompressionError(f"the compressed data is damaged ({error})") from None
        self._position += count
        return count


@contextmanager
def open_stream(source: str | os.PathLike[str] | BinaryIO) -> Iterator[Stream]:
    """Open a path, or read standard input's buffer and leave it open."""
    with ExitStack() as stack:
        file: Any = source
        size = None
        if isinstance(source, str | os.PathLike):
            # xopen would trust a name, but browsers unpack files and leave the .gz. So it gets
            # a file without a name, and goes by the content.
            descriptor = stack.enter_context(open(os.fspath(source), "rb", 0)).fileno()
            file = stack.enter_context(open(descriptor, "rb", closefd=False))
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode) and status.st_size:  # files in /proc claim 0 bytes
                size = status.st_size
        if file.peek(1)[:1] in _FIRST_BYTES:  # importing xopen takes longer than a small load
            from xopen import xopen

            if (content := xopen(file, "rb", threads=0)) is not file:
                file, size = stack.enter_context(content), None
        yield Stream(file, size)


def compressed(file: BinaryIO, extension: str) -> AbstractContextManager[BinaryIO]:
    """Write to ``file`` as one of ``COMPRESSIONS``, or plainly if ``extension`` is empty."""
    if not extension:
        return nullcontext(file)
    from xopen import xopen

    return xopen(file, "wb", threads=0, format=extension[1:])
