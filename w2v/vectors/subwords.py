"""Vectors for words that are not in the vocabulary, composed from their n-grams."""

from collections.abc import Sequence
from functools import reduce
from itertools import compress
from typing import cast

import numpy as np

from w2v._arrays import Floats, Int64s
from w2v.data.rules import phrase
from w2v.vectors.search import Search
from w2v.vectors.vocabulary import Key, UnknownWordError, Vocabulary


def word_vector(vocabulary: Vocabulary, search: Search, word: object) -> tuple[Floats, int | None]:
    """Give the vector of a word that must have one, and its row unless it is composed."""
    if (row := vocabulary.match(word)) is not None:
        return search.stored[row], row
    if vocabulary.ngrams and isinstance(word, str):
        (form,) = _as_trained(vocabulary, [word])
        if form != word and (row := vocabulary.find(form)) is not None:
            return search.stored[row], row
        vectors, known = vocabulary.ngrams.compose([form])
        if known[0]:
            return vectors[0], None
    raise UnknownWordError(word, vocabulary)


def word_vectors(
    vocabulary: Vocabulary, search: Search, words: Sequence[Key]
) -> tuple[Floats, Int64s]:
    """Give a table of vectors and each word's row in it, which is -1 if the word has none.

    The table is the model's own matrix, unless there are n-grams.
    """
    if not vocabulary.ngrams:
        return search.matrix, vocabulary.match_all(words)
    rows = vocabulary.find_all(words)
    is_unseen = rows < 0
    if set(map(type, words)) != {str}:
        is_unseen &= np.array([isinstance(word, str) for word in words], bool)
    at, forms = np.flatnonzero(is_unseen), cast(list[str], [*compress(words, is_unseen.tolist())])
    if (normal := _as_trained(vocabulary, forms)) != forms:
        rows[at] = vocabulary.find_all(normal)
        at, forms = at[rows[at] < 0], [*compress(normal, (rows[at] < 0).tolist())]
    table, known = vocabulary.ngrams.compose(forms)
    if (is_seen := rows >= 0).any():
        seen, places = np.unique(rows[is_seen], return_inverse=True)
        table = np.concatenate([table, search.stored[seen.tolist()]])
        rows[is_seen] = len(forms) + places
    rows[at] = np.where(known, np.arange(len(forms)), -1)
    return table, rows


def _as_trained(vocabulary: Vocabulary, words: list[str]) -> list[str]:
    """Spell words as training would have, and several as a phrase, if it joined any."""
    if (rules := vocabulary.rules) is None:
        return words
    forms = rules.normalise_all(words)
    return [reduce(phrase, form.split() or [""]) for form in forms] if rules.phrases else forms
