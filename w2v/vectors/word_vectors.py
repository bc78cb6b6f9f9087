"""Trained vectors, and the questions they answer."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2v import formats
from w2v._checks import one_of, whole_number
from w2v.formats import Record, StrPath
from w2v.vectors import _search
from w2v.vectors.search import QUERIES, Candidates, Floats, Ints, Search, not_finite, unit
from w2v.vectors.vocabulary import KEY_TYPES, Key, UnknownWordError, Vocabulary, checked_words

if TYPE_CHECKING:
    from w2v.text.rules import TextRules

Split = Callable[[str], Iterable[str]]
Term = Key | NDArray[Any] | Sequence[float]
"""A word, or a vector."""
Within = int | Iterable[Key] | None
"""Which words may be answers: the so many most frequent, those listed, or all."""
Ranking = list[tuple[Key, float]]


class WordVectors(Mapping[Key, Floats]):
    """A read-only mapping from words, or integer ids, to float32 vectors.

    A key is never a position. ``[]`` and ``in`` take the exact key; queries try the exact key,
    then the form that training would have given it, so that ``Cat`` finds ``cat``.

    ``matrix`` holds one row per word, and is copied: later writes to it change nothing here.
    """

    def __init__(
        self, words: Iterable[Key], matrix: ArrayLike, counts: ArrayLike | None = None
    ) -> None:
        keys = checked_words(words)
        rows = _floats(matrix)
        if rows.ndim != 2 or len(rows) != len(keys) or not rows.shape[1]:
            raise ValueError(
                f"{len(keys):,} words need a matrix of shape ({len(keys)}, dim), not {rows.shape}"
            )
        if counts is not None:
            counts = np.asarray(counts)
            if counts.shape != (len(keys),) or counts.dtype.kind not in "iu" or (counts < 0).any():
                raise ValueError(f"counts must be {len(keys):,} integers, none of them negative")
            counts = counts.astype(np.int64)
        self._adopt(Record(keys, rows, counts), None)
        _ = self._search.scale  # refuses NaN and infinity

    @classmethod
    def from_record(cls, record: Record, *, split: Split | None = None) -> WordVectors:
        """Wrap a record without copying it. Nobody may write to its arrays afterwards."""
        vectors = cls.__new__(cls)
        vectors._adopt(record, split)
        return vectors

    def _adopt(self, record: Record, split: Split | None) -> None:
        if split is not None and not callable(split):
            raise TypeError(f"split must be a function from a text to its words, not {split!r}")
        self._matrix: Floats = _read_only(np.ascontiguousarray(record.matrix, np.float32))
        self._record = replace(
            record,
            matrix=self._matrix,
            counts=None if record.counts is None else _read_only(record.counts),
            arrays={name: _read_only(array) for name, array in record.arrays.items()},
        )
        self._split = split
        self._vocabulary = Vocabulary(record.keys)
        self._search = Search(self._matrix, record.keys)

    def __reduce__(self) -> tuple[Any, ...]:
        restore = partial(type(self).from_record, split=self._split)
        return restore, (replace(self._record, keys=self.words),)

    @property
    def record(self) -> Record:
        """Everything that a .w2v file would hold."""
        return self._record

    @property
    def words(self) -> list[Key]:
        """The keys, in the order of the rows of ``matrix``."""
        return self._vocabulary.words

    @property
    def matrix(self) -> Floats:
        return self._matrix

    @property
    def embed_dim(self) -> int:
        return int(self._matrix.shape[1])

    @property
    def counts(self) -> Ints | None:
        """How often each word occurred in training, or None if that is unknown."""
        return self._record.counts

    @property
    def history(self) -> list[float]:
        """The mean loss of each epoch; empty for imported vectors."""
        return list(self._record.metadata.get("history", ()))

    @property
    def config(self) -> dict[str, Any]:
        """The keywords of ``w2v.train`` that made these vectors; empty for imported ones."""
        return copy.deepcopy(dict(self._record.metadata.get("config", {})))

    @cached_property
    def rules(self) -> TextRules | None:
        """How the training text was split and normalised; None for imported vectors."""
        if (settings := self._record.metadata.get("text")) is None:
            return None
        from w2v.text.rules import TextRules

        return TextRules.from_dict(settings, split=self._split)

    def __len__(self) -> int:
        return len(self._matrix)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.words)

    def __contains__(self, key: object) -> bool:
        return self._vocabulary.find(key) is not None

    def __getitem__(self, key: Key) -> Floats:
        row = self._vocabulary.find(key)
        if row is None:
            raise self._unknown(key)
        return self._matrix[row]  # type: ignore[no-any-return]

    def __eq__(self, other: object) -> bool:
        """Tell whether both hold the same words, in the same order, with the same vectors."""
        if not isinstance(other, WordVectors):
            return NotImplemented
        return self.words == other.words and all(
            np.array_equal(self._matrix[at : at + QUERIES], other._matrix[at : at + QUERIES])
            for at in range(0, len(self), QUERIES)
        )

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words x {self.embed_dim}>"

    def similarity(self, a: Term, b: Term) -> float:
        """Give the cosine of two words or vectors, in [-1, 1]. A zero vector scores 0."""
        cosine = _search.cosine(self._term(a)[0], self._term(b)[0])
        if math.isnan(cosine):  # only a damaged memory-mapped file gets this far
            raise not_finite(a if math.isnan(_search.cosine(*[self._term(a)[0]] * 2)) else b)
        return cosine

    def most_similar(
        self,
        query: Term | None = None,
        top_k: int = 10,
        *,
        positive: Iterable[Term] = (),
        negative: Iterable[Term] = (),
        within: Within = None,
    ) -> Ranking:
        """List the ``top_k`` nearest words and their cosines, leaving out the words asked about.

        The target is ``query``, plus the ``positive`` terms, minus the ``negative`` ones. Words
        count with length 1, and vectors as they are. ``within`` restricts the answers to that
        many of the most frequent words, or to a list of words.
        """
        added = [] if query is None else [self._term(query)]
        added += map(self._term, _many(positive, "positive"))
        terms = added + [self._term(term) for term in _many(negative, "negative")]
        if not terms:
            raise ValueError("most_similar needs a word, a vector, or positive= or negative= terms")
        if len(added) == len(terms) == 1:
            target = terms[0][0]
        else:
            parts = [vector if row is None else unit(vector) for vector, row in terms]
            signs = [1.0] * len(added) + [-1.0] * (len(terms) - len(added))
            target = unit(np.dot(signs, parts)).astype(np.float32)
        asked = {row for _, row in terms}
        k = whole_number("top_k", top_k, 0) + len(asked)
        rows, cosines = self._search.nearest(target[None], k, self._candidates(within))
        return self._ranking(rows[0], cosines[0], asked, top_k)

    def most_similar_batch(
        self, queries: Iterable[Term], top_k: int = 10, *, within: Within = None
    ) -> list[Ranking]:
        """Give ``most_similar`` for each word or vector, many times faster than a loop."""
        terms = [self._term(query) for query in _many(queries, "queries")]
        k, candidates = whole_number("top_k", top_k, 0) + 1, self._candidates(within)
        rankings = []
        for start in range(0, len(terms), QUERIES):
            targets, asked = zip(*terms[start : start + QUERIES], strict=True)
            found = self._search.nearest(np.array(targets), k, candidates)
            for rows, cosines, row in zip(*found, asked, strict=True):
                rankings.append(self._ranking(rows, cosines, {row}, top_k))
        return rankings

    def analogy(
        self,
        a: Key,
        b: Key,
        c: Key,
        top_k: int = 10,
        *,
        method: Literal["3cosadd", "3cosmul"] = "3cosadd",
        within: Within = None,
    ) -> Ranking:
        """Rank the answers to "``a`` is to ``b`` as ``c`` is to what?", leaving those three out."""
        if one_of("method", method, ("3cosadd", "3cosmul")) == "3cosadd":
            return self.most_similar(positive=(b, c), negative=(a,), top_k=top_k, within=within)
        asked = [self._row(a), self._row(b), self._row(c)]
        k, candidates = whole_number("top_k", top_k, 0) + 3, self._candidates(within)
        rows, scores = self._search.analogies(np.array([asked]), k, candidates, multiply=True)
        return self._ranking(rows[0], scores[0], set(asked), top_k)

    def odd_one_out(self, words: Iterable[Key]) -> Key:
        """Pick, as it was given, the word that lies farthest from the mean direction of all."""
        words = list(_many(words, "words"))
        if len(words) < 3:
            raise ValueError(f"odd_one_out needs at least 3 words, not {len(words)}")
        directions = unit(self._matrix[[self._row(word) for word in words]])
        return words[(directions @ directions.sum(axis=0)).argmin()]

    def save(
        self, path: StrPath, *, format: str | None = None, replace_blanks: bool = False
    ) -> None:
        """Write the format that ``format`` or else the suffix names. Only .w2v keeps everything."""
        formats.write(self._record, path, format=format, replace_blanks=replace_blanks)

    def save_projector(self, vectors_path: StrPath, labels_path: StrPath) -> None:
        """Write the pair of TSV files that the embedding projector loads."""
        formats.write_projector(self._record, vectors_path, labels_path)

    def _unknown(self, key: object) -> Exception:
        if isinstance(key, list | np.ndarray):
            return TypeError("expected one word, not several; to_matrix(words) gives many vectors")
        return UnknownWordError(key, self._vocabulary)

    def _find(self, word: object) -> int | None:
        row = self._vocabulary.find(word)
        if row is None and isinstance(word, str) and self.rules is not None:
            return self._vocabulary.find(self.rules.normalise(word))
        return row

    def _row(self, word: object) -> int:
        row = self._find(word)
        if row is None:
            raise self._unknown(word)
        return row

    def _term(self, term: Term) -> tuple[Floats, int | None]:
        """Give a term's vector and, if it is a word, its row."""
        if isinstance(term, KEY_TYPES):
            row = self._row(term)
            return self._matrix[row], row
        given = np.asarray(term)
        # Where keys are integers, [3, 7] could as well be two keys as a vector.
        integers = "" if len(self) and isinstance(self._vocabulary.keys[0], int) else "iu"
        if given.dtype.kind not in "f" + integers or not given.ndim:
            raise TypeError(
                f"expected a word or a vector of floats, not {term!r:.60}; "
                "several words go to positive=[...] or most_similar_batch"
            )
        if given.shape != (self.embed_dim,):
            raise ValueError(f"expected a vector of shape ({self.embed_dim},), not {given.shape}")
        vector = _floats(given)
        if not np.isfinite(vector).all():
            raise ValueError("the query vector holds NaN, infinity or a number beyond float32")
        return vector, None

    @cached_property
    def _by_frequency(self) -> Ints | None:
        """Order the rows by falling count, or give None if they already stand so."""
        counts = self.counts
        if counts is None or (counts[:-1] >= counts[1:]).all():
            return None
        return np.argsort(-counts, kind="stable").astype(np.int64)

    def _candidates(self, within: Within) -> Candidates:
        if within is None:
            return len(self)
        if isinstance(within, Iterable):
            return np.array(sorted(set(map(self._row, _many(within, "within")))), np.int64)
        n = whole_number("within", within, 1)
        if n >= len(self) or self._by_frequency is None:
            return min(n, len(self))
        return np.sort(self._by_frequency[:n])

    def _ranking(self, rows: Ints, scores: NDArray[Any], asked: set[Any], top_k: int) -> Ranking:
        keys, pairs = self._vocabulary.keys, zip(rows.tolist(), scores.tolist(), strict=True)
        return [(keys[row], score) for row, score in pairs if row not in asked][:top_k]


def _floats(values: ArrayLike) -> Floats:
    """Copy to float32. What overflows becomes infinite, for the caller to refuse."""
    values = np.asarray(values)
    if values.dtype.kind not in "fiub":
        raise TypeError(f"vectors must hold real numbers, not {values.dtype}")
    with np.errstate(over="ignore"):
        return values.astype(np.float32, order="C")


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def _many(items: Iterable[Any], name: str) -> Iterable[Any]:
    if isinstance(items, (bytes, *KEY_TYPES)):
        raise TypeError(f"{name} must be a list, such as [{items!r:.60}]")
    return items
