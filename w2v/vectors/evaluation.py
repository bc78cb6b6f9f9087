"""Score vectors on analogies and word pairs, by the rules gensim uses, so that scores compare."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from w2v._arrays import Doubles, Floats
from w2v._warnings import warn
from w2v.vectors import _search
from w2v.vectors.questions import Analogies, Question, WordPairs
from w2v.vectors.search import Candidates, Search
from w2v.vectors.subwords import word_vectors
from w2v.vectors.vocabulary import Vocabulary

GUESSES = 5  # how many of the best answers are searched for one that is not a, b or c
QUESTIONS = 1 << 11  # answered in one pass over the matrix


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
    """``outcomes`` has each question, and whether it was answered rightly: None if not tried."""

    correct: int
    outcomes: list[tuple[Question, bool | None]] = field(repr=False, compare=False)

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


def evaluate(
    test: Analogies | WordPairs,
    vocabulary: Vocabulary,
    search: Search,
    candidates: Candidates,
    fold: Callable[[str], str],
    multiply: bool,
    unseen: bool,
) -> AnalogyScore | PairScore:
    """Words that ``fold`` makes equal are one word, and the earliest row stands for them all."""
    if isinstance(test, Analogies):
        words = {word for _, section in test.sections for word in chain.from_iterable(section)}
    else:
        words = set(chain.from_iterable(test.pairs))
    forms = {word: (fold(word), fold(vocabulary.normalise(word))) for word in words}
    wanted = set(chain.from_iterable(forms.values()))

    keys = vocabulary.words
    earliest: dict[str, int] = {}
    stands_for = {
        row: earliest.setdefault(form, row)
        for row in (candidates if isinstance(candidates, range) else candidates.tolist())
        if (form := fold(str(keys[row]))) in wanted
    }
    rows = {word: earliest.get(a, earliest.get(b, -1)) for word, (a, b) in forms.items()}
    hint = "" if earliest else f"; no word of the test set is a key, and {vocabulary.examples()}"
    if isinstance(test, WordPairs):
        vectors = {word: search.stored[row] for word, row in rows.items() if row >= 0}
        if unseen:
            others = sorted(words - vectors.keys())
            table, places = word_vectors(vocabulary, search, others)
            vectors |= {word: table[at] for word, at in zip(others, places, strict=True) if at >= 0}
        return _word_pairs(test, vectors, search, hint)
    if hint:
        warn(f"no analogy can be attempted{hint}")
    return _analogies(test, rows, stands_for, search, candidates, multiply)


def _analogies(
    test: Analogies,
    rows: dict[str, int],
    stands_for: dict[int, int],
    search: Search,
    candidates: Candidates,
    multiply: bool,
) -> AnalogyScore:
    names = [name for name, section in test.sections for _ in section]
    asked = chain.from_iterable(question for _, section in test.sections for question in section)
    questions = np.fromiter(map(rows.__getitem__, asked), np.int64).reshape(-1, 4)
    known = np.flatnonzero((questions >= 0).all(axis=1))
    is_right: list[bool | None] = [None] * len(names)
    for start in range(0, len(known), QUESTIONS):
        batch = known[start : start + QUESTIONS]
        guesses, _ = search.analogies(questions[batch, :3], GUESSES + 3, candidates, multiply)
        for at, (*given, expected), guessed in zip(
            batch, questions[batch].tolist(), guesses.tolist(), strict=True
        ):
            # As in gensim, the answer is the best guess that is not a given word in another case.
            # If all of them are, the last one stands.
            answer = None
            for row in [row for row in guessed if row not in given][:GUESSES]:
                if (answer := stands_for.get(row)) not in given:
                    break
            is_right[at] = answer == expected
    outcomes = list(zip(chain.from_iterable(s for _, s in test.sections), is_right, strict=True))
    by_name: dict[str, list[tuple[Question, bool | None]]] = {name: [] for name, _ in test.sections}
    for name, outcome in zip(names, outcomes, strict=True):
        by_name[name].append(outcome)
    sections = {}
    for name, own in by_name.items():
        tally = Counter(right for _, right in own)
        sections[name] = Accuracy(len(own) - tally[None], len(own), tally[True], own)
    return AnalogyScore(len(known), len(names), is_right.count(True), outcomes, sections)


def _word_pairs(
    test: WordPairs, vectors: dict[str, Floats], search: Search, hint: str
) -> PairScore:
    known = [
        (score, _search.cosine(vectors[a], vectors[b]))
        for (a, b), score in zip(test.pairs, test.scores, strict=True)
        if a in vectors and b in vectors
    ]
    if len(known) < 2:
        raise ValueError(
            f"the vectors have both words of {len(known)} of the {len(test.pairs):,} word pairs; "
            f"a correlation needs at least 2{hint}"
        )
    scores, cosines = np.array(known).T
    if np.isnan(cosines).any():
        search.check()
    for name, values in (("score", scores), ("cosine", cosines)):
        if values.min() == values.max():
            raise ValueError(f"every usable word pair has the same {name}, so nothing correlates")
    spearman = float(np.corrcoef(_ranks(scores), _ranks(cosines))[0, 1])
    pearson = float(np.corrcoef(scores, cosines)[0, 1])
    return PairScore(len(known), len(test.pairs), spearman, pearson)


def _ranks(values: Doubles) -> Doubles:
    """Rank from 1, giving ties the mean of their ranks."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - (sizes - 1) / 2)[group])
