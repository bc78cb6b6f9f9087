"""Choose the words of a map, and give each its colour and its place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from w2v._arrays import Doubles, Floats
from w2v._checks import one_of, whole_number
from w2v.vectors.plots.projection import pca, tsne
from w2v.vectors.search import Search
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
    """The rows on a map so far, each with the colour it was first given."""

    def __init__(self, vocabulary: Vocabulary, search: Search, interactive: bool) -> None:
        self.vocabulary, self.search = vocabulary, search
        self.usual, self.most = PAGE_WORDS if interactive else PICTURE_WORDS
        self.colours: dict[int, str] = {}
        self.arrows: list[tuple[int, int]] = []
        self.named = 0

    def add_arrows(self, pairs: Iterable[Sequence[Key]]) -> None:
        for pair in many(pairs, "arrows"):
            tail, head = map(self.vocabulary.row, group_of(2, pair, "arrows"))
            self.arrows.append((tail, head))
            self.colours.setdefault(tail, COLOURS[0])
            self.colours.setdefault(head, COLOURS[1])
        self.named = len(self.colours)

    def add_words(self, words: Iterable[Key], neighbours: int) -> None:
        rows = list(dict.fromkeys(map(self.vocabulary.row, many(words, "words"))))
        k = min(whole_number("neighbours", neighbours, 0), len(self.search.matrix) - 1)
        self._check(max(len(rows), k if rows else 0))
        first = 2 if self.arrows else 0  # the ends of arrows have the first two colours
        step = 1 if k else 0  # words without neighbours share one colour
        colours = [COLOURS[(first + i * step) % len(COLOURS)] for i in range(len(rows))]
        self.colours.update(zip(rows, colours, strict=True))
        self.named = len(self.colours)
        if rows and k:
            matrix = self.search.matrix
            found, cosines = self.search.nearest(matrix[rows], k + 1, range(len(matrix)))
            # A neighbour of several words takes the colour of the nearest.
            for at in np.argsort(-cosines, axis=None, kind="stable").tolist():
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
        vectors = self.search.matrix[rows]
        return WordMap(
            words=[self.vocabulary.keys[row] for row in rows],
            vectors=vectors,
            points=pca(vectors) if linear else tsne(vectors),
            colours=list(self.colours.values()),
            named=self.named,
            arrows=[(rows.index(tail), rows.index(head)) for tail, head in self.arrows],
            caption=f"{'PCA' if linear else 't-SNE'} of {len(rows):,} word{'s' * (len(rows) > 1)}",
        )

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
