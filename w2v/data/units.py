"""Make a sequence of each paragraph or each file, where otherwise each line is one."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from w2v.data._split import join_paragraphs

_ENDS_TO_SPACES = bytes.maketrans(b"\r\n", b"  ")


def join_chunks(chunks: Iterable[bytes], unit: str | None) -> Iterable[bytes]:
    """Leave line ends only between the units of a file. Errors still give the right offsets."""
    if unit == "file":
        return (chunk.translate(_ENDS_TO_SPACES) for chunk in chunks)
    return join_paragraphs(chunks) if unit == "paragraph" else chunks


def join_lines(lines: Iterable[str], unit: str | None) -> Iterator[str]:
    """Yield each unit of a file as one string, for a split function."""
    if unit not in ("paragraph", "file"):
        yield from lines
        return
    stripped = (line.replace("\ufeff", " ").strip() for line in lines)
    for _, group in groupby(stripped, lambda line: unit == "file" or line != ""):
        yield " ".join(filter(None, group))
