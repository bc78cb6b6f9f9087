"""Tell what a file is. Corpora, vector files and test sets are all judged here."""

import codecs
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

from w2v._streams import CompressionError, Stream, open_stream, split_name

OPENING_BYTES = 1 << 13  # the most by which a file is judged; one read may give fewer
TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet")
# What systems and editors leave in a folder: hidden files, backups, locks and view settings.
STRAY = re.compile(r"\..*|.*~|#.*#|~\$.*|.*\.bak|_SUCCESS|desktop\.ini|thumbs\.db", re.IGNORECASE)
VECTOR_HEADER = r"(?:[ \t\r\n]*\n)?(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)"
FASTTEXT_MAGIC = b"\xba\x16\x4f\x2f"
FASTTEXT_SETTINGS = struct.Struct("<12id3iq")  # these follow the magic number and the version


class Kind(NamedTuple):
    """What a file is, in words. Each kind that is no corpus has a ``way_out``."""

    what: str
    way_out: str = ""
    is_binary: bool = False

    def instead_of(self, wanted: str) -> str:
        return f"{self.what}, not {wanted}" + (f"; {self.way_out}" if self.way_out else "")


TEXT = Kind("plain text")
ARTICLES = Kind("text between <doc> lines")  # as Wikipedia extractors write it
TABLE = Kind("a table")
JSON_LINES = Kind("JSON Lines")
PARQUET = Kind("a Parquet table", is_binary=True)
TABLES = (TABLE, JSON_LINES, PARQUET)
_LOAD = "w2v.load opens it, and start_from= (--start-from) trains it further"
VECTORS = Kind("a vector file", _LOAD)  # a word and its numbers on each line
BINARY_VECTORS = Kind("a binary vector file", _LOAD, is_binary=True)
MODEL = Kind("a .w2v or safetensors file", _LOAD, is_binary=True)
FASTTEXT = Kind("a fastText model", _LOAD, is_binary=True)
BINARY = Kind(
    "binary data",
    "if it is text with a NUL character near its start, remove a stray one, or name UTF-16 with "
    "encoding= (--encoding), as utf-16-le",
    is_binary=True,
)
XML = Kind("XML or HTML", "extract its text")
JSON = Kind("a JSON document", "read it in Python, or save it as JSON Lines, an object a line")

_UNPACK = "unpack it and give what is inside"
_EXPORT = "export its content as plain text or CSV"
_ARCHIVES = ("zip", "tar", "7z", "rar", "lz4", "lz", "lzo", "Z", "cab")
_ZIP = b"PK\x03\x04"
# Our own field's formats, which the filetype library does not know.
_BINARY_SIGNATURES = {
    rb"\x80[\x02-\x05]": (
        "a Python pickle, such as a gensim model",
        "opening one can run code; if you trust it, load it in Python and save its content, as "
        "gensim's save_word2vec_format does",
    ),
    rb"\x93NUMPY": (
        "a NumPy array without words",
        "pass numpy.load(path) to w2v.WordVectors(words, matrix) or, if it holds ids, to w2v.train",
    ),
    rb"ARROW1\0|\xff{4}..\0\0\x10\0": ("an Arrow file", f"read it with pyarrow, or {_EXPORT}"),
    rb"\x89HDF": ("an HDF5 file", f"read it with h5py, or {_EXPORT}"),
}
# Text that is not prose. Learnt as it stands, its commonest words would be its markup.
_TEXT_SIGNATURES = {
    r"<doc(?: \w+=[^\r\n]*)?>[ \t]*[\r\n]": ARTICLES,
    r'\{[ \t]*"[^"\n]*"[ \t]*:[ \t]*(?:[-"\d\[{]|true|false|null|NaN)': JSON_LINES,
    r'(?:\{[ \t]*[\r\n]|\[\s*\{)\s*"[^"\n]*"\s*:': JSON,
    r"(?is:(?:<!--.*?-->\s*)?<(?:!doctype html|html[^>]*>\s*<))": Kind(
        "a web page", "if a download failed, fetch the file again; else extract its text"
    ),
    r"<\?xml version|<!DOCTYPE\s|<svg\s[\w:]+=|<[\w:]+\s[^<>]*xmlns": XML,
    r"%PDF-\d|\{\\rtf\d": Kind("a PDF or RTF document", _EXPORT),
    r"version https://git-lfs": Kind("a Git LFS pointer", "fetch the file with `git lfs pull`"),
}
_ANY_SIGNATURE = r"\s*(?:" + "|".join(f"({s})" for s in _TEXT_SIGNATURES) + ")"
_SIGNATURE_STARTS = "<{[%v"  # other text need not wait for that pattern to be compiled
# Text may use a few control characters, as separators or for colours. Binary data uses them all.
_NOT_CONTROLS = bytes([*range(9, 14), *range(32, 256)])
_MOST_CONTROLS = 12
_SAMPLE_ROWS = 10
# A rating, a weight, a Unix time or a date.
_MEASURE = r"-?(?:\d|10|\d*\.\d+)|\d{9,10}|\d{13}|\d{4}-\d\d-\d\d.*"
_FEWEST_RECORDS, _WIDEST_RECORD = 20, 6


