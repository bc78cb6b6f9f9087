"""The bytes of a vector file, a block at a time."""

from collections.abc import Iterator
from io import DEFAULT_BUFFER_SIZE

from w2v._streams import Stream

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

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._rest = b""
        self.size = stream.size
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
            while size < most and (piece := self._stream.read(step, fill=False)):
                size += len(piece)
                if whole_lines and size >= BLOCK_BYTES and (end := piece.rfind(b"\n") + 1):
                    self._rest = piece[end:]
                    return b"".join([*pieces, memoryview(piece)[:end]])
                pieces.append(piece)
        except EOFError:
            self.cut = True
        return b"".join(pieces)
