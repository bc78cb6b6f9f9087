"""What every ranking query shares: which words may be answers, and the form of the result."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Doubles, Floats, Int64s
from w2v._checks import whole_number
from w2v.vectors.search import Excluded, Search
from w2v.vectors.subwords import word_vector
from w2v.vectors.vocabulary import KEY_TYPES, Key, Vocabulary, Within, many

Ranking = list[tuple[Key, float]]
Exclude = Iterable[Key] | Iterable[Iterable[Key]]
"""Words that no query of a batch may get as answers, or a list of such words for each query."""


class Rankings(NamedTuple):
    """A row of words and a row of scores for each query, best first.

    Integer keys come as int64, and others as objects. Where a query has too few answers, its row
    ends in scores of minus infinity, beside words of -1 or None.
    """

    words: NDArray[Any]
    scores: Doubles


class Found(NamedTuple):
    """Row numbers and their scores for each query, best first, and -1 where there are no more."""

    vocabulary: Vocabulary
    rows: Int64s
    scores: Doubles

    def lists(self) -> list[Ranking]:
        keys = self.vocabulary.keys
        return [
            [(keys[row], score) for row, score in zip(rows, scores, strict=True) if row >= 0]
            for rows, scores in zip(self.rows.tolist(), self.scores.tolist(), strict=True)
        ]

    def arrays(self) -> Rankings:
        return Rankings(self.vocabulary.as_array[self.rows], self.scores)


def rank(
    vocabulary: Vocabulary,
    search: Search,
    targets: Floats,
    asked: Sequence[Collection[int]],
    top_k: int,
    within: Within,
    exclude: Exclude,
    *,
    skip_unknown: bool = False,
) -> Found:
    """Find the best rows for each target, but for the rows that it ``asked`` about.

    ``top_k``, ``within`` and ``exclude`` are the user's, and are checked here. With
    ``skip_unknown``, ``within`` may list words that the vocabulary lacks.
    """
    k, excluded = whole_number("top_k", top_k, 0), _exclusions(vocabulary, asked, exclude)
    candidates = vocabulary.candidates(within, skip_unknown)
    return Found(vocabulary, *search.nearest(targets, k, candidates, excluded))


def rank_by_cosmul(
    vocabulary: Vocabulary,
    search: Search,
    words: tuple[Key, Key, Key],
    top_k: int,
    within: Within,
    exclude: Exclude,
) -> Found:
    """Find the best answers to one analogy by 3CosMul, which no single target can stand for."""
    terms = [word_vector(vocabulary, search, word) for word in words]
    vectors = np.array([vector for vector, _ in terms])
    asked = [row for _, row in terms if row is not None]
    excluded = _exclusions(vocabulary, [asked], exclude).rows
    k, candidates = whole_number("top_k", top_k, 0), vocabulary.candidates(within)
    rows, scores = search.analogies(
        np.array([[0, 1, 2]]), k + len(excluded), candidates, multiply=True, among=vectors
    )
    kept = np.flatnonzero(~np.isin(rows, excluded))[:k]
    return Found(vocabulary, rows[:, kept], scores[:, kept])


def rank_by_score(
    vocabulary: Vocabulary, scores: Doubles, top_k: int, within: Within, exclude: Exclude
) -> Found:
    """Find the best rows for one query, given every row's score."""
    k, candidates = whole_number("top_k", top_k, 0), vocabulary.candidates(within)
    rows = np.arange(len(candidates)) if isinstance(candidates, range) else candidates
    rows = rows[~np.isin(rows, _exclusions(vocabulary, [()], exclude).rows)]
    if k < len(rows):  # only those that reach the k-th score are worth sorting
        rows = rows[scores[rows] >= np.partition(scores[rows], -k)[-k]]
    rows = rows[np.argsort(-scores[rows], kind="stable")[:k]]
    return Found(vocabulary, rows[None], scores[rows][None])


def _exclusions(
    vocabulary: Vocabulary, asked: Sequence[Collection[int]], exclude: Exclude
) -> Excluded:
    """Add the user's ``exclude`` to the rows that each query asked about."""
    items = _listed(exclude, "exclude")
    if not items or isinstance(items[0], KEY_TYPES) or not isinstance(items[0], Iterable):
        return Excluded.of(asked, known_rows(vocabulary, items, "exclude"))
    if len(items) != len(asked):
        raise ValueError(
            f"exclude must be a list of words, or one such list for each query: "
            f"{len(asked):,}, not {len(items):,}"
        )
    own = (known_rows(vocabulary, words, "exclude") for words in items)
    return Excluded.of([[*rows, *more] for rows, more in zip(asked, own, strict=True)])


def _listed(words: Iterable[Any], name: str) -> list[Any]:
    return list(many(words.tolist() if isinstance(words, np.ndarray) else words, name))


def known_rows(vocabulary: Vocabulary, words: Iterable[Any], name: str) -> list[int]:
    """Skip unknown words, but refuse what is no word at all. ``name`` is the list's, for errors."""
    if not (words := _listed(words, name)):
        return []
    few = len(words) <= vocabulary.SCANS
    if not all(issubclass(kind, KEY_TYPES) for kind in set(map(type, words))):
        from w2v.data.keys import as_key

        words = list(map(as_key, words))  # as w2v.sessions reads a table's column
        if odd := [word for word in words if not isinstance(word, KEY_TYPES)]:
            raise TypeError(f"{name} takes strings and integers, not {odd[0]!r:.60}")
    found = map(vocabulary.match, words) if few else vocabulary.match_all(words).tolist()
    rows = [row for row in found if row is not None and row >= 0]
    if not rows:  # ids of the wrong type would never match, and so silently exclude nothing
        for word in words[: vocabulary.SCANS]:
            if (key := vocabulary.of_other_type(word)) is not None:
                raise TypeError(f"{name} has {word!r}, but the key is {key!r}")
    return rows