@contextmanager
def open_content(source: str | os.PathLike[str] | BinaryIO) -> Iterator[tuple[Stream, str]]:
    """Give the unpacked bytes and their extension. A zip of one file is that file."""
    with open_stream(source) as stream:
        suffix = split_name(source)[0] if isinstance(source, str | os.PathLike) else ""
        if stream.size and stream.file.peek(4).startswith(_ZIP):
            yield from _unzipped(stream, suffix)
        else:
            yield stream, suffix


def _unzipped(stream: Stream, suffix: str) -> Iterator[tuple[Stream, str]]:
    from zipfile import ZipFile

    try:
        archive = ZipFile(stream.file)
        names = [n for n in archive.namelist() if not n.endswith("/")]
        names = [n for n in names if not STRAY.fullmatch(os.path.basename(n))]
        member: Any = archive.open(names[0]) if len(names) == 1 else None
        if member:
            member.peek(1)
    except Exception as error:  # a password, a rare method or damage: each has a class of its own
        raise CompressionError(f"the zip archive is cut or unreadable ({error})") from None
    if member is None:
        stream.file.seek(0)
        yield stream, suffix
    else:
        with member, open_stream(member) as inner:
            inner.is_compressed = True
            yield inner, split_name(names[0])[0]


def identify(opening: bytes, suffix: str = "", encoding: str = "utf-8") -> tuple[Kind, str]:
    """Give the kind of a file that begins so, and its encoding: a byte-order mark's, if it has one.

    The name settles doubts, since a line of prose may hold commas or open with a tag too.
    """
    opening = opening[:OPENING_BYTES]
    text, encoding = _decode(opening, encoding)
    controls = text.encode(errors="ignore").translate(None, _NOT_CONTROLS)
    is_binary = "\0" in text[:1000] or len(set(controls)) > _MOST_CONTROLS
    header = re.match(VECTOR_HEADER, text) if not text[:1].isalpha() else None
    if is_container(opening) and not header:
        return MODEL, encoding
    if opening.startswith(b"PAR1\x15"):
        return PARQUET, encoding
    if is_fasttext(opening):
        return FASTTEXT, encoding
    if suffix not in TABLE_SUFFIXES and _has_vector_rows(text, header):
        return VECTORS, encoding
    if is_binary or opening[:1] >= b"\x80":
        for signature, (what, way_out) in _BINARY_SIGNATURES.items():
            if re.match(signature, opening, re.DOTALL):
                return Kind(what, way_out, is_binary=True), encoding
    # A few floats may hold no control character, so there the name decides.
    has_floats = is_binary or (suffix == ".bin" and not opening.isascii())
    if header and has_floats and encoding[:6] not in ("utf-16", "utf-32"):
        return BINARY_VECTORS, encoding
    if is_binary:
        return _foreign(opening), encoding
    found = re.match(_ANY_SIGNATURE, text) if text.lstrip()[:1] in _SIGNATURE_STARTS else None
    kind = [*_TEXT_SIGNATURES.values()][found.lastindex - 1] if found and found.lastindex else TEXT
    if kind is TEXT and suffix in (".xml", ".html", ".htm") and text.lstrip().startswith("<"):
        return XML, encoding
    if kind is TEXT and suffix in TABLE_SUFFIXES:
        is_array = suffix == ".json" and text.lstrip().startswith("[")
        kind = JSON if is_array else JSON_LINES if "json" in suffix else TABLE
    return kind, encoding


