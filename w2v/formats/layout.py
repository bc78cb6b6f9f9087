"""Tell from a file's first bytes what it is and how its rows are laid out."""

import codecs
import re
from collections import Counter
from dataclasses import dataclass

from w2v.formats import native
from w2v.formats.source import MAX_ROW_BYTES, VectorFile

MAX_DIM = MAX_ROW_BYTES // 32  # half a line for the word, and 16 bytes for each number
_SAMPLE_LINES = 50
_SAMPLE_BYTES = 1 << 16
_HEADER = re.compile(rb"(?:[ \t\r\n]*\n)?(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")
_FIELD = re.compile(rb"[^ \t\r\n]+")
_NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.I)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")

# Files that people take for vectors. No row of text starts like these, so they are refused at once.
_FOREIGN_BINARY = {
    rb"PK\x03\x04": "a zip archive; unpack it and open the vector file inside",
    rb"(?s).{256}\x00ustar": "a tar archive; unpack it and open the vector file inside",
    rb"\x80[\x02-\x05]": (
        "a Python pickle, such as a gensim model, and opening one can run code; if you trust it, "
        "load it with gensim and call save_word2vec_format on its vectors"
    ),
    rb"\xba\x16\x4f\x2f": "a fastText model; open the .vec file that comes with it",
    rb"\x93NUMPY": "a NumPy array without words; call w2v.WordVectors(words, numpy.load(path))",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text; save it as UTF-8",
}
# A row may start like these, so they only explain why a file has no rows.
_FOREIGN_TEXT = {
    rb"version https://git-lfs": "a Git LFS pointer; fetch the real file with `git lfs pull`",
    rb"(?i)\s*<(!doctype|html)": "a web page, probably from a failed download",
    rb"[^\n]*\d ?\r[^\r\n]+\r[^\n]*\Z": "text whose lines end in CR alone; end them in LF or CRLF",
}


@dataclass(frozen=True)
class Layout:
    format: str
    dim: int = 0
    rows: int | None = None  # as the header has it
    start: int = 0  # the offset of the first row


def split_fields(line: bytes) -> list[bytes]:
    return _FIELD.findall(line)


def is_number(field: bytes) -> bool:
    return _NUMBER.fullmatch(field) is not None


def detect(source: VectorFile, asked: str | None, named: str | None) -> Layout:
    """Go by the content; the format that was ``asked`` for or ``named`` only settles doubts."""
    data = source.first
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    header = _HEADER.match(data, start)
    if native.is_container(data) and not header:
        return Layout("w2v")
    _refuse(data, _FOREIGN_BINARY)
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
    return Layout("glove", _infer_dim(source, start, asked), None, start)


def _infer_dim(source: VectorFile, start: int, asked: str | None) -> int:
    """Take the commonest count of numbers that end a line, since a word may end in one too."""
    data = source.first[start:]
    lines = _sample(data)
    if not lines:
        raise ValueError("the file is cut short" if source.stream.is_cut else "the file is empty")
    if len(lines) == 1:
        _refuse(data, _FOREIGN_TEXT)
    widths = Counter(map(_count_numbers, lines))
    dim = max(widths, key=lambda width: (widths[width], width))
    if dim == 0:
        _refuse(data, _FOREIGN_TEXT)
        if not _is_printable(data):
            raise ValueError(
                "this is binary data without a word2vec or .w2v header "
                "(GloVe's own .bin holds no words; open its .txt)"
            )
        raise ValueError(
            "this is not a vector file: each line should be a word and then numbers such as "
            f"-0.25, with spaces between, but it begins {show(lines[0])}"
        )
    firsts = [split_fields(line)[0] for line in lines]
    if not asked and len(lines) > 1 and all(b"." in f and is_number(f) for f in firsts):
        raise ValueError(
            "the rows hold numbers but no words; if the first column is the words, "
            "pass format='glove' (--format glove)"
        )
    return dim


def show(text: bytes) -> str:
    """Quote the start of a word or a line for a message."""
    return repr(text[:60].decode(errors="replace").rstrip("\r")) + "..." * (len(text) > 60)


def _refuse(data: bytes, signatures: dict[bytes, str]) -> None:
    for signature, description in signatures.items():
        if re.match(signature, data[:_SAMPLE_BYTES]):
            raise ValueError(f"this is {description}")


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
