"""Which words of a vocabulary share which n-grams."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Floats, Int32s, Int64s, as_pairs
from w2v._machine import require_memory
from w2v.formats.ngrams import Ngrams
from w2v.training.kernels import kernel

BYTES_PER_NGRAM = 40  # of each word, at the peak of linking them
ROW_WORK = 3  # writing a row takes as long as reading so many


class Links(NamedTuple):
    """Row ``i`` is linked to ``targets[starts[i] : starts[i + 1]]``."""

    starts: Int64s
    targets: Int32s

    @classmethod
    def between(cls, sources: Int32s, targets: Int32s, n_sources: int) -> "Links":
        starts = np.pad(np.bincount(sources, minlength=n_sources).cumsum(), (1, 0))
        return cls(starts, np.pad(_sorted_pairs(sources, targets)[1], (0, kernel.SPARE_LINKS)))

    def of(self, rows: slice) -> "Links":
        return Links(self.starts[rows.start : rows.stop + 1], self.targets)

    def parts(self, n_parts: int) -> list[slice]:
        """Cut the rows into runs that are about equally much work."""
        work = self.starts + ROW_WORK * np.arange(len(self.starts))
        cuts = work.searchsorted(np.arange(n_parts + 1) * work[-1] // n_parts).tolist()
        return [slice(start, stop) for start, stop in pairwise(cuts)]


class Spelling:
    """Links words to groups of buckets of n-grams, and back.

    Buckets that occur in just the same words would always hold the same numbers, so they form one
    group with one row. That halves the rows. Words are numbered here in alphabetical order, and
    groups by their first word, so that neighbours find each other's rows in the cache.

    Attributes:
        places: Each word's row in the vocabulary.
        n_ngrams: How many n-grams each word has.
        n_buckets: How many buckets each group has.
    """

    def __init__(self, words: Sequence[str], shortest: int, longest: int) -> None:
        self._blank = blank = Ngrams(shortest, longest, np.zeros((0, 1), np.float32))
        order = sorted(range(len(words)), key=words.__getitem__)
        spelled = blank.spell([words[place] for place in order])
        require_memory(
            len(spelled.text) * (longest - shortest + 1) * BYTES_PER_NGRAM,
            f"the n-grams of {len(words):,} words",
            "raise min_count, set max_vocab_size or use fewer lengths of subwords",
        )
        hashes, starts = blank.hash(spelled)
        if not len(hashes):
            raise ValueError(
                f"no word has an n-gram of {shortest} characters, counting a mark at each end; "
                "use shorter subwords"
            )
        self.places: Int32s = np.array(order, np.int32)
        self.n_ngrams: Floats = np.diff(starts).astype(np.float32)
        owners = np.repeat(np.arange(len(words), dtype=np.int32), np.diff(starts))
        buckets, owners = _sorted_pairs(hashes % np.uint32(blank.buckets), owners)
        firsts = np.flatnonzero(np.diff(buckets, prepend=-1))

        # A bucket is known by the sum of its words' random numbers, and stands for its group if it
        # is the first with that sum.
        numbers = np.random.default_rng(0).integers(2**64, size=len(words), dtype=np.uint64)
        sums = np.add.reduceat(numbers[owners], firsts)
        _, leaders, kinds = np.unique(sums, return_index=True, return_inverse=True)
        ranks = np.empty(len(leaders), np.int32)
        ranks[np.argsort(owners[firsts[leaders]], kind="stable")] = np.arange(len(leaders))
        self.n_buckets: Floats = np.bincount(ranks[kinds]).astype(np.float32)
        led = np.full(len(firsts), -1, np.int32)
        led[leaders] = ranks
        groups = np.repeat(led, np.diff(firsts, append=len(buckets)))
        owners, groups = owners[groups >= 0], groups[groups >= 0]
        self.words_of = Links.between(groups, owners, len(leaders))
        self.groups_of = Links.between(owners, groups, len(words))

        hashes.sort()
        self._hashes = hashes[np.r_[True, hashes[1:] != hashes[:-1]]]
        group_of_bucket = np.empty(blank.buckets, np.int32)
        group_of_bucket[buckets[firsts]] = ranks[kinds]
        self._index = group_of_bucket[self._hashes % blank.buckets]

    def rows_in(self, old: Ngrams) -> Floats:
        """Give each group the mean of its n-grams' rows in ``old``. A missing row is zeros."""
        places = old.row_of_bucket[self._hashes % old.buckets]
        order, sizes = np.argsort(self._index, kind="stable"), np.bincount(self._index)
        rows = np.zeros((len(sizes), old.rows.shape[1]), np.float32)
        old.add_rows(places[order], np.pad(sizes.cumsum(), (1, 0)), rows)
        rows /= sizes[:, None]
        return rows

    def with_rows(self, rows: Floats) -> Ngrams:
        """``rows`` has, for each group, the row of each of its buckets."""
        return replace(self._blank, rows=rows, hashes=self._hashes, index=self._index)


def _sorted_pairs(first: NDArray[Any], second: Int32s) -> tuple[Int32s, Int32s]:
    pairs = as_pairs(first, second)
    pairs.sort()
    return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
