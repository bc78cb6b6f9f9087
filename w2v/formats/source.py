"""The bytes of a file, decompressed if need be, a block at a time."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import DEFAULT_BUFFER_SIZE, BufferedIOBase, BufferedReader
from typing import BinaryIO, cast

BLOCK_BYTES = 1 << 19
MAX_ROW_BYTES = 1 << 24
# Each thread keeps several blocks in memory, and one stream cannot keep more than these busy.
MAX_THREADS = 8


class Source:
    """A stream that is read once, from its start.

    Attributes:
        first: The first block.
        size: The number of bytes, where it is known in advance.
        cut: Whether a compressed stream was found to break off.
    """

    def __init__(self, stream: BufferedIOBase, size: int | None) -> None:
        self._stream = stream
        self._rest = b""
        self.size = size
        self.cut = False
        self.first = self._block(whole_lines=True)

    def blocks(self, skip: int = 0, *, whole_lines: bool = True) -> Iterator[bytes]:
        """Yield each block. Of whole lines, only the last or an overlong one lacks its end."""
        if len(self.first) > skip:
            yield self.first[skip:]
        while block := self._block(whole_lines):
            yield block

    def _block(self, whole_lines: bool) -> bytes:
        if self.cut:
            return b""
        pieces = [self._rest] if self._rest else []  # joining a single piece copies nothing
        size, self._rest = len(self._rest), b""
        # A decompressor drops what it has of the current read when its input breaks off.
        step = DEFAULT_BUFFER_SIZE if self.size is None else BLOCK_BYTES
        most = BLOCK_BYTES + MAX_ROW_BYTES if whole_lines else BLOCK_BYTES
        try:
            while size < most and (piece := self._stream.read1(step)):
                size += len(piece)
                if whole_lines and size >= BLOCK_BYTES and (end := piece.rfind(b"\n") + 1):
                    self._rest = piece[end:]
                    return b"".join([*pieces, memoryview(piece)[:end]])
                pieces.append(piece)
        except EOFError:
            self.cut = True
        except Exception as error:  # each decompressor has a class of its own
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise ValueError(f"the compressed data is damaged ({error})") from None
        return b"".join(pieces)


@contextmanager
def open_source(file: BinaryIO) -> Iterator[Source]:
    status = os.fstat(file.fileno())
    # Without a name to go by, xopen looks at the content: browsers unpack files and leave the .gz.
    with open(file.fileno(), "rb", closefd=False) as plain, _decompressed(plain) as stream:
        is_sized = stream is plain and stat.S_ISREG(status.st_mode)
        yield Source(cast(BufferedIOBase, stream), status.st_size if is_sized else None)


def _decompressed(file: BufferedReader) -> BinaryIO:
    if file.peek(1)[:1].isdigit():  # a header; the import would be a quarter of a binary load
        return file
    from xopen import xopen

    return xopen(file, "rb", threads=0)