def is_container(opening: bytes) -> bool:
    """Tell whether a file opens as safetensors do: a 64-bit length below 4 GB, and then JSON."""
    return opening[4:9] == b"\0\0\0\0{"


def is_fasttext(opening: bytes) -> bool:
    """Files from before May 2017 have no magic number, and are known by sane settings."""
    if opening.startswith(FASTTEXT_MAGIC) or len(opening) < FASTTEXT_SETTINGS.size:
        return opening.startswith(FASTTEXT_MAGIC)
    dim, *_, loss, model = (settings := FASTTEXT_SETTINGS.unpack_from(opening))[:8]
    entries, words, labels = settings[13:16]
    is_sane = 0 < dim < 2**16 and 0 < loss < 5 and 0 < model < 4
    return bool(is_sane and entries == words + labels > 0)


def _decode(opening: bytes, encoding: str) -> tuple[str, str]:
    if opening.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return opening.decode("utf-32", "ignore"), "utf-32"  # which webencodings lacks
    import webencodings  # only now, since loading a .w2v file has no need of it

    # Given a mere name, webencodings would read it as browsers do: latin-1 as cp1252.
    named = webencodings.Encoding(encoding, codecs.lookup(encoding))
    text, found = webencodings.decode(opening, named, "ignore")
    return text, found.codec_info.name


def _has_vector_rows(text: str, header: re.Match[str] | None) -> bool:
    """Vectors are rows of a word and equally many fractions, unlike ids, codes or word pairs."""
    rows = text[header.end() if header else 0 :].lstrip("\r\n")
    rows = rows.rpartition("\n" if "\n" in rows else " ")[0]  # the last row or number may be cut
    if not rows.partition("\n")[0].rstrip()[-1:].isdigit() or "." not in rows:  # nearly all text
        return False
    from w2v.data.fields import body_of

    sample = re.sub(r"(?<=\S),", " ", rows).split("\n")[:_SAMPLE_ROWS]  # "," may be a word
    cells = [fields for line in sample if (fields := line.split())]
    body, is_numeric = body_of(cells)
    dim = len(is_numeric) - 1
    if len(body) < 0.75 * len(cells) or not all(is_numeric[1:]):  # a few words may hold a blank
        return False
    n_fractions = sum("." in cell for row in body for cell in row[1:])
    return bool(header and dim == int(header[2])) or (dim > 1 and 2 * n_fractions > dim * len(body))


def looks_like_records(opening: str) -> bool:
    """Tell whether plain text is probably an edge list or a log, with a record on each line.

    Sentences and baskets differ in length. Walks and padded histories do not, but they have more
    than two keys, and no column of measures beside them.
    """
    lines = [line for line in opening.splitlines()[:-1] if line.strip()[:1] not in "#%"]
    lines = lines[len(lines) // 10 :]  # past any title and header
    if len(set(lines)) < _FEWEST_RECORDS:
        return False
    for delimiter in ("::", "\t", ",", ";", "|", None):
        width = len(lines[0].split(delimiter))
        if 2 <= width <= _WIDEST_RECORD and all(len(x.split(delimiter)) == width for x in lines):
            columns = zip(*(map(str.strip, line.split(delimiter)) for line in lines), strict=True)
            first, second, *rest = columns
            keys = first + second
            if any(" " in key for key in keys):  # a label and its text, or two clauses
                return False
            return not rest or (any(map(_are_measures, rest)) and not _are_measures(keys))
    return False


def _are_measures(cells: tuple[str, ...]) -> bool:
    return all(re.fullmatch(_MEASURE, cell) for cell in cells)


def _foreign(opening: bytes) -> Kind:
    """Only binary data comes here: to the library, a text that begins "BMW" is a bitmap."""
    import filetype

    if (found := filetype.guess(opening)) is None:
        return BINARY
    if found.extension in _ARCHIVES:
        return Kind(f"a {found.extension} archive", _UNPACK, is_binary=True)
    is_media = found.mime.startswith(("image", "audio", "video", "font"))
    way_out = "give a file of words instead" if is_media else _EXPORT
    return Kind(f"a file of type {found.extension.upper()}", way_out, is_binary=True)
