"""The bytes of a file or a pipe, compressed or not."""

import io
import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any, BinaryIO, cast

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
# How a file in each of these formats begins. pzstd puts a skippable frame first.
_SIGNATURE = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9])|(?P<xz>\xfd7zXZ\0)|(?P<zst>\(\xb5/\xfd|[P-_]\*M\x18)"
)
_PIECE_BYTES = 1 << 17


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
        is_compressed: Whether they are being unpacked.
        may_be_cut: If set, compressed data that breaks off just ends, and ``is_cut`` tells so.
    """

    def __init__(self, file: Any, size: int | None, is_compressed: bool) -> None:
        self.file, self.size, self.is_compressed = file, size, is_compressed
        self.may_be_cut = self.is_cut = False
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def verify(self) -> None:
        """Read compressed data to its end, where its checksum is."""
        room = memoryview(bytearray(_PIECE_BYTES))
        while self.is_compressed and self.readinto(room):
            pass

    def readinto(self, buffer: Any) -> int:
        buffer = memoryview(buffer)  # a slice of a bytearray would be a copy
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
            file = stack.enter_context(open(os.fspath(source), "rb"))
            status = os.fstat(file.fileno())
            if stat.S_ISREG(status.st_mode) and status.st_size:  # files in /proc claim 0 bytes
                size = status.st_size
        # The content decides, because browsers unpack files and leave the .gz in the name.
        if found := _SIGNATURE.match(file.peek()):
            file, size = stack.enter_context(_decompressed(file, str(found.lastgroup))), None
        yield Stream(file, size, is_compressed=bool(found))


def _decompressed(file: BinaryIO, kind: str) -> AbstractContextManager[Any]:
    """Each library is imported only when needed, since that takes longer than a small load."""
    if kind == "bz2":
        from bz2 import BZ2Decompressor

        return _Members(file, BZ2Decompressor)
    if kind == "xz":
        from lzma import FORMAT_XZ, LZMADecompressor

        return _Members(file, lambda: LZMADecompressor(FORMAT_XZ), padding=b"\0")
    if kind == "zst":
        zstd = _zstd()
        window = zstd.DecompressionParameter.window_log_max  # the default refuses zstd --long
        options = {window: window.bounds()[1]}
        return _Members(file, lambda: zstd.ZstdDecompressor(options=options))
    from xopen import xopen

    return xopen(file, "rb", threads=0, format="gz")


class _Members(io.BufferedIOBase):
    """Decompresses each of the streams that are joined in a file, as parallel compressors write.

    Python's own bz2 and lzma files take a later stream with a damaged start, and the padding that
    xz allows, for the end of the file, and drop the rest in silence.
    """

    def __init__(self, file: BinaryIO, begin: Callable[[], Any], padding: bytes = b"") -> None:
        self._file, self._begin, self._padding = file, begin, padding
        self._member = begin()

    def read1(self, size: int = -1) -> bytes:
        output = b""
        while not output:
            data = b""
            if self._member.eof:
                data = self._member.unused_data
                while not (data := data.lstrip(self._padding)):
                    if not (data := self._file.read(_PIECE_BYTES)):
                        return b""
                self._member = self._begin()
            elif self._member.needs_input and not (data := self._file.read(_PIECE_BYTES)):
                raise EOFError
            output = self._member.decompress(data, size)
        return output


def compressed(file: BinaryIO, extension: str) -> AbstractContextManager[BinaryIO]:
    """Write to ``file`` as one of ``COMPRESSIONS``, or plainly if ``extension`` is empty."""
    if not extension:
        return nullcontext(file)
    if extension == ".zst":  # the only one whose checksum is optional, and xopen leaves it out
        zstd = _zstd()
        options = {zstd.CompressionParameter.checksum_flag: True}
        return cast(BinaryIO, zstd.open(file, "wb", options=options))
    from xopen import xopen

    return xopen(file, "wb", threads=0, format=extension[1:])


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd
