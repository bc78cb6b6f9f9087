"""Read a test set: analogy questions or scored word pairs, told apart by their content."""

import csv
import math
import os
import re
import sys
import warnings
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, islice
from unicodedata import normalize

from w2v.data.files import TextFile
from w2v.formats import StrPath

Line = tuple[int, str]
Question = tuple[str, ...]
Pair = tuple[str, str, str]

# Where a score should stand, a word names the column, unless it says that the score is missing.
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
        start = list(islice(lines, 500))
        questions: Analogies | WordPairs
        if analogies := any(_is_section(text) for _, text in start):
            questions, skipped = _analogies(name, chain(start, lines))
        else:
            questions, skipped = _word_pairs(name, chain(start, lines), _delimiter(name, start))
    if skipped:
        expected = "four words" if analogies else "two words and a score"
        warnings.warn(
            f"{name}: skipped {len(skipped):,} line(s) that are not {expected}, "
            f"first line {skipped[0][0]}: {skipped[0][1]!r:.60}",
            stacklevel=3,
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
    """``:)`` may be a smiley that opens a pair."""
    return text.startswith(":") and not _pair(_fields(text, "\t"))


def _is_comment(text: str) -> bool:
    """``#cat`` may be a hashtag that opens a question."""
    return text.split(maxsplit=1)[0].strip("#") == ""


def _delimiter(name: str, lines: list[Line]) -> str:
    """Find what makes the most word pairs of these lines."""
    texts = [text for _, text in lines if not text.startswith("#")]
    pairs = {
        mark: sum(bool(_pair(_fields(text, mark))) for text in texts[:100]) for mark in "\t;, "
    }
    best = max(pairs, key=pairs.__getitem__)
    if pairs[best] <= len(texts[:100]) // 4:
        raise ValueError(
            f"{name} is not a test set: expected lines of 'word1 word2 score' with no other "
            "column, or a ': section' line followed by analogies 'a b c d'"
        )
    return best


def _word_pairs(name: str, lines: Iterable[Line], delimiter: str) -> tuple[WordPairs, list[Line]]:
    pairs: list[Pair] = []
    skipped: list[Line] = []
    headed = False
    for number, text in lines:
        fields = [] if text.startswith("#") else _fields(text, delimiter)
        if pair := _pair(fields):
            pairs.append(pair)
        elif not (pairs or headed) and len(fields) == 3 and _HEADING.match(fields[2]):
            skipped, headed = [], True  # what stood above the columns' names was a title
        elif len(fields) > (0 if pairs or headed else 1):
            skipped.append((number, text))
    scores = [score for _, _, score in pairs]
    with_comma = next((score for score in scores if "," in score), None)
    if with_comma and any("." in score for score in scores):
        raise ValueError(f"{name}: scores mix points and commas ({with_comma}); write all as 6.5")
    return WordPairs([pair[:2] for pair in pairs], list(map(_number, scores))), skipped


def _fields(text: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return text.split()
    if '"' in text and len(text) < csv.field_size_limit():
        fields = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    else:
        fields = text.split(delimiter)
    return list(filter(None, map(str.strip, fields)))  # spreadsheets add empty columns


def _pair(fields: list[str]) -> Pair | None:
    with suppress(ValueError):
        a, b, score = fields
        if math.isfinite(_number(score)):
            return a, b, score
    return None


def _number(text: str) -> float:
    return float(normalize("NFKC", text).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
