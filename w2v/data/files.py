"""Find files, and read each as UTF-8 whatever its compression and encoding."""

import codecs
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from io import IncrementalNewlineDecoder, StringIO
from itertools import chain
from typing import Any

from w2v._streams import decompressed, open_stream, split_name
from w2v.data.scan import BLOCK_BYTES, Text

STANDARD_INPUT = "-"
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
# What systems and editors leave in a folder: hidden files, backups, locks and view settings.
_STRAY = re.compile(r"\..*|.*~|#.*#|~\$.*|.*\.bak|desktop\.ini|thumbs\.db", re.IGNORECASE)
_MARKS = {  # UTF-32's first, since one begins like UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


def looks_like_a_path(text: str) -> bool:
    """Tell whether a string names a file or folder, or would but for a slip."""
    return os.path.exists(text) or split_name(text)[0] in (".txt", *_TABLE_SUFFIXES)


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
            is_text = len(path.split()) > 2 and not looks_like_a_path(path)
            hint = "; a string is a path, so put text in a list" if is_text else ""
            raise FileNotFoundError(f"there is no file or folder {path!r:.200}{hint}")
    return files


def _walk(folder: str, visited: set[str]) -> Iterator[str]:
    visited.add(os.path.realpath(folder))  # a link may lead back up
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if _STRAY.fullmatch(name):
            continue
        if not os.path.isdir(path):
            yield path
        elif os.path.realpath(path) not in visited:
            yield from _walk(path, visited)


class TextFile:
    """One file, or standard input. A byte-order mark outranks ``encoding``."""

    def __init__(
        self,
        path: str,
        encoding: str | None,
        remedy: str = "name its encoding with encoding= (--encoding), such as cp1252, gb18030 "
        "or utf-16-le",
    ) -> None:
        self.path = path
        self.name = "standard input" if path == STANDARD_INPUT else path
        self.encoding = codecs.lookup(encoding or "utf-8").name
        self.suffix = split_name(path)[0]
        self.is_table = self.suffix in _TABLE_SUFFIXES
        self._remedy = remedy

    def text(self) -> Text:
        """UTF-8 is passed on unchecked: the splitter checks it, on every thread."""
        chunks = self._open()
        if self.encoding != "utf-8":
            chunks = (text.encode(errors="replace") for text in self._decode(chunks))
        return Text(chunks, self._undecodable)

    def lines(self) -> Generator[str, None, None]:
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
        with open_stream(self.path) as stream:
            return bool(stream.size) and self._encoding_of(stream.read(4)) == "utf-8"

    def _encoding_of(self, start: bytes) -> str:
        return next((name for m, name in _MARKS.items() if start.startswith(m)), self.encoding)

    def _open(self) -> Iterator[bytes]:
        chunks = self._chunks()
        first = next(chunks, b"")
        self.encoding = self._encoding_of(first)
        # Such bytes would decode, and every letter would become a word.
        mostly_zeros = 5 * first.count(0, 0, 1000) > min(len(first), 1000)
        if mostly_zeros and not self.encoding.startswith(("utf-16", "utf-32")):
            raise self._not_text("but full of zero bytes")
        return chain([first], chunks)

    def _chunks(self) -> Iterator[bytes]:
        is_input = self.path == STANDARD_INPUT
        with decompressed(sys.stdin.buffer) if is_input else open_stream(self.path) as stream:
            try:
                yield from iter(partial(stream.read, BLOCK_BYTES), b"")
            except (EOFError, ValueError) as error:
                raise ValueError(f"{self.name} cannot be decompressed: {error}") from None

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
                raise self._not_text(f"({error})") from None
            yield text.removeprefix("\ufeff") if is_first else text

    def _undecodable(self, offset: int) -> ValueError:
        place = f"byte {offset}"
        if self.path != STANDARD_INPUT and os.path.isfile(self.path):
            place = f"line {self._line_at(offset)}, {place}"
        return self._not_text(f"at {place}")

    def _not_text(self, how: str) -> ValueError:
        return ValueError(
            f"{self.name} is not {self.encoding} text {how}; if it is plain text, and no archive, "
            f"workbook or the like, {self._remedy}"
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
