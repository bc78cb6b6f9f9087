"""Trained vectors, and the questions they answer.

The work is done in the other modules of this folder. Those that few programs need are imported
where they are used, so that the first query comes sooner.
"""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

import numpy as np
from numpy import frombuffer
from numpy.typing import ArrayLike

from w2v import formats
from w2v._arrays import Floats, Int64s, read_only, row_blocks
from w2v._checks import one_of, true_or_false
from w2v.data.rules import Split, TextRules
from w2v.formats import Record, StrPath
from w2v.formats.deferred import Deferred
from w2v.formats.ngrams import Ngrams
from w2v.vectors import _search
from w2v.vectors.context import stored_probabilities
from w2v.vectors.rankings import (
    Exclude,
    Found,
    Ranking,
    Rankings,
    rank,
    rank_by_cosmul,
    rank_by_score,
)
from w2v.vectors.search import Search
from w2v.vectors.subwords import word_vector
from w2v.vectors.terms import (
    Term,
    Weighted,
    as_floats,
    term_vector,
    term_vectors,
    weighted_sum,
    weighted_terms,
)
from w2v.vectors.texts import Text, mean_vectors, texts_to_embed
from w2v.vectors.vocabulary import (
    KEY_TYPES,
    Key,
    UnknownWordError,
    Vocabulary,
    Within,
    checked_words,
    many,
)

if TYPE_CHECKING:
    from pathlib import Path

    from matplotlib.figure import Figure

    from w2v.vectors.embedding import Embedder
    from w2v.vectors.evaluation import AnalogyScore, PairScore
    from w2v.vectors.recommending import Recommender

Scoring = Literal["3cosadd", "3cosmul"]
Fit = TypeVar("Fit")
_FLOAT = np.dtype(np.float32)


