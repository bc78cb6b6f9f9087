"""Find files, and read each as UTF-8 whatever its compression and encoding."""

import codecs
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from io import IncrementalNewlineDecoder, StringIO
from itertools import chain
from typing import Any

from w2v.text.scan import BLOCK_BYTES, Text

STANDARD_INPUT = "-"
_COMPRESSED = re.compile(rb"\x1f\x8b|BZh[1-9](1AY&SY|\x17rE8P\x90)|\xfd7zXZ|\x28\xb5\x2f\xfd")
_MARKS = {  # UTF-32's first, since one begins like UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


def list_files(paths: Iterable[Any]) -> list[str]:
    """Replace each folder by the files under it, by name, and check that all exist."""
    files = []
    for path in map(os.fsdecode, paths):
        if path == STANDARD_INPUT:
            files.append(path)
        elif os.path.isdir(path):
            if not (inside := list(_walk(path, set()))):
                raise ValueError(f"the folder {path} holds no files")
            files += inside
        elif os.path.exists(path):
            files.append(path)
        else:
            hint = "; a string is a path, so put text in a list" if len(path.split()) > 2 else ""
            raise FileNotFoundError(f"there is no file or folder {path!r:.200}{hint}")
    return files


def _walk(folder: str, visited: set[str]) -> Iterator[str]:
    visited.add(os.path.realpath(folder))  # a link may lead back up
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if name.startswith("."):
            continue
        if not os.path.isdir(path):
            yield path
        elif os.path.realpath(path) not in visited:
            yield from _walk(path, visited)


class TextFile:
    """One file, or standard input. A byte-order mark outranks ``encoding``."""

    def __init__(self, path: str, encoding: str | None) -> None:
        self.path = path
        self.name = "standard input" if path == STANDARD_INPUT else path
        self.encoding = codecs.lookup(encoding or "utf-8").name
        self.suffix = os.path.splitext(re.sub(r"\.(gz|bz2|xz|zst)$", "", path.lower()))[1]

    def text(self) -> Text:
        """UTF-8 is passed on unchecked: the splitter checks it, on every thread."""
        chunks = self._open()
        if self.encoding != "utf-8":
            chunks = (text.encode(errors="replace") for text in self._decode(chunks))
        return Text(chunks, self._undecodable)

    def lines(self) -> Iterator[str]:
        """Yield each line with its end, which may be LF, CRLF or CR."""
        unfinished: list[str] = []
        for text in self._decode(self._open()):
            end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1  # a last CR may await its LF
            if end:
                yield from StringIO("".join([*unfinished, text[:end]]), newline="")
                unfinished = []
            unfinished.append(text[end:])
        yield from StringIO("".join(unfinished), newline="")

    def can_be_cut(self) -> bool:
        """Tell whether the bytes on disk are UTF-8, in which a line can be found from anywhere."""
        with open(self.path, "rb") as file:
            start = file.read(10)
        marked = any(start.startswith(mark) for mark, name in _MARKS.items() if name != "utf-8")
        return self.encoding == "utf-8" and not marked and not _COMPRESSED.match(start)

    def _open(self) -> Iterator[bytes]:
        chunks = self._chunks()
        first = next(chunks, b"")
        marked = [name for mark, name in _MARKS.items() if first.startswith(mark)]
        self.encoding = marked[0] if marked else self.encoding
        # Such bytes would decode, and every letter would become a word.
        mostly_zeros = 5 * first.count(0, 0, 1000) > min(len(first), 1000)
        if mostly_zeros and not self.encoding.startswith(("utf-16", "utf-32")):
            raise ValueError(
                f"{self.name} is full of zero bytes, so it is not {self.encoding} text; unpack it "
                "if it is an archive, or pass encoding= (--encoding), such as utf-16-le"
            )
        return chain([first], chunks)

    def _chunks(self) -> Iterator[bytes]:
        file: Any
        is_input = self.path == STANDARD_INPUT
        with nullcontext(sys.stdin.buffer) if is_input else open(self.path, "rb") as file:
            if not _COMPRESSED.match(file.peek(10)):
                yield from iter(partial(file.read, BLOCK_BYTES), b"")
                return
            from xopen import xopen

            start = file.peek(1)[:1]
            kind = {b"\x1f": "gz", b"B": "bz2", b"\xfd": "xz", b"\x28": "zst"}[start]
            with xopen(file, "rb", threads=0, format=kind) as stream:
                try:
                    yield from iter(partial(stream.read, BLOCK_BYTES), b"")
                except Exception as error:  # each decompressor has classes of its own
                    raise ValueError(f"{self.name} cannot be decompressed: {error}") from error

    def _decode(self, chunks: Iterable[bytes]) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        end = 0
        for chunk in chain(chunks, [b""]):
            is_first, end = end == 0, end + len(chunk)
            try:
                text = decoder.decode(chunk, final=not chunk)
            except UnicodeDecodeError as error:
                raise self._undecodable(end - len(error.object) + error.start) from None
            except UnicodeError as error:
                raise ValueError(f"{self.name} is not {self.encoding} text: {error}") from None
            yield text.removeprefix("\ufeff") if is_first else text

    def _undecodable(self, offset: int) -> ValueError:
        place = f"byte {offset}"
        if self.path != STANDARD_INPUT and os.path.isfile(self.path):
            place = f"line {self._line_at(offset)}, {place}"
        return ValueError(
            f"{self.name} is not {self.encoding} text at {place}; name its encoding with "
            "encoding= (--encoding), such as cp1252 or gb18030"
        )

    def _line_at(self, offset: int) -> int:
        """Read the file again, so that good files never pay for counting lines."""
        characters = codecs.getincrementaldecoder(self.encoding)("replace")
        decoder = IncrementalNewlineDecoder(characters, translate=True)
        line = 1
        for chunk in self._chunks():
            line += decoder.decode(chunk[:offset], final=offset <= len(chunk)).count("\n")
            offset -= len(chunk)
            if offset <= 0:
                break
        return line


class FilePart(TextFile):
    """The bytes from ``start`` to ``stop`` of a file that ``can_be_cut``."""

    def __init__(self, whole: TextFile, start: int, stop: int) -> None:
        super().__init__(whole.path, whole.encoding)
        self._whole, self._start, self._stop = whole, start, stop

    def _chunks(self) -> Iterator[bytes]:
        with open(self.path, "rb") as file:
            file.seek(self._start)
            while chunk := file.read(max(min(BLOCK_BYTES, self._stop - file.tell()), 0)):
                yield chunk

    def _undecodable(self, offset: int) -> ValueError:
        return self._whole._undecodable(self._start + offset)
