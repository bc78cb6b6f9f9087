"""From keys to row numbers, and help when a key is missing."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, NoReturn, TypeVar

import numpy as np

from w2v._checks import whole_number
from w2v.data.rules import TextRules
from w2v.vectors.search import Candidates, Longs

Item = TypeVar("Item")
Key = str | int
KEY_TYPES = (str, int, np.integer)
Within = int | Iterable[Key] | None
"""Which words may be answers: the so many most frequent, those listed, or all."""

# Suggestions for an unknown key.
_LONGEST_TYPED = 100  # characters
_LONGEST_INTEGER = 40  # digits
_MOST_ODD_LETTERS = 3  # that only one of the two spellings has
_LEAST_LIKENESS = 0.66  # from 0 to 1


def many(items: Iterable[Item], name: str) -> Iterable[Item]:
    """Refuse one word where several are expected, rather than take its letters for words."""
    if isinstance(items, (bytes, *KEY_TYPES)):
        raise TypeError(f"{name} must be a list, such as [{items!r:.60}]")
    if hasattr(type(items), "columns"):  # iterating would give the columns' names
        raise TypeError(f"{name} is a whole data frame; pass one column")
    return items


class Words(list[Key]):
    """A list that refuses changes, since its order is the order of the matrix."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("the words of a WordVectors are read-only; change a copy, list(words)")

    append = clear = extend = insert = pop = remove = reverse = sort = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def checked_words(words: Iterable[Key]) -> Words:
    """Turn the caller's words into distinct plain strings and integers."""
    if isinstance(words, str | bytes | set | frozenset):
        raise TypeError(f"words must be a list in the matrix's order, not a {type(words).__name__}")
    keys = Words(many(words, "words"))
    if isinstance(words, Mapping) and all(isinstance(v, int | np.integer) for v in words.values()):
        by_row = {row: key for key, row in words.items()}
        if by_row.keys() == set(range(len(keys))):  # word to row, as to_matrix takes it
            keys = Words(by_row[row] for row in range(len(keys)))
    if not set(map(type, keys)) <= {str, int}:
        for position, key in enumerate(keys):
            if not isinstance(key, KEY_TYPES) or isinstance(key, bool):
                raise TypeError(f"word {position} is {key!r}; a key is a string or an integer")
        keys = Words(str(key) if isinstance(key, str) else int(key) for key in keys)
    if len(set(keys)) < len(keys):
        key, count = Counter(keys).most_common(1)[0]
        raise ValueError(f"words must be distinct, but {key!r} occurs {count} times")
    return keys


class Vocabulary:
    """Look keys up, without listing or hashing a million of them for a few queries."""

    SCANS = 8  # the first lookups scan the keys; after so many, building a dict pays

    def __init__(
        self, keys: Sequence[Key], counts: Longs | None = None, rules: TextRules | None = None
    ) -> None:
        self.keys, self.counts, self.rules = keys, counts, rules
        self.hashed: dict[Any, int] | None = None  # ``rows``, once something has needed them
        self._scans = 0

    @cached_property
    def words(self) -> Words:
        self.keys = self.keys if isinstance(self.keys, Words) else Words(self.keys)
        return self.keys

    @property
    def rows(self) -> dict[Any, int]:
        if self.hashed is None:
            self.hashed = dict(zip(self.words, range(len(self.keys)), strict=True))
        return self.hashed

    def find(self, key: object) -> int | None:
        """Give the row of exactly this key."""
        if self.hashed is not None:
            return self.hashed.get(key)
        self._scans += 1
        if self._scans > self.SCANS or type(key) not in (str, int):
            return self.rows.get(key)
        try:
            return self.keys.index(key)
        except ValueError:
            return None

    def normalise(self, word: str) -> str:
        return word if self.rules is None else self.rules.normalise(word)

    def match(self, word: object) -> int | None:
        """Give the row of this key or, failing that, of the form training would have given it."""
        row = self.find(word)
        if row is None and isinstance(word, str) and self.rules is not None:
            return self.find(self.rules.normalise(word))
        return row

    def match_all(self, words: Sequence[Key]) -> list[int]:
        """``match`` many words, with -1 for each that is unknown."""
        rows = list(map(self.rows.get, words, repeat(-1)))
        if self.rules is None or -1 not in rows:
            return rows
        unknown = {word for word, row in zip(words, rows, strict=True) if row < 0}
        second = {word: row for word in unknown if (row := self.match(word)) is not None}
        return list(map(second.get, words, rows)) if second else rows

    def row(self, word: object) -> int:
        """``match`` a word that must be known."""
        row = self.match(word)
        if row is None:
            raise UnknownWordError(word, self)
        return row

    def candidates(self, within: Within) -> Candidates:
        if within is None:
            return len(self.keys)
        if isinstance(within, Iterable):
            return np.array(sorted(set(map(self.row, many(within, "within")))), np.int64)
        n = whole_number("within", within, 1)
        if n >= len(self.keys) or self._by_frequency is None:
            return min(n, len(self.keys))
        return np.sort(self._by_frequency[:n])

    @cached_property
    def _by_frequency(self) -> Longs | None:
        """Order the rows by falling count, or give None if they already stand so."""
        if self.counts is None or (self.counts[:-1] >= self.counts[1:]).all():
            return None
        return np.argsort(-self.counts, kind="stable").astype(np.int64)

    def close_to(self, key: object) -> list[Key]:
        """Suggest up to three keys that are spelled like this one."""
        from difflib import SequenceMatcher

        if not isinstance(key, str):
            return [str(key)] if self.find(str(key)) is not None else []
        is_integer = key.removeprefix("-").isdecimal() and len(key) < _LONGEST_INTEGER
        if is_integer and self.find(int(key)) is not None:
            return [int(key)]
        if not 0 < len(key) < _LONGEST_TYPED:
            return []
        typed = key.lower()
        # A slip leaves the length about right, and the start or the end intact.
        lengths = range(len(typed) - 2, len(typed) + 3)
        starts, end = (typed[0], typed[0].upper()), typed[-2:]
        matcher = SequenceMatcher(b=typed)
        ratios = {}
        for word in self.words:
            if (
                isinstance(word, str)
                and len(word) in lengths
                and (word.startswith(starts) or word.endswith(end))
                and len(set(word.lower()).symmetric_difference(typed)) <= _MOST_ODD_LETTERS
            ):
                matcher.set_seq1(word.lower())
                # The second measure ignores order, and so forgives swapped letters.
                ratios[word] = (matcher.ratio() + matcher.quick_ratio()) / 2
        best = sorted(ratios, key=ratios.__getitem__, reverse=True)[:3]
        return [word for word in best if ratios[word] >= _LEAST_LIKENESS]


class UnknownWordError(KeyError):
    """A KeyError whose suggestions are only worked out if someone reads the message."""

    def __init__(self, key: object, vocabulary: Vocabulary) -> None:
        super().__init__(int(key) if isinstance(key, np.integer) else key)
        self._vocabulary = vocabulary

    def __str__(self) -> str:
        key = self.args[0]
        close = " or ".join(map(repr, self._vocabulary.close_to(key)))
        return f"{key!r} is not in the vocabulary" + (f"; did you mean {close}?" if close else "")

    def __reduce__(self) -> tuple[Any, ...]:
        # Between processes only the suggestions travel, not the whole vocabulary.
        key = self.args[0]
        return UnknownWordError, (key, Vocabulary(self._vocabulary.close_to(key)))
