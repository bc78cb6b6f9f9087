"""Read a test set: analogy questions or scored word pairs, told apart by their content."""

import math
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from unicodedata import normalize

from w2v._warnings import warn
from w2v.data import kinds
from w2v.data.files import TextFile
from w2v.data.tables import split_row
from w2v.formats import StrPath

Line = tuple[int, str]
Question = tuple[str, ...]
ScoredPair = tuple[str, str, str]

MAX_LINE = 100_000  # characters
_DELIMITERS = "\t;, "
_LINES_FOR_KIND = 500  # in which a ': section' line marks the file as analogies
_LINES_FOR_DELIMITER = 100
# A word in the score's place makes the row a header, unless the word means "missing".
_HEADING = re.compile(r"(?!(n/?a|nan|null|none|inf)$)[^\W\d]", re.IGNORECASE)
_SCORE_NAME = re.compile(r"score|sim|mean|av(g|erage)|gold|rating|related", re.IGNORECASE)
_WORD_NAME = re.compile(r"(w|word)[ _]?[1-4a-d]", re.IGNORECASE)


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
    with TextFile(name, remedy="save it as UTF-8").open() as file:
        if file.kind.way_out and file.kind is not kinds.VECTORS:  # ids and ratings look like those
            raise file.wrong_kind("a test set")
        numbered = enumerate(file.lines(MAX_LINE), 1)
        lines = ((n, line.strip(" \r\n")) for n, line in numbered if not line.isspace())
        # The start decides, so that a corpus or a model given by mistake is refused at once.
        start = list(islice(lines, _LINES_FOR_KIND))
        sample = [text for _, text in start if not text.startswith("#")][:_LINES_FOR_DELIMITER]
        questions: Analogies | WordPairs
        if any(_is_section(text) for _, text in start):
            questions, skipped = _analogies(name, chain(start, lines))
        elif columns := _pair_columns(name, sample):
            questions, skipped = _word_pairs(name, chain(start, lines), columns)
        elif table := _analogy_columns(sample):
            questions, skipped = _analogy_table(name, chain(start, lines), *table)
        else:
            raise _not_a_test_set(name)
    if skipped:
        expected = "four words" if isinstance(questions, Analogies) else "two words and a score"
        warn(
            f"{name}: skipped {len(skipped):,} line(s) that are not {expected}, "
            f"first line {skipped[0][0]}: {skipped[0][1]!r:.60}"
        )
    return questions


def _not_a_test_set(name: str) -> ValueError:
    return ValueError(
        f"{name} is not a test set: expected lines of 'word1 word2 score', or analogies 'a b c d'"
    )


def _analogies(name: str, lines: Iterable[Line]) -> tuple[Analogies, list[Line]]:
    sections: list[tuple[str, list[Question]]] = []
    skipped = []
    for number, text in lines:
        if _is_section(text):
            sections.append((text.strip()[1:].strip(), []))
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


def _analogy_columns(sample: list[str]) -> tuple[str, list[int]] | None:
    """Find a delimiter that gives nearly every line four words, or those and a section's name."""
    for delimiter in _DELIMITERS:
        rows, is_numeric = _columns(sample, delimiter)
        words = [at for at, numeric in enumerate(is_numeric) if not numeric]
        if len(words) in (4, 5) and not any(is_numeric[1:]) and len(rows) >= 0.75 * len(sample):
            return delimiter, words
    return None


def _analogy_table(
    name: str, lines: Iterable[Line], delimiter: str, columns: list[int]
) -> tuple[Analogies, list[Line]]:
    rows, skipped = [], []
    for number, text in lines:
        if _is_comment(text):
            continue
        if len(cells := _cells(text, delimiter)) == columns[-1] + 1:
            rows.append([sys.intern(cells[at]) for at in columns])
        else:
            skipped.append((number, text))
    if sum(bool(_WORD_NAME.fullmatch(cell)) for cell in rows[0]) > 2 and len(rows) > 1:
        del rows[0]
    if len(columns) == 4:
        return Analogies([("analogies", list(map(tuple, rows)))]), skipped
    # Of five columns, the one with the fewest different values names the sections.
    n_names, at = min((len(set(column)), at) for at, column in enumerate(zip(*rows, strict=True)))
    if n_names > len(rows) / 2:
        raise _not_a_test_set(name)
    sections: dict[str, list[Question]] = {}
    for row in rows:
        section = row.pop(at)
        sections.setdefault(section, []).append(tuple(row))
    return Analogies(list(sections.items())), skipped


def _is_section(text: str) -> bool:
    """A colon opens a section, unless the line is a pair whose first word is a smiley."""
    return text.lstrip().startswith(":") and not _pair(_cells(text, "\t"))


