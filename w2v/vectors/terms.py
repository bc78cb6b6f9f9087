"""The terms of a query: words or vectors, and their weights."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2v._arrays import Floats
from w2v._checks import HOW_TO_CONVERT, real_number
from w2v.vectors._search import direction
from w2v.vectors.search import NOT_FINITE, Search
from w2v.vectors.subwords import word_vector
from w2v.vectors.vocabulary import KEY_TYPES, Key, Vocabulary, many

Term = Key | NDArray[Any] | Sequence[float]
"""A word, or a vector."""
Weighted = tuple[Term, float]


def term_vector(vocabulary: Vocabulary, search: Search, term: Term) -> tuple[Floats, int | None]:
    """Give a term's vector and, if it is in the vocabulary, its row."""
    if isinstance(term, KEY_TYPES):
        return word_vector(vocabulary, search, term)
    given, (n_words, dim) = np.asarray(term), search.stored.shape
    # Where keys are integers, [3, 7] could as well be two keys as a vector.
    integers = "" if n_words and isinstance(vocabulary.keys[0], int) else "iu"
    if given.dtype.kind not in "f" + integers or not given.ndim:
        raise TypeError(
            f"expected a word or a vector of floats, not {term!r:.60}; "
            "several words go to positive=[...] or most_similar_batch"
            + ("" if given.ndim else HOW_TO_CONVERT)
        )
    if given.shape != (dim,):
        raise ValueError(f"expected a vector of shape ({dim},), not {given.shape}")
    vector = as_floats(given)
    if np.count_nonzero(np.isfinite(vector)) < dim:  # in a third of the time of all()
        raise ValueError(f"the query vector {NOT_FINITE}")
    return vector, None


def term_vectors(
    vocabulary: Vocabulary, search: Search, terms: Iterable[Term]
) -> tuple[Floats, Sequence[tuple[int, ...]]]:
    """Give a matrix of the terms' vectors, and for each the rows that it names: one or none."""
    found = [term_vector(vocabulary, search, term) for term in terms]
    vectors = np.array([vector for vector, _ in found], np.float32)
    asked = [() if row is None else (row,) for _, row in found]
    return vectors.reshape(-1, search.stored.shape[1]), asked


def weighted_sum(
    vocabulary: Vocabulary, search: Search, terms: list[Weighted]
) -> tuple[Floats, list[int]]:
    """Give the sum as a matrix of one row, and the rows of its words, which count with length 1."""
    parts, asked = [], []
    for term, _ in terms:
        vector, row = term_vector(vocabulary, search, term)
        if row is not None:
            asked.append(row)
        to_unit = len(terms) > 1 and isinstance(term, KEY_TYPES)
        parts.append(direction(vector) if to_unit else vector)
    weights = [weight for _, weight in terms]
    total = parts[0][None] if weights == [1] else np.dot([weights], parts).astype(np.float32)
    return total, asked


def weighted_terms(
    query: Term | Weighted | None,
    positive: Iterable[Term | Weighted],
    negative: Iterable[Term | Weighted],
    vocabulary: Vocabulary,
    dim: int,
) -> list[Weighted]:
    """Give each term a signed weight. They are scaled down so that no sum overflows."""
    alone = isinstance(positive, tuple) and isinstance(negative, tuple) and not positive + negative
    if alone and isinstance(query, KEY_TYPES):  # the usual call, in a fraction of the time
        return [(query, 1)]
    terms: list[Weighted] = []
    if isinstance(query, tuple | list) and all(isinstance(x, int | np.integer) for x in query):
        terms.append((query, 1))  # alone, [3, 7] is likelier two keys than a key and its weight
    elif query is not None:
        terms.append(_weighted(query, vocabulary, dim))
    for name, sign, given in (("positive", 1, positive), ("negative", -1, negative)):
        if isinstance(given, Mapping) and all(isinstance(x, Real) for x in given.values()):
            terms += [(term, sign * _checked(term, weight)) for term, weight in given.items()]
        else:
            pairs = (_weighted(item, vocabulary, dim) for item in many(given, name))
            terms += [(term, sign * weight) for term, weight in pairs]
    if not terms:
        raise ValueError("most_similar needs a word, a vector, or positive= or negative= terms")
    if not (largest := max(abs(weight) for _, weight in terms)):
        raise ValueError("most_similar needs a term whose weight is not 0")
    return [(term, weight / largest / len(terms)) for term, weight in terms]


def _weighted(item: Any, vocabulary: Vocabulary, dim: int) -> Weighted:
    if not isinstance(item, tuple | list) or len(item) != 2 or not isinstance(item[1], Real):
        return item, 1
    term, weight = item
    if isinstance(term, Real):  # the pair may be a vector of two numbers
        if not isinstance(term, KEY_TYPES) or (dim == 2 and vocabulary.find(term) is None):
            return item, 1
        if dim == 2:
            raise ValueError(
                f"{item!r} could be a vector, or a key and its weight; give a vector as floats, "
                "or weights as a dict"
            )
    return term, _checked(term, weight)


def _checked(term: object, weight: object) -> float:
    return real_number(f"the weight of {term!r:.60}", weight, -math.inf, math.inf, -math.inf)


def as_floats(values: ArrayLike) -> Floats:
    """Copy to float32. What overflows becomes infinite, for the caller to refuse."""
    values = np.asarray(values)
    if values.dtype.kind not in "fiub":
        raise TypeError(f"vectors must hold real numbers, not {values.dtype}")
    # Numbers this small cannot overflow, and errstate takes longer than a vector's copy.
    if values.itemsize <= 4:
        return values.astype(np.float32, order="C")
    with np.errstate(over="ignore"):
        return values.astype(np.float32, order="C")
