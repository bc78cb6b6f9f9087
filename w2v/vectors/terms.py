"""The terms of a query, and their weights."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v._checks import real_number
from w2v.vectors.vocabulary import KEY_TYPES, Key, Vocabulary, many

Term = Key | NDArray[Any] | Sequence[float]
"""A word, or a vector."""
Weighted = tuple[Term, float]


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
