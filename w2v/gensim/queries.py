"""The part of ``KeyedVectors`` that compares, ranks and evaluates, in gensim's shapes."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from w2v import WordVectors
from w2v._warnings import warn
from w2v.formats import Record, StrPath
from w2v.gensim.saving import require
from w2v.gensim.table import KEYS, Array, Table, lengths_of, unit

Ranking = list[tuple[Any, float]]
SMALL = 1 << 18  # numbers in a matrix that is scanned sooner than a search is set up
TERMS = (*KEYS, np.ndarray)
COSMUL_EPSILON = 1e-6  # keeps the quotient finite


class Correlation(NamedTuple):
    statistic: float
    pvalue: float


class Queries(Table):
    """A term of a query is a key, a row number or a vector."""

    def _vector(self, term: Any) -> Array:
        return term if isinstance(term, np.ndarray) else self.get_vector(term)

    def _cosines(self, term: Any) -> Array:
        return self._by_row().similarities([self._vector(term)])[0]  # type: ignore[no-any-return]

    def _rows(self, terms: Iterable[Any]) -> set[int]:
        return {self.get_index(term, -1) for term in terms if isinstance(term, KEYS)}

    def _best(self, scores: Array, topn: int, asked: Any = (), first: int = 0) -> Ranking:
        """List the keys with the best ``scores``, which begin at the row ``first``."""
        n = topn + len(asked)
        rows = scores.argpartition(-n)[-n:] if n < len(scores) else np.arange(len(scores))
        rows = rows[np.lexsort((rows, -scores[rows]))]
        found = zip((rows + first).tolist(), scores[rows].tolist(), strict=True)
        return self._named(found, topn, asked)

    def _named(self, found: Iterable[tuple[Any, float]], topn: int, asked: Any) -> Ranking:
        keys = self.index_to_key
        return [(keys[row], score) for row, score in found if row not in asked][:topn]

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: object = None,
    ) -> Any:
        """List the nearest keys and their cosines. With ``topn=None``, give every row's cosine."""
        require(indexer is None, "indexer=", "leave it out, for an exact search")
        if topn is not None and topn < 1:
            return []
        terms = [
            (term, sign) if isinstance(term, TERMS) else term
            for sign, given in ((1, positive), (-1, negative))
            for term in _listed(given)
        ]
        if not terms:
            raise ValueError("cannot compute similarity with no input")
        if len(terms) == 1 and terms[0][1] == 1:
            target = self._vector(terms[0][0])
        else:
            parts = [t if isinstance(t, np.ndarray) else self.get_vector(t, True) for t, _ in terms]
            target = np.dot([weight for _, weight in terms], parts)
        start, stop = (0, restrict_vocab) if restrict_vocab else (clip_start, clip_end or None)
        asked, view = () if topn is None else self._rows([t for t, _ in terms]), self._by_row()
        if topn is None or start or self._matrix.size < SMALL:
            if start or stop:
                rows = self._matrix[start:stop]
                view = WordVectors.from_record(Record(range(len(rows)), rows))
            scores = view.similarities([target])[0]
            return scores if topn is None else self._best(scores, int(topn), asked, start)
        found = view.most_similar(target, int(topn) + len(asked), within=stop)
        return self._named(found, topn, asked)

    def similar_by_key(self, key: Any, topn: int = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Any, topn: int = 10, restrict_vocab: int | None = None) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: ArrayLike, topn: int = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.similar_by_key(np.asarray(vector), topn, restrict_vocab)

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """Rank by the product of (1 + cosine) / 2 for ``positive``, over that for ``negative``."""
        if topn is not None and topn < 1:
            return []
        positive, negative = _listed(positive), _listed(negative)
        if not positive:
            raise ValueError("cannot compute similarity with no input")
        terms = positive + negative
        factors = self._by_row().similarities(map(self._vector, terms))[:, : restrict_vocab or None]
        for row, term in enumerate(terms):
            if isinstance(term, np.ndarray):  # as in gensim, it counts with its length
                factors[row] *= np.linalg.norm(term)
        factors += 1
        factors *= 0.5
        scores, asked = reduce(np.multiply, factors[: len(positive)]), self._rows(terms)
        if negative:
            scores /= reduce(np.multiply, factors[len(positive) :]) + COSMUL_EPSILON
        return scores if topn is None else self._best(scores, int(topn), asked)

    def similarity(self, w1: Any, w2: Any) -> np.float32:
        return _cosine(self.get_vector(w1), self.get_vector(w2))

    def distance(self, w1: Any, w2: Any) -> np.float32:
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Any, other_words: Sequence[Any] | None = ()) -> Array:
        if other_words is None or not len(other_words):
            return 1 - self._cosines(word_or_vector)
        return 1 - self.cosine_similarities(self._vector(word_or_vector), self._stack(other_words))

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> Array:
        rows = np.asarray(vectors_all)
        return np.asarray(rows @ unit(np.asarray(vector_1)) / lengths_of(rows))

    def n_similarity(self, ws1: Sequence[Any], ws2: Sequence[Any]) -> np.float32:
        if not (len(ws1) and len(ws2)):
            raise ZeroDivisionError("at least one of the lists is empty")
        return _cosine(*(self.get_mean_vector(keys, pre_normalize=False) for keys in (ws1, ws2)))

    def get_mean_vector(
        self,
        keys: Sequence[Any],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Array:
        """Give the weighted mean. ``pre_normalize`` scales the keys' vectors, but no given ones."""
        if not len(keys):
            raise ValueError("cannot compute mean with no input")
        shares = np.ones(len(keys), "f4") if weights is None else np.asarray(weights, "f4")
        if len(shares) != len(keys):
            raise ValueError("keys and weights array must have same number of elements")
        if ignore_missing:
            kept = [at for at, key in enumerate(keys) if isinstance(key, np.ndarray) or key in self]
            if len(kept) < len(keys):
                keys, shares = [keys[at] for at in kept], shares[kept]
        rows = self._stack(keys)
        if pre_normalize:
            given = [at for at, key in enumerate(keys) if isinstance(key, np.ndarray)]
            rows, raw = unit(rows), rows
            if given:
                rows[given] = raw[given]
        mean: Array = shares @ rows / (np.abs(shares).sum() or 1)
        return unit(mean) if post_normalize else mean

    def most_similar_to_given(self, key1: Any, keys_list: Sequence[Any]) -> Any:
        return keys_list[int((unit(self._stack(keys_list)) @ self.get_vector(key1)).argmax())]

    def closer_than(self, key1: Any, key2: Any) -> list[Any]:
        cosines, own = self._cosines(key1), self.get_index(key1)
        rows = np.flatnonzero(cosines > cosines[self.get_index(key2)]).tolist()
        return [self.index_to_key[row] for row in rows if row != own and key1 != key2]

    def words_closer_than(self, word1: Any, word2: Any) -> list[Any]:
        return self.closer_than(word1, word2)

    def rank(self, key1: Any, key2: Any) -> int:
        return len(self.closer_than(key1, key2)) + 1

    def rank_by_centrality(
        self, words: Iterable[Any], use_norm: bool = True
    ) -> list[tuple[float, Any]]:
        """List the known words with their scores, the nearest to their mean first."""
        words = list(words)
        known = [word for word in words if word in self]
        if not known:
            raise ValueError("cannot select a word from an empty list")
        if len(known) < len(words):
            warn(f"left out words without vectors: {[w for w in words if w not in self]!r:.200}")
        rows = unit(self._stack(known)) if use_norm else self._stack(known)
        scores = (rows @ unit(rows.sum(axis=0))).tolist()
        return sorted(zip(scores, known, strict=True), reverse=True)

    def doesnt_match(self, words: Iterable[Any]) -> Any:
        return self.rank_by_centrality(words)[-1][1]

    def relative_cosine_similarity(self, wa: Any, wb: Any, topn: int = 10) -> float:
        """Divide the cosine by the sum of those between ``wa`` and its nearest keys."""
        if not (nearest := self.similar_by_key(wa, topn)):
            raise ValueError("cannot calculate relative cosine similarity without similar words")
        return float(self.similarity(wa, wb)) / float(sum(score for _, score in nearest))

    def wmdistance(self, *arguments: object, **keywords: object) -> None:
        require(False, "word mover's distance", "use WordVectors.from_gensim(wv).to_gensim()")

    def _evaluate(self, path: StrPath, size: int, folds: bool, has: str, **options: Any) -> Any:
        vectors = WordVectors.from_record(Record(self.index_to_key, self._matrix))
        score = vectors.evaluate(path, within=size, case_sensitive=not folds, **options)
        if not hasattr(score, has):
            raise ValueError(f"{path} is a test set of the other kind: analogies or word pairs")
        return score

    def evaluate_word_analogies(
        self,
        analogies: StrPath,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[dict[str, Any]]]:
        """Give the accuracy, and the right and wrong questions of each section and of all."""
        method = {"most_similar": "3cosadd", "most_similar_cosmul": "3cosmul"}.get(
            similarity_function, similarity_function
        )
        score = self._evaluate(
            analogies, restrict_vocab, case_insensitive, "sections", method=method
        )
        sections: list[dict[str, Any]] = []
        total: dict[str, Any] = {"section": "Total accuracy", "correct": [], "incorrect": []}
        for name, part in score.sections.items():
            sections.append({"section": name, "correct": [], "incorrect": []})
            for question, is_right in part.outcomes:
                if is_right is not None or dummy4unknown:
                    words = tuple(map(str.upper, question)) if case_insensitive else question
                    for listed in (sections[-1], total):
                        listed["correct" if is_right else "incorrect"].append(words)
        accuracy = score.correct / score.total if dummy4unknown else score.accuracy
        return accuracy, [*sections, total]

    def evaluate_word_pairs(
        self,
        pairs: StrPath,
        delimiter: str = "\t",  # the file shows it
        encoding: str = "utf8",
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Correlation, Correlation, float]:
        """Give Pearson's and Spearman's correlation, and the percentage of pairs left out."""
        require(not dummy4unknown, "dummy4unknown= for word pairs", "leave it out")
        is_utf8 = encoding.lower().replace("-", "") in ("utf8", "ascii")
        require(is_utf8, f"encoding={encoding!r} for word pairs", "save the file as UTF-8")
        score = self._evaluate(pairs, restrict_vocab, case_insensitive, "pearson")
        pearson, spearman = (
            Correlation(r, _p_value(r, score.attempted)) for r in (score.pearson, score.spearman)
        )
        return pearson, spearman, 100 * (1 - score.coverage)


def _listed(terms: Any) -> list[Any]:
    if isinstance(terms, KEYS) or (isinstance(terms, np.ndarray) and terms.ndim == 1):
        return [terms]
    return [] if terms is None else list(terms)


def _cosine(a: Array, b: Array) -> np.float32:
    lengths = math.sqrt(float(a.dot(a)) * float(b.dot(b)))
    return np.float32(lengths and float(a.dot(b)) / lengths)


def _p_value(r: float, n: int) -> float:
    """Give the chance that ``n`` unrelated pairs correlate so strongly, in either direction.

    Then asin(r) has a density in proportion to its cosine to the power n - 3.
    """
    if n < 3:
        return 1.0
    midpoints = (np.arange(2000) + 0.5) / 2000

    def area(start: float) -> float:
        width = math.pi / 2 - start
        return float(width * (np.cos(start + width * midpoints) ** (n - 3)).mean())

    return area(math.asin(min(abs(r), 1))) / area(0)
