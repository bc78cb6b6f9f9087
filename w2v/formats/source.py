"""The bytes of a vector file, a block at a time."""

from collections.abc import Iterator
from io import BufferedReader

from w2v._streams import Stream

BLOCK_BYTES = 1 << 19
MAX_ROW_BYTES = 1 << 24
# Each thread keeps several blocks in memory, and one stream cannot keep more than these busy.
MAX_THREADS = 8


class VectorFile:
    """A stream that is read once. Its ``first`` block is at hand, to tell the format by."""

    def __init__(self, stream: Stream) -> None:
        stream.may_be_cut = True  # the rows before the cut are counted, and may be wanted
        self.stream = stream
        self._file = BufferedReader(stream)
        self.first = self._block(whole_lines=True)

    def blocks(self, skip: int = 0, *, whole_lines: bool = True) -> Iterator[bytes]:
        """Yield each block. With ``whole_lines``, only the last or an overlong one ends midline."""
        if len(self.first) > skip:
            yield self.first[skip:]
        while block := self._block(whole_lines):
            yield block

    def _block(self, whole_lines: bool) -> bytes:
        block = self._file.read(BLOCK_BYTES)
        return block + self._file.readline(MAX_ROW_BYTES) if whole_lines else block
