"""One reader's part of an input that several processes read together."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, Protocol, TypeVar

import numpy as np

from w2v.data.files import STANDARD_INPUT, FilePart, TextFile
from w2v.data.scan import BLOCK_BYTES, Scan, default_min_count

Value = TypeVar("Value")


class Readers(Protocol):
    """Processes that all call these methods in the same order. Rank 0 leads."""

    rank: int
    size: int

    def from_leader(self, value: Value) -> Value: ...

    def to_leader(self, value: Value) -> Iterator[Value]:
        """Yield each rank's value in turn to the leader, and nothing to the others."""


class Share:
    """Every reader is given the whole input, and reads its own part of it."""

    def __init__(self, readers: Readers) -> None:
        self._readers = readers

    def of_files(self, files: list[TextFile], column: str | None) -> list[TextFile]:
        """Lay the files end to end, and take an equal run of their bytes.

        A table, or a file that is compressed or not UTF-8, goes whole to one reader.
        """
        for file in files:
            if file.path == STANDARD_INPUT or not os.path.isfile(file.path):
                raise ValueError(f"{file.name} is a stream, which ranks cannot share; use files")
        sizes = [os.path.getsize(file.path) for file in files]
        names = [os.path.basename(file.path) for file in files]
        self._agree(list(zip(names, sizes, strict=True)), "sees other files or sizes")
        rank, size = self._readers.rank, self._readers.size
        first, last = (sum(sizes) * r // size for r in (rank, rank + 1))
        mine: list[TextFile] = []
        for file, length, end in zip(files, sizes, accumulate(sizes), strict=True):
            start, stop = max(first - end + length, 0), min(last - end + length, length)
            if start >= stop:
                continue
            is_table = column is not None or file.is_table
            if stop - start < length and not is_table and file.can_be_cut():
                mine.append(FilePart(file, *(_break_from(file.path, at) for at in (start, stop))))
            elif start <= length // 2 < stop:
                mine.append(file)
        return mine

    def of_sentences(self, sentences: Iterable[Any]) -> Iterator[Any]:
        """Take sentences in turn. The others' are left blank, so that errors count correctly."""
        rank, size = self._readers.rank, self._readers.size
        count = total_length = 0
        for count, sentence in enumerate(sentences, 1):
            # A sum weighted by position also tells another order.
            total_length += count * len(sentence) if hasattr(sentence, "__len__") else 0
            if count == 1:
                blank: object = "" if isinstance(sentence, str) else []
            yield sentence if (count - 1) % size == rank else blank
        self._agree((count, total_length), "was given other sentences")

    def pool(
        self, scan: Scan, has_tokens: bool, min_count: int | None, n_known: int
    ) -> tuple[bool, int]:
        """Give ``scan`` the counts of the whole input.

        Return whether any reader met token lists, and the ``min_count`` for all that text.
        """
        known = scan.lexicon.keys(np.arange(n_known, dtype=np.int32))
        whole, counts = Scan(known), np.zeros(n_known, np.int64)
        ours = scan.lexicon.keys(scan.order), scan.counts[scan.order], has_tokens
        for keys, theirs, tokens in self._readers.to_leader(ours):
            ids = whole.lexicon.encode(keys)
            counts = np.pad(counts, (0, len(whole.lexicon) - len(counts)))
            counts[ids] += theirs
            has_tokens |= tokens
        min_count = min_count or default_min_count(int(counts.sum()))
        # Most words are too rare to be worth sending. The commonest serves the error if all are.
        wanted = counts >= min(min_count, int(counts.max(initial=1)))
        wanted[:n_known] = counts[:n_known] > 0
        ids = np.flatnonzero(wanted).astype(np.int32)
        pooled = whole.lexicon.keys(ids), counts[ids], has_tokens, min_count
        keys, counts, has_tokens, min_count = self._readers.from_leader(pooled)
        scan.set_counts(keys, counts)
        return has_tokens, min_count

    def _agree(self, value: object, problem: str) -> None:
        if self._readers.from_leader(value) != value:
            raise ValueError(
                f"rank {self._readers.rank} {problem} than rank 0; give every rank the whole "
                "corpus, in the same order, and each will take its share"
            )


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
