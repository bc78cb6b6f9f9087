"""Find files, and read each as UTF-8 whatever its compression and encoding."""

import codecs
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader, StringIO, TextIOWrapper
from typing import Any

import webencodings

from w2v._streams import CompressionError, open_stream, split_name
from w2v.data.rules import to_utf8
from w2v.data.scan import BLOCK_BYTES

STANDARD_INPUT = "-"
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
# What systems and editors leave in a folder: hidden files, backups, locks and view settings.
_STRAY = re.compile(r"\..*|.*~|#.*#|~\$.*|.*\.bak|desktop\.ini|thumbs\.db", re.IGNORECASE)
_OPENING_BYTES = 1000  # that must be free of NUL characters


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
    """One file, or standard input. A byte-order mark outranks ``encoding``.

    ``remedy`` is the advice that ends the error for a file that does not decode.
    """

    span: range | None = None  # the bytes to read, if only part of a file that ``can_be_cut``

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

    def lines(self) -> Generator[str, None, None]:
        """Yield each line with its end, which may be LF, CRLF or CR."""
        with self._open() as file:
            block = file.readline().removeprefix("\ufeff")
            while block:  # a StringIO finds lines faster than the file itself does
                yield from StringIO(block, newline="")
                block = file.read(BLOCK_BYTES) + file.readline()

    def can_be_cut(self) -> bool:
        """Tell whether the bytes on disk are UTF-8, in which a line can be found from anywhere."""
        with open_stream(self.path) as stream:
            return bool(stream.size) and self._encoding_of(stream.file) == "utf-8"

    def utf8_chunks(self) -> Iterator[bytes]:
        """UTF-8 is passed on unchecked: the splitter checks it, on every thread."""
        with self._open() as file:
            source: Any = file.buffer if self.encoding == "utf-8" else file
            while chunk := source.read(BLOCK_BYTES):
                yield to_utf8(chunk) if isinstance(chunk, str) else chunk

    @contextmanager
    def _open(self) -> Iterator[TextIOWrapper]:
        """Open the text, and make the errors of reading it name this file."""
        with open_stream(sys.stdin.buffer if self.path == STANDARD_INPUT else self.path) as stream:
            if self.span is not None:
                stream.file.seek(self.span.start)
                stream.size = len(self.span)
            file: BufferedReader = BufferedReader(stream)
            try:
                self.encoding = self._encoding_of(file) if self.span is None else "utf-8"
                yield TextIOWrapper(file, self.encoding, newline="")
            except CompressionError as error:
                raise ValueError(f"{self.name} cannot be decompressed: {error}") from None
            except UnicodeDecodeError as error:  # its object is the bytes that were read last
                raise self.undecodable(file.tell() - len(error.object) + error.start) from None
            except UnicodeError as error:
                raise self._not_text(f"({error})") from None

    def _encoding_of(self, file: BufferedReader) -> str:
        opening = file.peek()[:_OPENING_BYTES]
        if opening.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
            return "utf-32"  # which webencodings lacks
        # Given a mere name, webencodings would read it as browsers do: latin-1 as cp1252.
        named = webencodings.Encoding(self.encoding, codecs.lookup(self.encoding))
        text, encoding = webencodings.decode(opening, named, errors="ignore")
        if "\0" in text:  # it decodes, but comes from binary data or unmarked UTF-16
            raise self._not_text("but has a NUL character near its start (remove it if stray)")
        return encoding.codec_info.name

    def undecodable(self, offset: int) -> ValueError:
        return self._not_text(f"at byte {offset + (self.span.start if self.span else 0)}")

    def _not_text(self, how: str) -> ValueError:
        return ValueError(
            f"{self.name} is not {self.encoding} text {how}; if it is plain text, and no archive, "
            f"workbook or the like, {self._remedy}"
        )
