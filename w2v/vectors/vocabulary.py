"""From keys to row numbers, and help when a key is missing."""

import re
import weakref
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Int64s
from w2v._checks import HOW_TO_CONVERT, is_frame, whole_number
from w2v.data.rules import TextRules
from w2v.formats.keys import containing
from w2v.formats.ngrams import Ngrams
from w2v.vectors import _search
from w2v.vectors.search import Candidates

Item = TypeVar("Item")
Key = str | int
KEY_TYPES = (str, int, np.integer)
Within = int | Iterable[Key] | None
"""Which words may be answers: the so many most frequent, those listed, or all."""

_MIN_LIKENESS = 0.6  # of a suggestion: the share of its letters that need no edit
_MIN_PHRASE_LIKENESS = 0.8
_COMPARED = 50_000  # of the first keys are all compared with an unknown one


def many(items: Iterable[Item], name: str) -> Iterable[Item]:
    """Refuse one word where several are expected, rather than take its letters for words."""
    if isinstance(items, (bytes, *KEY_TYPES)):
        raise TypeError(f"{name} must be a list, such as [{items!r:.60}]")
    if is_frame(items):  # iterating would give the columns' names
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
                raise TypeError(
                    f"word {position} is {key!r}; a key is a string or an integer{HOW_TO_CONVERT}"
                )
        keys = Words(str(key) if isinstance(key, str) else int(key) for key in keys)
    if len(set(keys)) < len(keys):
        key, count = Counter(keys).most_common(1)[0]
        raise ValueError(f"words must be distinct, but {key!r} occurs {count} times")
    return keys


