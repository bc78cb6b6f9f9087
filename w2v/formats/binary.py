"""Reading a binary file whose parts have known sizes."""

import mmap
import os
from io import BufferedReader
from typing import Any

from w2v._arrays import BLOCK_BYTES


class Damaged(ValueError):
    def __init__(self, how: str) -> None:
        super().__init__(f"the file is damaged: {how}")


class Input:
    """A file of ``size`` bytes, or a stream of unknown size that can only be read in order."""

    def __init__(self, file: BufferedReader, size: int | None) -> None:
        self.file, self.size, self.position = file, size, 0

    def expect(self, n_bytes: int) -> None:
        if self.size is not None and self.size < (needed := self.position + n_bytes):
            raise Damaged(f"it is cut short: it has {self.size:,} of {needed:,} bytes")

    def fill(self, buffer: Any) -> Any:
        count = self.file.readinto(buffer)
        self.position += count
        if count < len(buffer):
            raise Damaged(f"it is cut short after {self.position:,} bytes")
        return buffer

    def skip(self, n_bytes: int) -> None:
        if self.size is not None:
            self.position = self.file.seek(n_bytes, os.SEEK_CUR)
            return
        for start in range(0, n_bytes, BLOCK_BYTES):
            self.fill(bytearray(min(BLOCK_BYTES, n_bytes - start)))

    def expect_end(self) -> None:
        if self.file.read(1):  # this is also when a decompressor compares its own checksum
            raise Damaged("more bytes follow its end")


def map_file(file: BufferedReader) -> mmap.mmap:
    try:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:  # ulimit -v counts mapped files too
        raise OSError(error.errno, f"Cannot map the file ({error.strerror})", file.name) from None
