"""Find files, and read each as UTF-8 whatever its compression and encoding."""

import codecs
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader, BytesIO, StringIO, TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from w2v._streams import CompressionError, split_name
from w2v._warnings import warn
from w2v.data import kinds
from w2v.data.rules import to_utf8
from w2v.data.scan import BLOCK_BYTES

STANDARD_INPUT = "-"
BAD_BYTE = "\udcff"  # stands for bytes that do not decode, in a file whose bad lines are skipped
codecs.register_error("w2v.mark", lambda error: (BAD_BYTE, getattr(error, "end", 0)))
_NOTE = "a note about the corpus"
_NOTES = re.compile(r"(readme|licen[cs]e|copying|citation)(\.\w{1,8})?", re.IGNORECASE)
_DOC_TAG = re.compile(r"(?:\A|(?<=[\r\n]))\ufeff?</?doc(?: \w+=[^\r\n]*)?>[ \t]*(?=[\r\n]|\Z)")
_PIECE = 1 << 25  # characters of an endless line that are held at once, to mend or skip them


class WrongKind(ValueError):
    """A file is something else than what was wanted. None of it has been read."""

    def __init__(self, message: str, what: str = "") -> None:
        super().__init__(message)
        self.what = what


def looks_like_a_path(text: str) -> bool:
    """Tell whether a string names a file or folder, or would but for a slip."""
    is_named_so = split_name(text)[0] in (".txt", *kinds.TABLE_SUFFIXES)
    # "please open notes.txt" is a sentence, but "my texts/a b.txt" lies in a folder that exists.
    is_placed_so = " " not in text or os.path.isdir(os.path.dirname(text))
    return os.path.exists(text) or (is_named_so and is_placed_so)


class Listed(NamedTuple):
    path: str
    is_found: bool  # in a folder or by a pattern, and so perhaps by accident
    misfit: str = ""  # what it is, if even unopened it is plainly no corpus


def list_files(paths: Iterable[Any]) -> Iterator[Listed]:
    """Replace each folder and pattern by its files, by name, and check that all exist."""
    for path in map(os.fsdecode, paths):
        if path == STANDARD_INPUT or (os.path.exists(path) and not os.path.isdir(path)):
            yield Listed(path, is_found=False)
            continue
        if not (matches := expand(path)):
            is_text = len(path.split()) > 2 and not os.path.splitext(path)[1][1:].isalnum()
            hint = "; a string is a path, so put text in a list" if is_text else ""
            raise FileNotFoundError(f"there is no file or folder {path!r:.200}{hint}")
        # "**" matches a folder and also its files, so a path may come twice.
        found = dict(_walk(((match, Path(match)) for match in matches), set()))
        if not found:
            raise ValueError(f"the folder {path} holds no files")
        has_more = any(misfit != _NOTE for misfit in found.values())
        for file, misfit in found.items():
            yield Listed(file, True, misfit if has_more else "")


def expand(path: str | os.PathLike[str]) -> list[str]:
    """List what a pattern such as ``texts/*.txt`` matches. A name that exists is no pattern."""
    if os.path.exists(path):
        return [os.fspath(path)]
    from glob import glob

    matches = sorted(glob(os.fspath(path), recursive=True))
    # glob gives back the name of a dead link, though it is no pattern.
    return [
        match
        for match in matches
        if match != os.fspath(path) and not kinds.STRAY.fullmatch(os.path.basename(match))
    ]


def real_places(path: str) -> set[str]:
    """Give the real paths of a file or folder, and of every folder and link under it."""
    if not os.path.isdir(path):
        return {os.path.realpath(path)}
    places: set[str] = set()
    for _ in _walk([(path, Path(path))], places):
        pass
    return places