def _is_comment(text: str) -> bool:
    """A comment has a blank after its ``#``, since ``#cat`` may be a question's first word."""
    return text.split(maxsplit=1)[0].strip("#") == ""


@dataclass(frozen=True)
class _PairColumns:
    """Where the two words and the score stand. With no ``places``, they are all of a row."""

    delimiter: str
    places: tuple[int, int, int] | None = None

    def pick(self, text: str) -> list[str]:
        cells = _cells(text, self.delimiter)
        if self.places and len(cells) > max(self.places):
            return [cells[at] for at in self.places]
        return cells if all(cells) else list(filter(None, cells))


def _pair_columns(name: str, sample: list[str]) -> _PairColumns | None:
    """Find the reading that gives the most word pairs, which must be over a quarter of lines."""
    doubts = {_PairColumns(delimiter): False for delimiter in _DELIMITERS}

    @cache
    def count(columns: _PairColumns) -> int:
        return sum(bool(_pair(columns.pick(text))) for text in sample)

    for columns in doubts:
        if count(columns) == len(sample) > 0:
            return columns
    if max(map(count, doubts)) <= len(sample) // 2:
        doubts |= filter(None, (_wide_columns(sample, delimiter) for delimiter in _DELIMITERS))
    # Splitting at spaces may fit a damaged line or two by chance, so it must win clearly.
    best = max(
        doubts, key=lambda columns: count(columns) * (0.8 if columns.delimiter == " " else 1)
    )
    if count(best) <= len(sample) // 4:
        return None
    if doubts[best] and best.places:
        warn(
            f"{name} has several columns of numbers, and the score was taken from column "
            f"{best.places[2] + 1}; to choose another, head it 'score'"
        )
    return best


def _wide_columns(sample: list[str], delimiter: str) -> tuple[_PairColumns, bool] | None:
    """Take the first two columns of words, and a column of numbers after them, or else before.

    Of several, that is the first that is named as a score. Also tell whether it is only a guess.
    """
    rows, is_numeric = _columns(sample, delimiter)
    texts = [at for at, numeric in enumerate(is_numeric) if not numeric]
    words = [at for at in texts if _WORD_NAME.fullmatch(rows[0][at])][:2]
    if len(words) < 2:
        words = [at for at in texts if not _holds_tags([row[at] for row in rows[1:]])][:2]
    if len(words) < 2:  # in a small set, short words may pass for tags
        words = texts[:2]
    if len(words) < 2 or (delimiter == " " and len(texts) > 4):  # prose may hold a number
        return None
    numbers = [at for at, numeric in enumerate(is_numeric) if numeric]
    scores = [at for at in numbers if at > words[1]] or [
        at for at in numbers if at < words[0] and not all(row[at].isdigit() for row in rows[1:])
    ]  # whole numbers in front count the rows
    if not scores:
        return None
    named = [at for at in scores if _SCORE_NAME.search(rows[0][at])]
    columns = _PairColumns(delimiter, (words[0], words[1], (named or scores)[0]))
    return columns, len(scores) > 1 and not named


def _holds_tags(column: list[str]) -> bool:
    """A column of tags, such as parts of speech, repeats a few very short values."""
    return 2 * len(set(column)) < len(column) and all(len(cell.encode()) <= 2 for cell in column)


def _columns(sample: list[str], delimiter: str) -> tuple[list[list[str]], list[bool]]:
    """Give the rows of the commonest width, and whether each of their columns is mostly numbers."""
    rows = [_cells(text, delimiter) for text in sample]
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    rows = [row for row in rows if len(row) == width]
    columns = zip(*rows, strict=True)
    return rows, [2 * sum(map(_is_number, column)) >= len(rows) for column in columns]


def _word_pairs(
    name: str, lines: Iterable[Line], columns: _PairColumns
) -> tuple[WordPairs, list[Line]]:
    pairs: list[ScoredPair] = []
    skipped: list[Line] = []
    headed = False
    for line in lines:
        if line[1].startswith("#"):
            continue
        fields = columns.pick(line[1])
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


def _cells(text: str, delimiter: str) -> list[str]:
    """Split a line, leaving out the empty columns that spreadsheets add at its end."""
    if delimiter == " ":
        return text.split()
    row = split_row(text, delimiter) if '"' in text else text.split(delimiter)
    cells = list(map(str.strip, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _pair(fields: list[str]) -> ScoredPair | None:
    if len(fields) == 3 and fields[0] and fields[1] and _is_number(fields[2]):
        return fields[0], fields[1], fields[2]
    return None


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(_number(text))
    except ValueError:
        return False


def _number(text: str) -> float:
    if not text.isascii():
        text = normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", "."))
