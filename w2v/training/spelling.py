"""Which words of a vocabulary share which n-grams."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from w2v._arrays import Floats, Int32s, Int64s
from w2v._machine import require_memory
from w2v.formats.ngrams import Ngrams
from w2v.training.kernels import kernel

BYTES_PER_NGRAM = 60  # of each word, at the peak of linking them


class Links(NamedTuple):
    """Row ``i`` is linked to ``targets[starts[i] : starts[i + 1]]``."""

    starts: Int64s
    targets: Int32s

    @classmethod
    def between(cls, sources: Int32s, targets: Int32s, n_sources: int) -> "Links":
        pairs = sources.astype(np.int64) << 32 | targets
        pairs.sort()
        starts = np.pad(np.bincount(sources, minlength=n_sources).cumsum(), (1, 0))
        return cls(starts, np.pad(pairs.astype(np.int32), (0, kernel.SPARE_LINKS)))

    def from_row(self, row: int) -> "Links":
        return Links(self.starts[row:], self.targets)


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
        spelled = blank.spell(words[place] for place in order)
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
        buckets = hashes % np.uint32(blank.buckets)
        used, first, bucket_of = np.unique(buckets, return_index=True, return_inverse=True)

        # A bucket is known by the sum of its words' random numbers.
        signatures = np.zeros(len(used), np.uint64)
        numbers = np.random.default_rng(0).integers(2**64, size=len(words), dtype=np.uint64)
        np.add.at(signatures, bucket_of, numbers[owners])
        _, leaders, unordered = np.unique(signatures, return_index=True, return_inverse=True)
        group_of = np.argsort(np.argsort(first[leaders])).astype(np.int32)[unordered]
        self.n_buckets: Floats = np.bincount(group_of).astype(np.float32)
        is_leader = np.zeros(len(used), bool)
        is_leader[leaders] = True
        owners, groups = owners[is_leader[bucket_of]], group_of[bucket_of[is_leader[bucket_of]]]
        self.words_of = Links.between(groups, owners, len(leaders))
        self.groups_of = Links.between(owners, groups, len(words))
        self._hashes, at = np.unique(hashes, return_index=True)
        self._index = group_of[bucket_of[at]]

    def with_rows(self, rows: Floats) -> Ngrams:
        """``rows`` has, for each group, the row of each of its buckets."""
        return replace(self._blank, rows=rows, hashes=self._hashes, index=self._index)
