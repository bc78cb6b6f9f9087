"""Tell from a vector file's first bytes how its rows are laid out."""

import codecs
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from w2v.data import kinds
from w2v.data.fields import NUMBER, commonest
from w2v.formats.source import MAX_ROW_BYTES, VectorFile

if TYPE_CHECKING:
    from w2v.formats.table import Table

MAX_DIM = MAX_ROW_BYTES // 32  # half a line for the word, and 16 bytes for each number
_SAMPLE_LINES = 50
_SAMPLE_BYTES = 1 << 16
_HEADER = re.compile(kinds.VECTOR_HEADER.encode())
_FIELD = re.compile(rb"[^ \t\r\n]+")
_NUMBER = re.compile(NUMBER.encode(), re.IGNORECASE)
_MIXED = re.compile(rb"[,;]-?\d+\.\d+\s|\.\d+[,;]\s")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


@dataclass(frozen=True)
class Layout:
    format: str
    dim: int = 0
    rows: int | None = None  # as the header has it
    start: int = 0  # the offset of the first row
    table: "Table | None" = None


def split_fields(line: bytes) -> list[bytes]:
    return _FIELD.findall(line)


def is_number(field: bytes) -> bool:
    return _NUMBER.fullmatch(field) is not None


def detect(source: VectorFile, asked: str | None, named: str | None) -> Layout:
    """Go by the content; the format that was ``asked`` for or ``named`` only settles doubts."""
    if source.kind is kinds.MODEL:
        return Layout("w2v")
    if source.kind is kinds.FASTTEXT:
        return Layout("fasttext")
    if source.kind.is_binary and source.kind not in (kinds.BINARY_VECTORS, kinds.BINARY):
        raise _wrong_kind(source)
    data = source.first
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    header = _HEADER.match(data, start)
    if header and asked != "glove":
        rows, dim, body = int(header[1]), int(header[2]), data[header.end() :]
        lines = _sample(body)
        widths = [_count_numbers(line) for line in lines]
        is_text = 2 * sum(map(bool, widths)) > len(lines)
        # "7 3" above lines such as "9 4" is no header, but the word 7 and its one value.
        is_row = is_text and dim != 1 and all(len(split_fields(line)) == 2 for line in lines)
        if asked or not is_row:
            if not 0 < dim <= MAX_DIM:
                raise ValueError(f"the header gives {dim:,} dimensions, not 1 to {MAX_DIM:,}")
            if is_text and min(widths) > dim and not asked:
                raise ValueError(
                    f"the header gives {dim} dimensions, but the rows have {min(widths)}; "
                    "if every word ends in a number, pass format='text' (--format text)"
                )
            # Short vectors of raw floats can happen to be printable, so there the name decides.
            is_text = is_text or ((asked or named) != "binary" and _is_printable(body))
            return Layout("text" if is_text else "binary", dim, rows, header.end())
    return _without_header(source, start, asked)


def _without_header(source: VectorFile, start: int, asked: str | None) -> Layout:
    """Take the commonest count of numbers that end a line, since a word may end in one too."""
    data = source.first[start:]
    lines = _sample(data)
    if not lines:
        raise ValueError("the file is cut short" if source.stream.is_cut else "the file is empty")
    table = None
    if not _is_plain_row(lines[0]):
        from w2v.formats.table import find_table

        table = find_table(data)
    if table:
        dim = len(table.values)
        words = [] if table.word else [line.split(table.delimiter.encode())[0] for line in lines]
        words = words[table.first_line - 1 :]
    else:
        dim = commonest(map(_count_numbers, lines))
        words = [split_fields(line)[0] for line in lines]
    if dim < 2 and source.kind is kinds.BINARY:
        raise ValueError(
            "this is binary data without a word2vec or .w2v header "
            "(GloVe's own .bin holds no words; open its .txt)"
        )
    # A row may begin as a web page does, so a kind of text only explains why there are no rows.
    if dim < 2 and source.kind.way_out and source.kind is not kinds.VECTORS:
        raise _wrong_kind(source)
    # In "ox,0.1 0.2" or "ox 0.1, 0.2" the delimiters are mixed, and a number would join the word.
    if dim == 0 or (not table and all(_MIXED.search(line[:200]) for line in lines)):
        raise ValueError(
            "this is not a vector file: each line should be a word and then only numbers such as "
            "-0.25, with spaces, tabs, commas or semicolons between, "
            f"but it begins {show(lines[0])}"
        )
    if not asked and len(words) > 1 and all(b"." in word and is_number(word) for word in words):
        raise ValueError(
            "the rows hold numbers but no words; if the first column is the words, "
            "pass format='glove' (--format glove)"
        )
    return Layout("glove", dim, None, start, table)


def _is_plain_row(line: bytes) -> bool:
    """Most files need not be tried as tables, whose first line is a header or holds delimiters."""
    return not line.startswith(b'"') and _count_numbers(line) > 1 and b"." in line.split()[-1]


def _wrong_kind(source: VectorFile) -> ValueError:
    return ValueError(f"this is {source.kind.instead_of('a vector file that w2v reads')}")


def show(text: bytes) -> str:
    """Quote the start of a word or a line for a message."""
    return repr(text[:60].decode(errors="replace").rstrip("\r")) + "..." * (len(text) > 60)


def _sample(data: bytes) -> list[bytes]:
    end = data.find(b"\n", _SAMPLE_BYTES)
    lines = (data if end < 0 else data[:end]).split(b"\n")
    return [line for line in lines if _FIELD.search(line)][:_SAMPLE_LINES]


def _count_numbers(line: bytes) -> int:
    """Count the numbers that end a line, leaving a field for the word unless that is blank."""
    fields = split_fields(line)
    if line[:1] not in b" \t":
        del fields[0]
    return next(
        (n for n, field in enumerate(reversed(fields)) if not is_number(field)), len(fields)
    )


def _is_printable(data: bytes) -> bool:
    sample = data[:_SAMPLE_BYTES]
    try:
        codecs.getincrementaldecoder("utf-8")().decode(sample, final=len(data) == len(sample))
    except UnicodeDecodeError:
        return False
    return not _CONTROL.search(sample)