class Vocabulary:
    """Look keys up, without listing or hashing a million of them for a few queries."""

    SCANS = 8  # the first lookups scan the keys; after so many, building a dict pays

    def __init__(
        self,
        keys: Sequence[Key],
        counts: Int64s | None = None,
        rules: TextRules | None = None,
        ngrams: Ngrams | None = None,
    ) -> None:
        self.keys, self.counts, self.rules, self.ngrams = keys, counts, rules, ngrams
        self.hashed: dict[Any, int] = {}  # ``rows``, once something has needed them
        self._scans = 0
        self._frozen: dict[object, tuple[object, Int64s]] = {}  # by the id of a living frozenset
        self._most_frequent = np.empty(0, np.int64)  # the last that were asked for

    @cached_property
    def words(self) -> Words:
        self.keys = self.keys if isinstance(self.keys, Words) else Words(self.keys)
        return self.keys

    @cached_property
    def as_array(self) -> NDArray[Any]:
        """The keys, and after them what stands for row -1, which is no word."""
        if all(type(key) is int and -(2**63) <= key < 2**63 for key in self.words):
            return np.array([*self.words, -1], np.int64)
        return np.array([*self.words, None], object)

    @property
    def rows(self) -> dict[Any, int]:
        if not self.hashed:
            self.hashed = dict(zip(self.words, range(len(self.keys)), strict=True))
        return self.hashed

    def find(self, key: object) -> int | None:
        """Give the row of exactly this key."""
        if self.hashed:
            return self.hashed.get(key)
        self._scans += 1
        if self._scans > self.SCANS or type(key) not in (str, int):
            return self.rows.get(key)
        try:
            return self.keys.index(key)
        except ValueError:
            return None

    def find_all(self, keys: Sequence[Key]) -> Int64s:
        """``find`` many keys, with -1 for each that is unknown."""
        if not self.hashed and len(keys) <= self.SCANS:
            return np.array([-1 if (r := self.find(key)) is None else r for key in keys], np.int64)
        return _search.look_up(self.rows, keys)[0]

    def normalise(self, word: str) -> str:
        return word if self.rules is None else self.rules.normalise(word)

    def match(self, word: object) -> int | None:
        """Give the row of this key or, failing that, of the form training would have given it."""
        row = self.find(word)
        if row is None and isinstance(word, str) and self.rules is not None:
            return self.find(self.rules.normalise(word))
        return row

    def match_all(self, words: Sequence[Key]) -> Int64s:
        """``match`` many words, with -1 for each that is unknown."""
        rows, places, unknown = _search.look_up(self.rows, words)
        if unknown and self.rules and (forms := self.rules.normalise_all(unknown)) != unknown:
            rows[places] = self.find_all(forms)
        return rows

    def row(self, word: object) -> int:
        """``match`` a word that must be known."""
        row = self.match(word)
        if row is None:
            raise UnknownWordError(word, self)
        return row

    def candidates(self, within: Within, skip_unknown: bool = False) -> Candidates:
        if within is None:
            return range(len(self.keys))
        if isinstance(within, frozenset):  # it cannot change, so its rows are kept while it lives
            frozen, name = self._frozen, (id(within), skip_unknown)
            if name not in frozen:
                rows = self._listed(within, skip_unknown)
                frozen[name] = weakref.ref(within, lambda _: frozen.pop(name)), rows
            return frozen[name][1]
        if isinstance(within, Iterable):
            return self._listed(within, skip_unknown)
        n = whole_number("within", within, 1)
        if n >= len(self.keys) or self._by_frequency is None:
            return range(min(n, len(self.keys)))
        if len(rows := self._most_frequent) != n:
            rows = self._most_frequent = np.sort(self._by_frequency[:n])
        return rows

    def _listed(self, within: Iterable[Key], skip_unknown: bool) -> Int64s:
        words = list(many(within, "within"))
        is_long = skip_unknown or len(words) > self.SCANS
        rows = self.match_all(words).tolist() if is_long else list(map(self.row, words))
        if -1 in rows and (not skip_unknown or max(rows) < 0):
            raise UnknownWordError(words[rows.index(-1)], self)
        return np.sort(np.fromiter(set(rows) - {-1}, np.int64))

    @cached_property
    def _by_frequency(self) -> Int64s | None:
        """Order the rows by falling count, or give None if they already stand so."""
        if self.counts is None or (self.counts[:-1] >= self.counts[1:]).all():
            return None
        return np.argsort(-self.counts, kind="stable").astype(np.int64)

    def of_other_type(self, key: object) -> Key | None:
        """Give the key 7 for "7", or "7" for 7, if there is one."""
        if isinstance(key, str) and not re.fullmatch(r"-?[0-9]{1,40}", key):
            return None
        other = int(key) if isinstance(key, str) else str(key)
        return None if self.find(other) is None else other

    def close_to(self, key: object) -> list[Key]:
        """Suggest up to three keys that are spelled like this one."""
        from rapidfuzz.distance.OSA import normalized_similarity as likeness
        from rapidfuzz.process import extract

        if (other := self.of_other_type(key)) is not None:
            return [other]
        if not isinstance(key, str):
            return []
        wanted = "_".join(key.lower().split()) or key
        words = [word for word in islice(self.keys, _COMPARED) if isinstance(word, str)]
        if len(self.keys) > _COMPARED:  # one slip leaves a half of the word as it was
            half = len(wanted) // 2
            words += containing(self.keys, [wanted, wanted[:half], wanted[half + 1 :]])
        words = list(dict.fromkeys(words))
        spellings = list(map(str.lower, words))
        # Published keys carry tags, as in /c/en/teapot, teapot_NOUN and ENTITY/New_York.
        tagged = re.compile(rf"(?:.*[/:|])?(?i:{re.escape(wanted)})(?:[/:|#].*|_[A-Z]+)?")
        same = [
            w for w, s in zip(words, spellings, strict=True) if wanted in s and tagged.fullmatch(w)
        ]
        if same:
            return [*sorted(same, key=len)[:3]]
        # Of several words, only a phrase is a fair guess: "New York" is not "network".
        least = _MIN_LIKENESS if len(key.split()) < 2 else _MIN_PHRASE_LIKENESS
        best = extract(wanted, spellings, scorer=likeness, limit=3, score_cutoff=least)
        return [words[at] for _, _, at in best]

    def examples(self) -> str:
        """Show what the keys look like, to end a message about some that do not match."""
        n = len(self.keys)
        shown = [f"{self.keys[row]!r:.60}" for row in sorted({0, n // 100, n // 2}) if n]
        return f"the keys look like {', '.join(shown)}" if n else "there are no keys"

    def advice(self, key: object) -> str:
        if close := self.close_to(key):
            return f"did you mean {' or '.join(map(repr, close))}?"
        if isinstance(key, str) and len(key.split()) > 1:
            return (
                "it is several words, so give them one by one, as in positive=[...], or use "
                "mean_vector; training with phrases= (--phrases) makes keys of common ones"
            )
        return self.examples()


class UnknownWordError(KeyError):
    """A KeyError whose advice is only worked out if someone reads the message."""

    def __init__(self, key: object, vocabulary: Vocabulary | str) -> None:
        super().__init__(int(key) if isinstance(key, np.integer) else key)
        self._adviser = vocabulary

    def _advice(self) -> str:
        adviser = self._adviser
        return adviser if isinstance(adviser, str) else adviser.advice(self.args[0])

    def __str__(self) -> str:
        return f"{self.args[0]!r} is not in the vocabulary; {self._advice()}"

    def __reduce__(self) -> tuple[Any, ...]:
        # Between processes only the advice travels, not the whole vocabulary.
        return UnknownWordError, (self.args[0], self._advice())
