"""Choose the words of a map, and give each its colour and its place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from w2v._arrays import Doubles, Floats
from w2v._checks import one_of, whole_number
from w2v.vectors.plots.projection import pca, tsne
from w2v.vectors.search import Search
from w2v.vectors.subwords import word_vector, word_vectors
from w2v.vectors.vocabulary import Key, Vocabulary, many

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#b8578f", "#b07a00", "#5b4bb7", "#a3283c", "#2a96a8")
GREY = "#66717c"
PICTURE_WORDS, PAGE_WORDS = (100, 500), (2000, 10_000)  # how many by default, and at most
FEWEST_FOR_TSNE = 15


@dataclass(frozen=True)
class WordMap:
    """The first ``named`` words are those asked for. Arrows are pairs of positions in ``words``."""

    words: list[Key]
    vectors: Floats
    points: Doubles
    colours: list[str]
    named: int
    arrows: list[tuple[int, int]]
    caption: str


class Selection:
    """The rows on a map so far, each with the colour it was first given.

    A word that is composed from its n-grams gets a row number past the vocabulary's.
    """

    def __init__(self, vocabulary: Vocabulary, search: Search, interactive: bool) -> None:
        self.vocabulary, self.search = vocabulary, search
        self.usual, self.most = PAGE_WORDS if interactive else PICTURE_WORDS
        self.colours: dict[int, str] = {}
        self.arrows: list[tuple[int, int]] = []
        self.named = 0
        self.unseen: list[Key] = []

    def add_arrows(self, pairs: Iterable[Sequence[Key]]) -> None:
        for pair in many(pairs, "arrows"):
            tail, head = map(self._row, group_of(2, pair, "arrows"))
            self.arrows.append((tail, head))
            self.colours.setdefault(tail, COLOURS[0])
            self.colours.setdefault(head, COLOURS[1])
        self.named = len(self.colours)

    def add_words(self, words: Iterable[Key], neighbours: int) -> None:
        rows = list(dict.fromkeys(map(self._row, many(words, "words"))))
        k = min(whole_number("neighbours", neighbours, 0), len(self.search.matrix) - 1)
        self._check(max(len(rows), k if rows else 0))
        first = 2 if self.arrows else 0  # the ends of arrows have the first two colours
        step = 1 if k else 0  # words without neighbours share one colour
        colours = [COLOURS[(first + i * step) % len(COLOURS)] for i in range(len(rows))]
        self.colours.update(zip(rows, colours, strict=True))
        self.named = len(self.colours)
        if rows and k:
            vectors, n_seen = self._vectors(rows), len(self.search.stored)
            found, cosines = self.search.nearest(vectors, k + 1, range(n_seen))
            is_wanted = np.ones(found.shape, bool)
            is_wanted[:, k] = np.array(rows) < n_seen  # only a seen word is its own nearest
            # A neighbour of several words takes the colour of the nearest.
            for at in np.argsort(-cosines, axis=None, kind="stable").tolist():
                if is_wanted.flat[at]:
                    self.colours.setdefault(int(found.flat[at]), colours[at // (k + 1)])

    def add_frequent(self, top: int | None) -> None:
        if top is None:
            top = 0 if self.colours else self.usual
        if whole_number("top", top, 0):
            self._check(min(top, len(self.search.matrix)))
            for row in self.vocabulary.candidates(top):
                self.colours.setdefault(int(row), GREY)

    def project(self, projection: str | None) -> WordMap:
        rows = list(self.colours)
        if not rows:
            raise ValueError("there are no words to draw")
        self._check(len(rows))
        self.search.check()
        if projection is None:
            projection = "pca" if self.arrows or len(rows) < FEWEST_FOR_TSNE else "tsne"
        linear = one_of("projection", projection, ("pca", "tsne")) == "pca"
        vectors = self._vectors(rows)
        return WordMap(
            words=list(map(self._word, rows)),
            vectors=vectors,
            points=pca(vectors) if linear else tsne(vectors),
            colours=list(self.colours.values()),
            named=self.named,
            arrows=[(rows.index(tail), rows.index(head)) for tail, head in self.arrows],
            caption=f"{'PCA' if linear else 't-SNE'} of {len(rows):,} word{'s' * (len(rows) > 1)}",
        )

    def _row(self, word: Key) -> int:
        if (row := word_vector(self.vocabulary, self.search, word)[1]) is not None:
            return row
        if (form := self.vocabulary.normalise(str(word))) not in self.unseen:
            self.unseen.append(form)
            self._check(len(self.unseen))
        return len(self.search.stored) + self.unseen.index(form)

    def _word(self, row: int) -> Key:
        n_seen = len(self.search.stored)
        return self.vocabulary.keys[row] if row < n_seen else self.unseen[row - n_seen]

    def _vectors(self, rows: list[int]) -> Floats:
        table, places = word_vectors(self.vocabulary, self.search, list(map(self._word, rows)))
        return table[places]

    def _check(self, size: int) -> None:
        if size > self.most:
            raise ValueError(
                f"a map of {size:,} words is too large: a .png or .svg takes up to "
                f"{PICTURE_WORDS[1]:,}, and an .html page up to {PAGE_WORDS[1]:,}"
            )


def group_of(size: int, words: Sequence[Key], name: str) -> list[Key]:
    if isinstance(words, str) or not isinstance(words, Iterable) or len(words) != size:
        raise ValueError(f"each of the {name} must be a tuple of {size} words, not {words!r:.60}")
    return list(words)
