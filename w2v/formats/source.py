"""The bytes of a vector file, a block at a time."""

from collections.abc import Iterator
from functools import cached_property
from io import BufferedReader, TextIOWrapper

from w2v._streams import Stream
from w2v.data.kinds import identify

BLOCK_BYTES = 1 << 19
MAX_ROW_BYTES = 1 << 24
# Each thread keeps several blocks in memory, and one stream cannot keep more than these busy.
MAX_THREADS = 8


class VectorFile:
    """A stream that is read once. Its ``first`` block is at hand, to tell the format by.

    In the blocks, numbers are ASCII, rows of text end in LF, and words are in ``encoding``.
    A format that has no use for blocks reads ``file``, which is still at its start.
    """

    def __init__(self, stream: Stream, suffix: str, encoding: str) -> None:
        stream.may_be_cut = True  # the rows before the cut are counted, and may be wanted
        self.stream = stream
        self.file: BufferedReader = BufferedReader(stream)
        opening = self.file.peek()
        self.kind, self.encoding = identify(opening, suffix, encoding)
        self._text = None
        ends_in_cr = b"\r" in opening[:-1] and b"\n" not in opening
        if not self.kind.is_binary and (ends_in_cr or self.encoding[:6] in ("utf-16", "utf-32")):
            self._text = TextIOWrapper(self.file, self.encoding, "surrogateescape")
            self.encoding = "utf-8"

    @cached_property
    def first(self) -> bytes:
        return self._block(whole_lines=True)

    def blocks(self, skip: int = 0, *, whole_lines: bool = True) -> Iterator[bytes]:
        """Yield each block. With ``whole_lines``, only the last or an overlong one ends midline."""
        if len(self.first) > skip:
            yield self.first[skip:]
        while block := self._block(whole_lines):
            yield block

    def _block(self, whole_lines: bool) -> bytes:
        if self._text:
            text = self._text.read(BLOCK_BYTES) + self._text.readline(MAX_ROW_BYTES)
            return text.encode(errors="surrogateescape")
        block = self.file.read(BLOCK_BYTES)
        return block + self.file.readline(MAX_ROW_BYTES) if whole_lines else block
