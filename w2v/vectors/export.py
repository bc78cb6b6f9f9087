"""Exchange with other libraries: a matrix in the order of their vocabulary, and their counts."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from w2v._arrays import Floats, Int64s
from w2v._checks import INT32_MAX, whole_number
from w2v._machine import require_memory
from w2v._warnings import warn
from w2v.vectors.search import Search
from w2v.vectors.subwords import word_vectors
from w2v.vectors.vocabulary import Key, Vocabulary, many


def ordered_matrix(
    vocabulary: Vocabulary,
    search: Search,
    words: Iterable[Key] | Mapping[Key, int],
    padding: bool,
    missing: str,
) -> Floats:
    """See ``WordVectors.to_matrix``."""
    if isinstance(words, set | frozenset):
        raise TypeError("a set has no order; pass a list, or a dict from word to row")
    keys = list(many(words, "words"))
    matrix, rows = word_vectors(vocabulary, search, keys)
    if isinstance(words, Mapping):
        places = _places(keys, list(words.values()), rows, padding)
    else:
        places = np.arange(len(keys)) + padding
    absent = (rows < 0) & (places >= padding)  # a key such as <pad> in row 0 needs no vector
    is_hopeless = absent.any() and (rows < 0).all()
    if missing == "error" and absent.any():
        raise KeyError(
            f"{absent.sum():,} of {len(keys):,} words have no vector, such as "
            f"{keys[absent.argmax()]!r}; pass missing='zeros' or missing='mean' to fill their rows"
            + (f"; {vocabulary.examples()}" if is_hopeless else "")
        )
    if is_hopeless and len(keys) > 1:
        warn(f"none of the words, such as {keys[-1]!r:.60}, has a vector; {vocabulary.examples()}")
    size, dim = max(int(places.max(initial=-1)) + 1, int(padding)), matrix.shape[1]
    require_memory(4 * size * dim, f"a matrix of {size:,} rows", "number the words from 0")
    if not len(matrix):
        return np.zeros((size, dim), np.float32)
    sources = np.full(size, -1)
    sources[places] = rows
    out = matrix.take(sources, axis=0)
    out[sources < 0] = 0
    if missing == "mean" and absent.any() and len(search.stored):
        out[places[absent]] = search.matrix.mean(axis=0, dtype=np.float64)
    if not np.isfinite(out).all():
        search.check()
    return out


def _places(keys: list[Key], indices: list[int], rows: Int64s, padding: bool) -> Int64s:
    owners: dict[int, Key] = {}
    for key, index, row in zip(keys, indices, rows.tolist(), strict=True):
        if type(index) is not int or not 0 <= index <= INT32_MAX:
            index = whole_number(f"the row of {key!r}", index, 0, INT32_MAX)
        if index in owners:
            raise ValueError(f"{owners[index]!r} and {key!r} are both given row {index}")
        if padding and index == 0 and row >= 0:
            raise ValueError(f"padding=True keeps row 0 for padding, but {key!r} is given that row")
        owners[index] = key
    return np.array(list(owners), np.int64)


def gensim_counts(keyed: Any) -> Int64s | None:
    """Give the counts of either library's ``KeyedVectors``, if they are those of a text.

    gensim makes some up for a file that has none, and a script that cuts the keys may leave them.
    """
    counts, size = keyed.expandos.get("count"), len(keyed.index_to_key)
    if counts is None or len(counts) != size or np.array_equal(counts, np.arange(size, 0, -1)):
        return None
    return np.asarray(counts, np.int64)
