"""Choose the format, then read or write the file."""

import codecs
import os
from collections.abc import Sequence

from w2v._checks import one_of, true_or_false, whole_number
from w2v._streams import COMPRESSIONS, compressed, split_name
from w2v._warnings import warn
from w2v.data.kinds import is_container, open_content
from w2v.formats import native
from w2v.formats.atomic import StrPath, atomic_write, check_target
from w2v.formats.record import Record
from w2v.settings import check_encoding

FORMATS = ("w2v", "text", "binary", "glove", "fasttext")
_EXTENSIONS = {".w2v": "w2v", ".vec": "text", ".txt": "text", ".bin": "binary"}


def read(
    path: StrPath,
    *,
    limit: int | None = None,
    format: str | None = None,
    encoding: str | None = None,
    strict: bool = False,
    partial: bool = False,
    mmap: bool = False,
) -> Record:
    """Read a vector file, telling its format and compression from its content.

    Args:
        limit: Stop after this many keys.
        format: Insist on one of ``FORMATS``. "text" takes the first line as a header, and
            "glove" takes it as a row.
        encoding: That of the words, if not UTF-8. A byte-order mark outranks it.
        strict: Refuse words that do not decode, instead of escaping their bad bytes.
        partial: Load the complete rows of a text or binary file that is cut short. With
            ``limit``, stop there, and do not read on to a compressed file's checksum.
        mmap: Map an uncompressed .w2v or fastText file, and leave its tables unchecked.
    """
    format = None if format is None else one_of("format", format, FORMATS)
    limit = None if limit is None else whole_number("limit", limit, 0)
    mmap = true_or_false("mmap", mmap)
    encoding = codecs.lookup(check_encoding("encoding", encoding or "utf-8")).name
    if os.path.isdir(path):
        raise IsADirectoryError(
            f"{os.fspath(path)} is a folder, but load takes one .w2v, word2vec, GloVe or fastText "
            "file, or a table of vectors; open a spaCy or model2vec folder with its own "
            "library, and call w2v.WordVectors(words, matrix)"
        )
    try:
        with open_content(path) as (stream, suffix):
            if stream.size and format in (None, "w2v") and is_container(stream.file.peek()):
                return native.read(stream.file, stream.size, limit, mmap)
            # Imported only now, since a plain .w2v file needs none of them.
            from w2v.formats.layout import detect
            from w2v.formats.reading import read_rows
            from w2v.formats.source import VectorFile

            source = VectorFile(stream, suffix, encoding)
            layout = detect(source, format, _EXTENSIONS.get(suffix))
            if format not in (None, layout.format):
                raise ValueError(
                    f"the format {format!r} was given, but this is {layout.format!r}; "
                    "leave out format= (--format)"
                )
            if layout.format == "w2v":
                stream.may_be_cut = False
                return native.read(source.file, None, limit)
            if layout.format == "fasttext":
                from w2v.formats import fasttext

                stream.may_be_cut, file = False, source.file
                if stream.size:  # the file itself can seek, and be mapped
                    (file := stream.file).seek(0)
                mapped = mmap and bool(stream.size)
                options = {"strict": strict, "partial": partial, "mapped": mapped}
                record, notes = fasttext.read(file, stream.size, limit, encoding, **options)
            else:
                record, notes = read_rows(source, layout, limit, strict, partial)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
    except MemoryError as error:
        raise MemoryError(f"{os.fspath(path)}: {str(error) or 'out of memory'}") from None
    for note in notes:
        warn(f"{os.fspath(path)}: {note}")
    return record


def write(
    record: Record, path: StrPath, *, format: str | None = None, replace_blanks: bool = False
) -> None:
    """Write a vector file atomically, compressed if its name ends in .gz, .bz2, .xz or .zst.

    Args:
        format: One of ``FORMATS``; by default the extension decides.
        replace_blanks: Write "_" for each space, tab or line break in a key, and for an empty
            key. Only .w2v can hold such keys as they are, and does so regardless.
    """
    format = format_to_write(path, format)
    if format == "w2v":
        pieces = native.encode(record)
    else:
        from w2v.formats import fasttext, writing

        words = writing.encode_words(record.keys, format, replace_blanks)
        if format == "fasttext":
            pieces = fasttext.encode(words, record)
        else:
            pieces = writing.encode(words, record.matrix, format)
    with atomic_write(path) as file, compressed(file, split_name(path)[1]) as out:
        for piece in pieces:
            out.write(piece)


def check_writable(path: StrPath, keys: Sequence[str | int] = ()) -> None:
    """Raise now what ``write`` would raise later about this path and these keys."""
    check_target(path)
    format = format_to_write(path, None)
    if format != "w2v":
        from w2v.formats import writing

        writing.encode_words(keys, format)


def write_projector(record: Record, vectors_path: StrPath, labels_path: StrPath) -> None:
    """Write the embedding projector's two files: tab-separated numbers, and a label a line."""
    from w2v.formats import writing

    if os.path.realpath(vectors_path) == os.path.realpath(labels_path):
        raise ValueError(f"vectors and labels need a file each, but both go to {labels_path}")
    words = writing.encode_words(record.keys, "projector")
    with atomic_write(labels_path) as labels:
        labels.writelines(word + b"\n" for word in words)
        labels.flush()  # a full disk must show before the vectors are replaced
        with atomic_write(vectors_path) as vectors:
            vectors.writelines(writing.encode(words, record.matrix, "projector"))


def format_to_write(path: StrPath, format: str | None) -> str:
    """Return ``format``, or else the one that the name asks for."""
    format = _EXTENSIONS.get(split_name(path)[0]) if format is None else format
    if format is None:
        raise ValueError(
            f"cannot tell a format from the name {os.fspath(path)!r}; end it in one of "
            f"{', '.join(_EXTENSIONS)} (then {', '.join(COMPRESSIONS)} to compress)"
        )
    return one_of("format", format, FORMATS)