def _walk(
    entries: Iterable[tuple[str, Path | os.DirEntry[str]]], visited: set[str]
) -> Iterator[tuple[str, str]]:
    """Yield each file and its misfit. The real paths of folders and links go into ``visited``."""
    for path, entry in entries:
        if entry.is_file():
            yield path, _NOTE if _NOTES.fullmatch(entry.name) else ""
        elif not entry.is_dir():
            yield path, "a pipe or device" if os.path.exists(path) else "a dead link"
        elif (real := os.path.realpath(path)) not in visited:  # a link may lead back up
            visited.add(real)
            inside = {e.path: e for e in os.scandir(path) if not kinds.STRAY.fullmatch(e.name)}
            links = (e for e in inside.values() if e.is_symlink() and not e.is_dir())
            visited.update(map(os.path.realpath, links))
            yield from _walk(sorted(inside.items()), visited)


class TextFile:
    """One file, or standard input. It is read inside ``open``, which also finds its ``kind``.

    A byte-order mark outranks ``encoding``. ``remedy`` ends the error for bytes that do not decode.
    """

    span: range | None = None  # the bytes to read, if only part of a file that ``can_be_cut``
    keeps_places = False  # whether an empty cell or a skipped line is given, as an empty text
    kind, suffix = kinds.TEXT, ""
    _text: TextIOWrapper
    n_skipped, first_skipped = 0, ""

    def __init__(
        self,
        path: str,
        encoding: str | None = None,
        skip_bad_lines: bool = False,
        remedy: str = "if only a few lines are damaged, skip_bad_lines=True (--skip-bad-lines) "
        "leaves them out; if all the file is in another encoding, name it with encoding= "
        "(--encoding), such as cp1252 or gb18030",
    ) -> None:
        self.path, self.skips = path, skip_bad_lines
        self.name = "standard input" if path == STANDARD_INPUT else path
        self.encoding = codecs.lookup(encoding or "utf-8").name
        self._remedy = remedy

    @contextmanager
    def open(self, or_parquet: bool = False) -> Iterator["TextFile"]:
        """Refuse binary data, and make the errors of reading name this file."""
        source = sys.stdin.buffer if self.path == STANDARD_INPUT else self.path
        try:
            with kinds.open_content(source) as (stream, self.suffix):
                if self.span is not None:
                    stream.file.seek(self.span.start)
                    stream.size = len(self.span)
                file: BufferedReader = BufferedReader(stream)
                if self.span is None:
                    self.kind, self.encoding = kinds.identify(
                        file.peek(), self.suffix, self.encoding
                    )
                if self.kind.is_binary and not (self.kind is kinds.PARQUET and or_parquet):
                    raise self.wrong_kind("text")
                self._is_on_disk = bool(stream.size)
                errors = "w2v.mark" if self.skips else "strict"
                self._text = TextIOWrapper(file, self.encoding, errors, newline="")
                try:
                    yield self
                except UnicodeDecodeError as error:  # its object is the bytes that were read last
                    raise self.undecodable(file.tell() - len(error.object) + error.start) from None
                finally:
                    del self._text  # a folder may hold a million files, and this holds buffers
        except CompressionError as error:
            raise ValueError(f"{self.name} cannot be decompressed: {error}") from None
        except UnicodeError as error:
            raise self._not_text(f"({error})") from None

    def can_be_cut(self) -> bool:
        """Tell whether the bytes on disk are plain UTF-8, which can be entered anywhere."""
        try:
            with self.open():
                return self._is_on_disk and (self.kind, self.encoding) == (kinds.TEXT, "utf-8")
        except WrongKind:  # whoever gets it whole will say so
            return False

    def opening(self) -> str:
        """Give the first few kilobytes, without using them up."""
        buffer: Any = self._text.buffer
        return str(buffer.peek()[: kinds.OPENING_BYTES], self.encoding, "ignore")

    def seekable(self) -> str | BytesIO:
        """Give the path, or the bytes if they had to be unpacked or came through a pipe."""
        return self.path if self._is_on_disk else BytesIO(self._text.buffer.read())

    def lines(self, limit: int | None = None) -> Iterator[str]:
        """Yield each line with its end, which may be LF, CRLF or CR. ``limit`` is in characters."""
        return lines_of(self.blocks(limit))

    def blocks(self, limit: int | None) -> Iterator[str]:
        """Yield many lines at a time, and refuse one of ``limit`` characters without reading on."""
        block, size = "", min(BLOCK_BYTES, limit or BLOCK_BYTES)
        rest = self._text.readline(limit or -1).removeprefix("\ufeff")
        while block or rest:
            if limit and len(rest) >= limit - 1:
                raise ValueError(
                    f"{self.name} has a line longer than the limit of {limit:,} characters"
                )
            yield block + rest
            block, rest = self._text.read(size), self._text.readline(limit or -1)

    def prose_lines(self) -> Iterator[str]:
        """Yield the lines that are text."""
        if self._is_clean():
            return self.lines()
        return lines_of(self._mended(-1))

    def utf8_chunks(self) -> Iterator[bytes]:
        """Yield the same, cut anywhere. The splitter checks UTF-8, and does so on every thread."""
        if not self._is_clean():
            yield from map(to_utf8, self._mended(_PIECE))
            return
        source: Any = self._text.buffer if self.encoding == "utf-8" else self._text
        while chunk := source.read(BLOCK_BYTES):
            yield to_utf8(chunk) if isinstance(chunk, str) else chunk
            if len(chunk) < BLOCK_BYTES:  # one read fewer, which counts for many small files
                return

    def _is_clean(self) -> bool:
        return not self.skips and self.kind is not kinds.ARTICLES

    def _mended(self, longest: int) -> Iterator[str]:
        while block := self._text.read(BLOCK_BYTES) + self._text.readline(longest):
            if self.kind is kinds.ARTICLES:
                from html import unescape

                block = unescape(_DOC_TAG.sub("", block))
            if BAD_BYTE in block:
                lines = list(StringIO(block, newline=""))
                for at, line in enumerate(lines):
                    if BAD_BYTE in line:
                        self.bad_line(f"not {self.encoding}: {to_utf8(line[:40]).decode()!r}")
                        lines[at] = " \n" if self.keeps_places else ""
                block = "".join(lines)
            yield block

    def bad_line(self, problem: str, number: int | None = None, count: int = 1) -> None:
        """Raise an error, or else count the line as skipped."""
        problem = f"{self.name}{f', line {number}' if number else ''}: {problem}"
        if not self.skips:
            raise ValueError(
                f"{problem}; skip_bad_lines=True (--skip-bad-lines) leaves such lines out"
            ) from None
        self.n_skipped += count
        self.first_skipped = self.first_skipped or problem

    def expect_rows(self, wanted: str) -> None:
        """Refuse a file of another kind, except vectors, which rows of numbers may look like."""
        if self.kind.way_out and self.kind is not kinds.VECTORS:
            raise self.wrong_kind(wanted)

    def wrong_kind(self, wanted: str) -> WrongKind:
        return WrongKind(f"{self.name} is {self.kind.instead_of(wanted)}", self.kind.what)

    def undecodable(self, offset: int) -> ValueError:
        return self._not_text(f"at byte {offset + (self.span.start if self.span else 0)}")

    def _not_text(self, how: str) -> ValueError:
        return ValueError(f"{self.name} is not {self.encoding} text {how}; {self._remedy}")


def warn_of_skipped(files: Iterable[TextFile]) -> None:
    if damaged := [file for file in files if file.n_skipped]:
        n_lines = sum(file.n_skipped for file in damaged)
        warn(f"skipped {n_lines:,} bad line(s), first {damaged[0].first_skipped}")


def lines_of(blocks: Iterable[str]) -> Iterator[str]:
    # A StringIO finds lines faster than the file itself does.
    return chain.from_iterable(StringIO(block, newline="") for block in blocks)
