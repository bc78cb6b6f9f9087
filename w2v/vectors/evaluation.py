"""Score vectors on analogies and word pairs, by the rules gensim uses, so that scores compare."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from w2v.vectors import _search
from w2v.vectors.questions import Analogies, WordPairs
from w2v.vectors.search import Candidates, Doubles, Search
from w2v.vectors.vocabulary import Vocabulary

GUESSES = 5  # how many of the best answers are searched for one that is not a, b or c
QUESTIONS = 1 << 12  # answered in one pass over the matrix


@dataclass(frozen=True)
class Score:
    """Questions with a word that the vectors lack are not ``attempted``."""

    attempted: int
    total: int

    @property
    def coverage(self) -> float:
        return self.attempted / self.total if self.total else 0.0


@dataclass(frozen=True)
class Accuracy(Score):
    correct: int

    @property
    def accuracy(self) -> float:
        return self.correct / self.attempted if self.attempted else 0.0


@dataclass(frozen=True)
class AnalogyScore(Accuracy):
    """The accuracy over all questions, and that of each section."""

    sections: dict[str, Accuracy]


@dataclass(frozen=True)
class PairScore(Score):
    """How well cosines correlate with people's scores: by rank, and linearly."""

    spearman: float
    pearson: float


class Evaluation:
    """The words that take part in a test, as questions and as answers."""

    def __init__(
        self, vocabulary: Vocabulary, search: Search, candidates: Candidates, case_sensitive: bool
    ) -> None:
        self.vocabulary, self.search, self.candidates = vocabulary, search, candidates
        self.fold = str if case_sensitive else str.upper
        if isinstance(candidates, int):
            rows, words = list(range(candidates)), list(islice(vocabulary.keys, candidates))
        else:
            rows = candidates.tolist()
            words = list(map(vocabulary.words.__getitem__, rows))
        # In reverse, so that the earliest of several case variants stands for them all.
        self.rows = dict(zip(map(self.fold, map(str, words[::-1])), rows[::-1], strict=True))

    def find(self, word: str) -> int | None:
        row = self.rows.get(self.fold(word))
        return self.rows.get(self.fold(self.vocabulary.normalise(word))) if row is None else row

    def analogies(self, test: Analogies, multiply: bool) -> AnalogyScore:
        asked = [(name, words) for name, questions in test.sections for words in questions]
        rows = {word: self.find(word) for word in {word for _, words in asked for word in words}}
        tally = {name: [0, 0, 0] for name, _ in test.sections}
        known = []
        for name, words in asked:
            tally[name][1] += 1
            if None not in (question := [rows[word] for word in words]):
                tally[name][0] += 1
                known.append((name, question))
        for start in range(0, len(known), QUESTIONS):
            names, questions = zip(*known[start : start + QUESTIONS], strict=True)
            given = np.array(questions, np.int64)[:, :3]
            guesses, _ = self.search.analogies(given, GUESSES + 3, self.candidates, multiply)
            for name, question, guessed in zip(names, questions, guesses.tolist(), strict=True):
                tally[name][2] += self._answer(question[:3], guessed) == question[3]
        attempted, total, correct = map(sum, zip(*tally.values(), strict=True))
        sections = {name: Accuracy(*numbers) for name, numbers in tally.items()}
        return AnalogyScore(attempted, total, correct, sections)

    def _answer(self, given: list[int], guesses: list[int]) -> int:
        """Pick the best guess that is no case variant of a given word; failing that, the last."""
        answer = -1
        for row in [row for row in guesses if row not in given][:GUESSES]:
            answer = self.rows[self.fold(str(self.vocabulary.keys[row]))]
            if answer not in given:
                break
        return answer

    def word_pairs(self, test: WordPairs) -> PairScore:
        matrix, expected, cosines = self.search.matrix, [], []
        for words, score in zip(test.pairs, test.scores, strict=True):
            a, b = map(self.find, words)
            if a is not None and b is not None:
                expected.append(score)
                cosines.append(_search.cosine(matrix[a], matrix[b]))
        x, y = np.array(expected), np.array(cosines)
        if np.isnan(y).any():
            self.search.check()
        if len(x) < 2:
            raise ValueError(
                f"only {len(x)} of {len(test.pairs):,} word pairs have both words among the "
                f"{len(self.rows):,} evaluated; a correlation needs 2"
            )
        for name, values in (("score", x), ("cosine", y)):
            if values.min() == values.max():
                raise ValueError(f"every usable pair has the same {name}, so nothing correlates")
        spearman, pearson = np.corrcoef(_ranks(x), _ranks(y))[0, 1], np.corrcoef(x, y)[0, 1]
        return PairScore(len(x), len(test.pairs), float(spearman), float(pearson))


def _ranks(values: Doubles) -> Doubles:
    """Rank from 1, giving ties the mean of their ranks."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - (sizes - 1) / 2)[group])
