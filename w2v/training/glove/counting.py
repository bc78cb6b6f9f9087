"""The co-occurrence matrix of a corpus of any length, counted in bounded memory.

Each segment of the corpus gives a matrix, and matrices of like size are summed as they come.
A large one lies in a temporary file that has no name, and so cannot be left behind.
"""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from w2v._arrays import Doubles, Int32s, Int64s
from w2v._machine import parallel_map
from w2v.data.corpus import Corpus
from w2v.data.store import IdStore
from w2v.training.glove._counts import Rows, find_places

# A segment may be one word over and over, and that row is one call, deaf to Ctrl-C.
SEGMENT_IDS, SEGMENT_PAIRS = 1 << 23, 1 << 28
TASK_PAIRS = 1 << 21


@dataclass(frozen=True)
class Matrix:
    """The lower triangle: ``entries[starts[i] : starts[i + 1]]`` is the row of ``words[i]``."""

    words: Int32s
    starts: Int64s
    entries: Int32s  # each a context, and the bits of a float32 count


def count(corpus: Corpus, window: int, words: Int32s, threads: int) -> Matrix:
    """Add 1/d for each pair of words d apart. ``words`` holds every id, in the order of rows."""
    by_distance = 1 / np.arange(1, corpus.reach(window) + 1)
    size = max(1, min(SEGMENT_IDS, SEGMENT_PAIRS // (2 * len(by_distance))))
    stack: list[Matrix] = []
    for start in range(0, len(corpus.ids), size):
        stack.append(_count_segment(corpus.ids, start, size, by_distance, words, threads))
        last = start + size >= len(corpus.ids)
        while len(stack) > 1 and (last or len(stack[-2].entries) <= 2 * len(stack[-1].entries)):
            stack[-2:] = [_merge(stack[-2], stack[-1], threads)]
    return stack[0]


def stored(parts: Iterable[Int32s], width: int) -> Int32s:
    """Join arrays of ``width`` columns: in memory if they are small, else in a mapped file."""
    with closing(IdStore("the co-occurrence counts")) as store:  # a mapping outlives its file
        for part in parts:
            store.append(part.reshape(-1))
        return store.array().reshape(-1, width)


def cut(starts: Int64s, parts: int) -> Int64s:
    """Return the edges of ``parts`` runs of whole rows, all of about one size."""
    edges = np.searchsorted(starts, np.linspace(starts[0], starts[-1], parts + 1))
    edges[-1] = len(starts) - 1
    return edges.astype(np.int64)


def _count_segment(
    ids: Int32s,
    start: int,
    size: int,
    by_distance: Doubles,
    words: Int32s,
    threads: int,
) -> Matrix:
    places, starts = find_places(ids[start : start + size], words)
    return _collect(
        words,
        starts * (2 * len(by_distance)),
        lambda rows, first: rows.count(ids, start, places, starts[first:], by_distance),
        threads,
    )


def _merge(a: Matrix, b: Matrix, threads: int) -> Matrix:
    return _collect(
        a.words,
        a.starts + b.starts,
        lambda rows, first: rows.merge(a.entries, a.starts[first:], b.entries, b.starts[first:]),
        threads,
    )


def _collect(
    words: Int32s, pairs: Int64s, fill: Callable[[Rows, int], tuple[Int64s, Int32s]], threads: int
) -> Matrix:
    """Build a matrix from runs of rows. ``pairs[i]`` are added to the rows before the i-th."""
    bounds = np.minimum(np.diff(pairs), words + 1)
    starts = np.zeros(len(words) + 1, np.int64)

    def run(span: tuple[int, int]) -> Int32s:
        first, stop = span
        rows = Rows(words[first:stop], len(words), int(bounds[first:stop].sum()))
        starts[first + 1 : stop + 1], entries = fill(rows, first)
        return entries

    spans = list(pairwise(np.unique(cut(pairs, 1 + int(pairs[-1]) // TASK_PAIRS)).tolist()))
    entries = stored(parallel_map(run, spans, min(threads, len(spans))), 2)
    return Matrix(words, np.cumsum(starts), entries)
