"""Read a test set: analogy questions or scored word pairs, told apart by their content."""

import math
import os
import re
import sys
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from unicodedata import normalize

from w2v._warnings import warn
from w2v.data.files import TextFile
from w2v.data.tables import read_rows
from w2v.formats import StrPath

Line = tuple[int, str]
Question = tuple[str, ...]
ScoredPair = tuple[str, str, str]

_LINES_FOR_KIND = 500  # in which a ': section' line marks the file as analogies
_LINES_FOR_DELIMITER = 100
# A word in the score's place makes the row a header, unless the word means "missing".
_HEADING = re.compile(r"(?!(n/?a|nan|null|none|inf)$)[^\W\d]", re.IGNORECASE)


@dataclass(frozen=True)
class Analogies:
    """Named sections of questions ``(a, b, c, d)``: a is to b as c is to d."""

    sections: list[tuple[str, list[Question]]]


@dataclass(frozen=True)
class WordPairs:
    """Pairs of words, and how similar people judged each to be."""

    pairs: list[tuple[str, str]]
    scores: list[float]


def read_questions(path: StrPath) -> Analogies | WordPairs:
    """Read a test set, with one warning if it has lines that are not questions."""
    name = os.fspath(path)
    with closing(TextFile(name, None, remedy="save it as UTF-8").lines()) as file:
        lines = ((n, text) for n, line in enumerate(file, 1) if (text := line.strip()))
        # The start decides, so that a corpus or a model given by mistake is refused at once.
        start = list(islice(lines, _LINES_FOR_KIND))
        questions: Analogies | WordPairs
        if analogies := any(_is_section(text) for _, text in start):
            questions, skipped = _analogies(name, chain(start, lines))
        else:
            questions, skipped = _word_pairs(name, chain(start, lines), _delimiter(name, start))
    if skipped:
        expected = "four words" if analogies else "two words and a score"
        warn(
            f"{name}: skipped {len(skipped):,} line(s) that are not {expected}, "
            f"first line {skipped[0][0]}: {skipped[0][1]!r:.60}"
        )
    return questions


def _analogies(name: str, lines: Iterable[Line]) -> tuple[Analogies, list[Line]]:
    sections: list[tuple[str, list[Question]]] = []
    skipped = []
    for number, text in lines:
        if _is_section(text):
            sections.append((text[1:].strip(), []))
        elif _is_comment(text):
            continue
        elif len(words := text.split()) != 4:
            skipped.append((number, text))
        elif sections:
            sections[-1][1].append(tuple(map(sys.intern, words)))
        else:
            raise ValueError(f"{name}: line {number} is a question before any ': section' line")
    if not any(questions for _, questions in sections):
        raise ValueError(f"{name} has ': section' lines, but no question of four words")
    return Analogies(sections), skipped


def _is_section(text: str) -> bool:
    """A colon opens a section, unless the line is a pair whose first word is a smiley."""
    return text.startswith(":") and not _pair(_fields([text], "\t")[0])


def _is_comment(text: str) -> bool:
    """A comment has a blank after its ``#``, since ``#cat`` may be a question's first word."""
    return text.split(maxsplit=1)[0].strip("#") == ""


def _delimiter(name: str, lines: list[Line]) -> str:
    """Find the delimiter that gives the most word pairs, which must be over a quarter of lines."""
    texts = [text for _, text in lines if not text.startswith("#")][:_LINES_FOR_DELIMITER]
    pairs = {mark: sum(bool(_pair(row)) for row in _fields(texts, mark)) for mark in "\t;, "}
    best = max(pairs, key=pairs.__getitem__)
    if pairs[best] <= len(texts) // 4:
        raise ValueError(
            f"{name} is not a test set: expected lines of 'word1 word2 score' with no other "
            "column, or a ': section' line followed by analogies 'a b c d'"
        )
    return best


def _word_pairs(name: str, lines: Iterable[Line], delimiter: str) -> tuple[WordPairs, list[Line]]:
    pairs: list[ScoredPair] = []
    skipped: list[Line] = []
    headed = False
    lines = [(number, text) for number, text in lines if not text.startswith("#")]
    for line, fields in zip(lines, _fields([text for _, text in lines], delimiter), strict=True):
        if pair := _pair(fields):
            pairs.append(pair)
        elif not (pairs or headed) and len(fields) == 3 and _HEADING.match(fields[2]):
            skipped, headed = [], True  # what stood above the columns' names was a title
        elif len(fields) > (0 if pairs or headed else 1):  # a lone cell at the top is a title
            skipped.append(line)
    scores = [score for _, _, score in pairs]
    with_comma = next((score for score in scores if "," in score), None)
    if with_comma and any("." in score for score in scores):
        raise ValueError(f"{name}: scores mix points and commas ({with_comma}); write all as 6.5")
    return WordPairs([pair[:2] for pair in pairs], list(map(_number, scores))), skipped


def _fields(texts: list[str], delimiter: str) -> list[list[str]]:
    """Split each line, leaving out the empty columns that spreadsheets add."""
    if delimiter == " ":
        return [text.split() for text in texts]
    return [
        list(filter(None, map(str.strip, row))) if isinstance(row, list) else []
        for _, row in read_rows(texts, delimiter, one_line=True)
    ]


def _pair(fields: list[str]) -> ScoredPair | None:
    try:
        a, b, score = fields
        return (a, b, score) if math.isfinite(_number(score)) else None
    except ValueError:
        return None


def _number(text: str) -> float:
    return float(normalize("NFKC", text).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