class WordVectors(Mapping[Key, Floats]):
    """A read-only mapping from words, or integer ids, to float32 vectors.

    A key is never a position. ``[]`` and ``in`` take the exact key; queries try the exact key,
    then the form that training would have given it, so that ``Cat`` finds ``cat``. A model with
    ``subwords`` has a vector for an unseen word too, in ``[]`` and in queries, but not in ``in``.

    ``matrix`` holds one row per word, and is copied: later writes to it change nothing here.
    """

    def __init__(
        self, words: Iterable[Key], matrix: ArrayLike, counts: ArrayLike | None = None
    ) -> None:
        keys = checked_words(words)
        if counts is not None:
            counts = np.asarray(counts)
            if counts.dtype.kind not in "iu" or (counts < 0).any():
                raise ValueError("counts must be integers, none of them negative")
            counts = counts.astype(np.int64)
        self._adopt(Record(keys, as_floats(matrix), counts), None, shared=False)
        self._search.check()

    @classmethod
    def from_record(
        cls, record: Record, *, split: Split | None = None, shared: bool = True
    ) -> WordVectors:
        """Wrap a record without copying it. Searches follow any later write to its matrix.

        ``shared=False`` promises that there will be none, and makes repeated searches faster.
        """
        vectors = cls.__new__(cls)
        vectors._adopt(record, split, shared)
        return vectors

    @classmethod
    def from_gensim(cls, keyed: Any) -> WordVectors:
        """Copy the words, vectors and counts of gensim's ``KeyedVectors``, or a model's ``wv``."""
        from w2v.vectors.export import gensim_counts

        keyed = getattr(keyed, "wv", keyed)
        if not hasattr(keyed, "index_to_key"):
            raise TypeError(f"from_gensim takes gensim 4's KeyedVectors, not {keyed!r:.60}")
        return cls(keyed.index_to_key, keyed.vectors, gensim_counts(keyed))

    def to_gensim(self) -> Any:
        """Copy the words, vectors and counts into gensim's own ``KeyedVectors``."""
        from gensim.models import KeyedVectors

        keyed = KeyedVectors(self.embed_dim)
        keyed.index_to_key, keyed.key_to_index = list(self.words), dict(self._vocabulary.rows)
        keyed.vectors, keyed.next_index = self.matrix.copy(), len(self)
        if self.counts is not None:
            keyed.expandos["count"] = self.counts.copy()
        return keyed

    def _adopt(self, record: Record, split: Split | None, shared: bool) -> None:
        if split is not None and "text" not in record.metadata:
            text = TextRules(split).to_dict()
            record = replace(record, metadata=record.metadata | {"text": text})
        saved = record.metadata.get("text")
        rules = None if saved is None else TextRules.from_dict(saved, split)
        self._matrix: Floats = record.matrix
        if not (deferred := isinstance(record.matrix, Deferred)):
            self._matrix = read_only(np.ascontiguousarray(record.matrix, np.float32))
        self._record = replace(
            record,
            matrix=self._matrix,
            counts=None if record.counts is None else read_only(record.counts),
            arrays={name: read_only(array) for name, array in record.arrays.items()},
            extras={name: read_only(array) for name, array in record.extras.items()},
        )
        self._split = split
        self._vocabulary = Vocabulary(record.keys, self._record.counts, rules, Ngrams.of(record))
        self._search = Search(self._matrix, record.keys, shared=shared and not deferred)
        self._fits: dict[str, tuple[int | None, Any]] = {}
        # A row leaves as a copy, so that no library can write to the model through it.
        self._row_bytes: Callable[[int], bytes] = (
            partial(_bytes_of, self._matrix)
            if deferred
            else self._matrix.view(f"V{4 * self.embed_dim}").ravel().item
        )

    def __copy__(self) -> WordVectors:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # The rules know how to pickle a function.
        restore = partial(type(self)._restore, TextRules(self._split))
        return restore, (replace(self._record, keys=self.words),)

    @classmethod
    def _restore(cls, rules: TextRules, record: Record) -> WordVectors:
        return cls.from_record(record, split=rules.split, shared=False)

    @property
    def record(self) -> Record:
        """Everything that a .w2v file would hold."""
        if isinstance(self._matrix, Deferred):
            return self._record
        return replace(self._record, matrix=self.matrix)

    @property
    def words(self) -> list[Key]:
        """The keys, in the order of the rows of ``matrix``."""
        return self._vocabulary.words

    @property
    def matrix(self) -> Floats:
        return self._search.lend()

    @property
    def embed_dim(self) -> int:
        return int(self._matrix.shape[1])

    @property
    def counts(self) -> Int64s | None:
        """How often each word occurred in training, or None if that is unknown."""
        return self._record.counts

    @property
    def subwords(self) -> tuple[int, int] | None:
        """The shortest and longest n-grams that unseen words are composed from, if any."""
        ngrams = self._vocabulary.ngrams
        return (ngrams.shortest, ngrams.longest) if ngrams else None

    @property
    def history(self) -> list[float]:
        """The mean loss of each epoch; empty for imported vectors."""
        return list(self._record.metadata.get("history", ()))

    @property
    def config(self) -> dict[str, Any]:
        """The keywords of ``w2v.train`` that made these vectors; empty for imported ones."""
        return copy.deepcopy(dict(self._record.metadata.get("config", {})))

    @property
    def rules(self) -> TextRules | None:
        """How the training text was split and normalised; None for imported vectors."""
        return self._vocabulary.rules

    def __len__(self) -> int:
        return len(self._matrix)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.words)

    def __contains__(self, key: object) -> bool:
        rows = self._vocabulary.hashed  # used directly, since a call costs more than the lookup
        return key in rows if rows else self._vocabulary.find(key) is not None

    def __getitem__(self, key: Key) -> Floats:
        try:
            return frombuffer(self._row_bytes(self._vocabulary.hashed[key]), _FLOAT)
        except KeyError:  # it is unknown, or the keys are not hashed yet
            row = self._vocabulary.find(key)
        except TypeError:
            raise TypeError(f"{key!r:.60} is not a key; to_matrix takes several words") from None
        if row is None and self._vocabulary.ngrams:
            return read_only(word_vector(self._vocabulary, self._search, key)[0])
        if row is None:
            raise UnknownWordError(key, self._vocabulary)
        return frombuffer(self._row_bytes(row), _FLOAT)

    def __eq__(self, other: object) -> bool:
        """Tell whether both hold the same words, in the same order, with the same vectors."""
        if not isinstance(other, WordVectors):
            return NotImplemented
        ours, theirs = self._search.matrix, other._search.matrix
        return self.words == other.words and all(
            np.array_equal(ours[at], theirs[at]) for at in row_blocks(ours)
        )

    def __repr__(self) -> str:
        return f"<WordVectors: {len(self):,} words x {self.embed_dim}>"

    def similarity(self, a: Term, b: Term) -> float:
        """Give the cosine of two words or vectors, in [-1, 1]. A zero vector scores 0."""
        first, _ = term_vector(self._vocabulary, self._search, a)
        second, _ = term_vector(self._vocabulary, self._search, b)
        cosine = _search.cosine(first, second)
        if math.isnan(cosine):  # only a damaged file that was not checked gets this far
            self._search.check()
        return cosine

    def similarities(self, queries: Iterable[Term]) -> Floats:
        """Give a row for each word or vector, with its cosine to each of ``words``."""
        vectors, _ = term_vectors(self._vocabulary, self._search, many(queries, "queries"))
        return self._search.cosines(vectors)

    def most_similar(
        self,
        query: Term | Weighted | None = None,
        top_k: int = 10,
        *,
        positive: Iterable[Term | Weighted] = (),
        negative: Iterable[Term | Weighted] = (),
        within: Within = None,
        exclude: Iterable[Key] = (),
    ) -> Ranking:
        """List the ``top_k`` nearest words and their cosines, leaving out the words asked about.

        The target is ``query``, plus the ``positive`` terms, minus the ``negative`` ones. Words
        count with length 1 and vectors as they are, times the weight in ``(term, weight)``.
        ``within`` restricts the answers to that many of the most frequent words, or to a list of
        words, which is looked up only once if it is a frozenset. ``exclude`` lists more words to
        leave out.
        """
        terms = weighted_terms(query, positive, negative, self._vocabulary, self.embed_dim)
        target, asked = weighted_sum(self._vocabulary, self._search, terms)
        found = rank(self._vocabulary, self._search, target, [asked], top_k, within, exclude)
        return found.lists()[0]

    @overload
    def most_similar_batch(
        self,
        queries: Iterable[Term],
        top_k: int = 10,
        *,
        within: Within = None,
        exclude: Exclude = (),
        arrays: Literal[False] = False,
    ) -> list[Ranking]: ...

    @overload
    def most_similar_batch(
        self,
        queries: Iterable[Term],
        top_k: int = 10,
        *,
        within: Within = None,
        exclude: Exclude = (),
        arrays: Literal[True],
    ) -> Rankings: ...

    def most_similar_batch(
        self,
        queries: Iterable[Term],
        top_k: int = 10,
        *,
        within: Within = None,
        exclude: Exclude = (),
        arrays: bool = False,
    ) -> list[Ranking] | Rankings:
        """Give ``most_similar`` for each word or vector, many times faster than a loop.

        ``exclude`` is one list of words for all queries, or a list for each. With ``arrays`` the
        result is ``(words, scores)``, two arrays with a row for each query.
        """
        form = Found.arrays if true_or_false("arrays", arrays) else Found.lists
        targets, asked = term_vectors(self._vocabulary, self._search, many(queries, "queries"))
        return form(rank(self._vocabulary, self._search, targets, asked, top_k, within, exclude))

    def analogy(
        self,
        a: Key,
        b: Key,
        c: Key,
        top_k: int = 10,
        *,
        method: Scoring = "3cosadd",
        within: Within = None,
        exclude: Iterable[Key] = (),
    ) -> Ranking:
        """Rank the answers to "``a`` is to ``b`` as ``c`` is to what?", leaving those three out."""
        if not _multiplies(method):
            return self.most_similar(
                positive=(b, c), negative=(a,), top_k=top_k, within=within, exclude=exclude
            )
        found = rank_by_cosmul(self._vocabulary, self._search, (a, b, c), top_k, within, exclude)
        return found.lists()[0]

    def odd_one_out(self, words: Iterable[Key]) -> Key:
        """Pick, as it was given, the word that lies farthest from the mean direction of all."""
        words = list(many(words, "words"))
        if len(words) < 3:
            raise ValueError(f"odd_one_out needs at least 3 words, not {len(words)}")
        vectors = [word_vector(self._vocabulary, self._search, word)[0] for word in words]
        directions = _search.unit(np.array(vectors))
        centre = directions.sum(axis=0)
        if math.isnan(centre.sum()):
            self._search.check()
        return words[int((directions @ centre).argmin())]

    def predict_context(
        self, word: Key, top_k: int = 10, *, within: Within = None, exclude: Iterable[Key] = ()
    ) -> Ranking:
        """List the ``top_k`` words likeliest to occur near ``word``, with their probabilities.

        They describe the text as training saw it, after subsampling, and sum to 1 over all words.
        CBOW's are for a window of ``word`` alone, and so sharper than the text's frequencies.
        """
        if not isinstance(word, KEY_TYPES):
            raise TypeError(f"predict_context takes one word, not {word!r:.60}")
        vector, row = word_vector(self._vocabulary, self._search, word)
        chances = stored_probabilities(self._record, vector, row)
        return rank_by_score(self._vocabulary, chances, top_k, within, exclude).lists()[0]

    def recommend(
        self,
        history: Iterable[Key],
        top_k: int = 10,
        *,
        within: Within = None,
        exclude: Iterable[Key] = (),
        recency: float | None = None,
        repeats: bool = False,
    ) -> Ranking:
        """List the ``top_k`` items likeliest to follow ``history``, which has its oldest first.

        Unknown items are skipped, and if none is left the most popular items are the answer. The
        k-th item from the end has the weight ``k ** -recency``: by default 1.5, or 0 for a model
        of baskets. Items of the history are no answers, unless ``repeats``.
        """
        found = self._recommender.rank([history], top_k, within, exclude, recency, repeats)
        return found.lists()[0]

    @overload
    def recommend_batch(
        self,
        histories: Iterable[Iterable[Key]],
        top_k: int = 10,
        *,
        within: Within = None,
        exclude: Exclude = (),
        recency: float | None = None,
        repeats: bool = False,
        arrays: Literal[False] = False,
    ) -> list[Ranking]: ...

    @overload
    def recommend_batch(
        self,
        histories: Iterable[Iterable[Key]],
        top_k: int = 10,
        *,
        within: Within = None,
        exclude: Exclude = (),
        recency: float | None = None,
        repeats: bool = False,
        arrays: Literal[True],
    ) -> Rankings: ...

    def recommend_batch(
        self,
        histories: Iterable[Iterable[Key]],
        top_k: int = 10,
        *,
        within: Within = None,
        exclude: Exclude = (),
        recency: float | None = None,
        repeats: bool = False,
        arrays: bool = False,
    ) -> list[Ranking] | Rankings:
        """Give ``recommend`` for each history, with ``most_similar_batch``'s speed and options."""
        form = Found.arrays if true_or_false("arrays", arrays) else Found.lists
        return form(self._recommender.rank(histories, top_k, within, exclude, recency, repeats))

    @property
    def _recommender(self) -> Recommender:
        return self._fitted("recommender", self._fit_recommender)

    def _fit_recommender(self) -> Recommender:
        from w2v.vectors.recommending import Recommender

        return Recommender(self._record, self._vocabulary)

    def _fitted(self, name: str, fit: Callable[[], Fit]) -> Fit:
        """Remember ``fit()`` for as long as the matrix is unchanged."""
        version, kept = self._search.version(), self._fits.get(name)
        if kept is None or kept[0] != version:
            kept = self._fits[name] = version, fit()
        return kept[1]

    def mean_vector(self, text: Text, *, unit: bool = True) -> Floats:
        """Average the vectors of a text's known words, each scaled to length 1 if ``unit``.

        A string is split as the training text was. A text with no known word gives zeros, and a
        warning.
        """
        return self.mean_vectors([text], unit=unit).reshape(-1)

    def mean_vectors(self, texts: Iterable[Text], *, unit: bool = True) -> Floats:
        """Give a matrix with ``mean_vector`` of each text as a row."""
        texts = list(many(texts, "texts"))
        return mean_vectors(self._vocabulary, self._search, texts, true_or_false("unit", unit))

    def embed(
        self,
        texts: Iterable[Text] | os.PathLike[str] | Iterable[Path],
        *,
        unit: str | None = None,
        column: str | None = None,
        encoding: str | None = None,
        skip_bad_lines: bool | None = None,
    ) -> Floats:
        """Give a row of length 1 for each text, in order, for classifying or comparing texts.

        A row depends on nothing but its own text and the model. A text with no known word gives
        zeros. ``texts`` may also be the ``Path`` of a file or folder, or several of them, which
        are read with the other keywords as ``train`` reads them.
        """
        config = self._record.metadata.get("config", {})
        items = texts_to_embed(
            texts,
            config,
            unit=unit,
            column=column,
            encoding=encoding,
            skip_bad_lines=skip_bad_lines,
        )
        return self._embedder.embed(items)

    @property
    def _embedder(self) -> Embedder:
        return self._fitted("embedder", self._fit_embedder)

    def _fit_embedder(self) -> Embedder:
        from w2v.vectors.embedding import Embedder

        return Embedder(self._vocabulary, self._search, self.config.get("mode"))

    def aligned_to(self, other: WordVectors) -> WordVectors:
        """Return a copy that is rotated to fit ``other`` as well as can be, by their shared words.

        The rotation changes no cosine within the model. A word's cosine between the copy and
        ``other`` then shows how much its use differs between their texts.
        """
        from w2v.vectors.alignment import best_rotation, rotated

        if not isinstance(other, WordVectors):
            raise TypeError(f"aligned_to takes WordVectors, not {type(other).__name__}")
        self._search.check()
        other._search.check()
        ours, theirs = self._search.matrix, other._search.matrix
        rotation = best_rotation(self._vocabulary, ours, other._vocabulary, theirs)
        return self.from_record(rotated(self._record, rotation), split=self._split, shared=False)

    def evaluate(
        self,
        path: StrPath,
        *,
        within: Within = 300_000,
        case_sensitive: bool = False,
        method: Scoring = "3cosadd",
        unseen: bool = False,
    ) -> AnalogyScore | PairScore:
        """Score the vectors on a file of analogies or of word pairs, as gensim would.

        Only the words ``within`` take part, as questions and as answers. Questions with any other
        word are left out, so read each score together with its ``coverage``. With ``unseen``, word
        pairs count whenever both words have a vector, even a composed one, as in fastText.
        """
        from w2v.vectors.evaluation import evaluate
        from w2v.vectors.questions import read_questions

        multiply, candidates = _multiplies(method), self._vocabulary.candidates(within)
        fold = str if true_or_false("case_sensitive", case_sensitive) else str.upper
        unseen, test = true_or_false("unseen", unseen), read_questions(path)
        return evaluate(test, self._vocabulary, self._search, candidates, fold, multiply, unseen)

    def to_matrix(
        self,
        words: Iterable[Key] | Mapping[Key, int],
        *,
        padding: bool = False,
        missing: Literal["error", "zeros", "mean"] = "error",
    ) -> Floats:
        """Build a new matrix in your own order, as an embedding layer takes it.

        ``words`` is a list, or maps each word to its row; rows that no word has are zero.
        ``padding`` keeps row 0 zero, and moves the words of a list down by one. A ``missing``
        word is an error, or gets zeros or the mean of all vectors.
        """
        from w2v.vectors.export import ordered_matrix

        padding = true_or_false("padding", padding)
        one_of("missing", missing, ("error", "zeros", "mean"))
        return ordered_matrix(self._vocabulary, self._search, words, padding, missing)

    def save(
        self, path: StrPath, *, format: str | None = None, replace_blanks: bool = False
    ) -> None:
        """Write the format that ``format`` or else the suffix names. Only .w2v keeps everything."""
        formats.write(self._record, path, format=format, replace_blanks=replace_blanks)

    def save_projector(self, vectors_path: StrPath, labels_path: StrPath) -> None:
        """Write the pair of TSV files that the embedding projector loads."""
        formats.write_projector(self._record, vectors_path, labels_path)

    def plot(
        self,
        path: StrPath | None,
        words: Iterable[Key] = (),
        *,
        neighbours: int = 8,
        analogies: Iterable[Sequence[Key]] = (),
        arrows: Iterable[Sequence[Key]] = (),
        top: int | None = None,
        projection: Literal["pca", "tsne"] | None = None,
    ) -> Figure | None:
        """Draw ``words`` and their neighbours to a .png, an .svg or an interactive .html file.

        Each of the ``arrows`` is a pair of words. Each of the ``analogies``, ``(a, b, c)``, draws
        a to b and c to the best answer. ``top`` adds that many of the most frequent words. Except
        for .html, the matplotlib figure is returned; a ``path`` of None writes no file.
        """
        from w2v.vectors.plots import check_picture
        from w2v.vectors.plots.word_map import Selection, group_of

        kind = check_picture(path)
        selection = Selection(self._vocabulary, self._search, interactive=kind == "html")
        for analogy in many(analogies, "analogies"):
            a, b, c = group_of(3, analogy, "analogies")
            selection.add_arrows([(a, b), *((c, d) for d, _ in self.analogy(a, b, c, 1))])
        selection.add_arrows(arrows)
        selection.add_words(words, neighbours)
        selection.add_frequent(top)
        word_map = selection.project(projection)
        if path is not None and kind == "html":
            from w2v.vectors.plots.page import write_page

            write_page(word_map, path)
            return None
        from w2v.vectors.plots.image import draw_map

        return draw_map(word_map, path, kind)

    def plot_loss(self, path: StrPath | None) -> Figure:
        """Draw ``history`` as ``plot`` draws a map."""
        from w2v.vectors.plots import check_picture

        if not self.history:
            raise ValueError("these vectors have no loss history; only .w2v files keep one")
        kind = check_picture(path, needs_matplotlib=True)
        from w2v.vectors.plots.image import draw_loss

        return draw_loss(self.history, path, kind)


def _bytes_of(matrix: Floats, row: int) -> bytes:
    return bytes(matrix[row].data)


def _multiplies(method: Scoring) -> bool:
    return one_of("method", method, ("3cosadd", "3cosmul")) == "3cosmul"
