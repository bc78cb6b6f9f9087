"""Divide files or sentences into shares, for readers that are each given the whole input."""

import mmap
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Any

from w2v.data.files import STANDARD_INPUT, TextFile
from w2v.data.scan import BLOCK_BYTES
from w2v.settings import Settings

# ``agree(summary, problem)`` raises an error unless all readers have the same summary of the input.
Agree = Callable[[object, str], None]


def share_of_files(
    files: list[TextFile], settings: Settings, index: int, n_shares: int, agree: Agree
) -> list[TextFile]:
    """Lay the files end to end, and take an equal run of their bytes.

    A table, or a file that is one sequence, compressed or not UTF-8, goes whole to one share.
    """
    for file in files:
        if file.path == STANDARD_INPUT or not os.path.isfile(file.path):
            raise ValueError(f"{file.name} is a stream, which cannot be shared out; use files")
    sizes = [os.path.getsize(file.path) for file in files]
    names = [os.path.basename(file.path) for file in files]
    agree(list(zip(names, sizes, strict=True)), "sees other files or sizes")
    first, last = (sum(sizes) * i // n_shares for i in (index, index + 1))
    break_from = _blank_line_from if settings.unit == "paragraph" else _break_from
    mine: list[TextFile] = []
    for file, length, end in zip(files, sizes, accumulate(sizes), strict=True):
        start, stop = max(first - end + length, 0), min(last - end + length, length)
        if start >= stop:
            continue
        is_whole = settings.column is not None or settings.unit == "file"
        if stop - start < length and not is_whole and file.can_be_cut():
            file.span = range(break_from(file.path, start), break_from(file.path, stop))
            mine.append(file)
        elif start <= length // 2 < stop:
            mine.append(file)
    return mine


def share_of_sentences(
    sentences: Iterable[Any], index: int, n_shares: int, agree: Agree
) -> Iterator[Any]:
    """Take sentences in turn. The others are left blank, so that errors give the right place."""
    count = total_length = 0
    for count, sentence in enumerate(sentences, 1):
        # Weighted by position, the sum also differs for the same sentences in another order.
        total_length += count * len(sentence) if hasattr(sentence, "__len__") else 0
        if count == 1:
            blank: object = "" if isinstance(sentence, str) else []
        yield sentence if (count - 1) % n_shares == index else blank
    agree((count, total_length), "was given other sentences")


def _blank_line_from(path: str, offset: int) -> int:
    """Find the end of the paragraph that ``offset`` falls in."""
    if offset == 0:
        return 0
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        found = re.compile(rb"\n[ \t]*[\r\n]|\r[ \t]*\r").search(data, offset)
        return found.end() if found else len(data)


def _break_from(path: str, offset: int) -> int:
    """Find the end of the line that ``offset`` falls in or, if that is far off, of its word."""
    if offset == 0:
        return 0
    with open(path, "rb") as file:
        file.seek(offset)
        while block := file.read(BLOCK_BYTES):
            if found := re.search(rb"[\r\n]", block):
                return offset + found.end()
            if len(block) == BLOCK_BYTES and (found := re.search(rb"[ \t]", block)):
                return offset + found.end()
            offset += len(block)
    return offset
