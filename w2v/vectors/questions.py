"""Read a test set: analogy questions or scored word pairs, told apart by their content."""

import csv
import math
import os
import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass

from w2v.formats import StrPath

Line = tuple[int, str]
Question = tuple[str, ...]
Pair = tuple[str, str, str]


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
    lines: list[Line] = []
    try:
        with open(name, encoding="utf-8-sig") as file:
            lines += ((n, text) for n, line in enumerate(file, 1) if (text := line.strip()))
        analogies = any(text.startswith(":") and not _pair(text, "\t") for _, text in lines)
        questions, skipped = (_analogies if analogies else _word_pairs)(lines)
    except UnicodeDecodeError:
        raise ValueError(f"{name} is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    if skipped:
        expected = "four words" if analogies else "two words and a score"
        warnings.warn(
            f"{name}: skipped {len(skipped):,} line(s) that are not {expected}, "
            f"first line {skipped[0][0]}: {skipped[0][1]!r:.60}",
            stacklevel=3,
        )
    return questions


def _analogies(lines: list[Line]) -> tuple[Analogies, list[Line]]:
    sections: list[tuple[str, list[Question]]] = []
    skipped = []
    for number, text in lines:
        if text.startswith(":"):
            sections.append((text[1:].strip(), []))
        elif _is_comment(text):
            continue
        elif len(words := text.split()) != 4:
            skipped.append((number, text))
        elif sections:
            sections[-1][1].append(tuple(map(sys.intern, words)))
        else:
            raise ValueError(f"line {number} is a question, but comes before any ': section' line")
    if not any(questions for _, questions in sections):
        raise ValueError("found ': section' lines, but no question of four words")
    return Analogies(sections), skipped


def _is_comment(text: str) -> bool:
    """``#cat`` may be a hashtag that opens a question."""
    return text.split(maxsplit=1)[0].strip("#") == ""


def _word_pairs(lines: list[Line]) -> tuple[WordPairs, list[Line]]:
    lines = [line for line in lines if not line[1].startswith("#")]
    delimiter = max("\t;, ", key=lambda d: sum(bool(_pair(text, d)) for _, text in lines[:100]))
    pairs, skipped = [], []
    for number, text in lines:
        if pair := _pair(text, delimiter):
            pairs.append(pair)
        elif pairs and text.strip(delimiter):  # what comes before the first pair is a title
            skipped.append((number, text))
    if len(pairs) <= len(skipped):
        raise ValueError(
            "not a test set: expected lines of 'word1 word2 score' with no other column, "
            "or a ': section' line followed by analogies 'a b c d'"
        )
    scores = [score for _, _, score in pairs]
    with_comma = next((score for score in scores if "," in score), None)
    if with_comma and any("." in score for score in scores):
        raise ValueError(f"scores mix points and commas, as in {with_comma!r}; write all as 6.5")
    return WordPairs([pair[:2] for pair in pairs], list(map(_number, scores))), skipped


def _pair(text: str, delimiter: str) -> Pair | None:
    if delimiter == " ":
        fields = text.split()
    elif '"' in text and len(text) < csv.field_size_limit():
        fields = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    else:
        fields = text.split(delimiter)
    fields = [field.strip() for field in fields]
    with suppress(ValueError):
        a, b, score = filter(None, fields)  # spreadsheets add empty columns
        if math.isfinite(_number(score)):
            return a, b, score
    return None


def _number(text: str) -> float:
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
