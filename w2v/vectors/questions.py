"""Read a test set: analogy questions or scored word pairs, told apart by their content."""

import math
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from unicodedata import normalize

from w2v._warnings import warn
from w2v.data.fields import body_of, trimmed
from w2v.data.files import TextFile
from w2v.data.tables import split_row
from w2v.formats import StrPath

Line = tuple[int, str]
Question = tuple[str, ...]
ScoredPair = tuple[str, str, str]

MAX_LINE = 100_000  # characters
_LINES_FOR_KIND = 500  # in which a ': section' line marks the file as analogies
_LINES_FOR_DELIMITER = 100
_LINES_FOR_NAMES = 3  # of columns, which may follow a title
# A word in the score's place makes the row a header, unless the word means "missing".
_HEADING = re.compile(r"(?!(n/?a|nan|null|none|inf)$)[^\W\d]", re.IGNORECASE)
_SCORE_NAME = r"score|sim|mean|av(g|erage)|gold|rating|related"
_WORD_NAME = r"^(w|word)[ _]?[1-4a-d]$"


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
        file.expect_rows("a test set")
        numbered = enumerate(file.lines(MAX_LINE), 1)
        lines = ((n, line.strip(" \r\n")) for n, line in numbered if not line.isspace())
        # The start decides, so that a corpus or a model given by mistake is refused at once.
        start = list(islice(lines, _LINES_FOR_KIND))
        sample = [text for _, text in start if not text.startswith("#")][:_LINES_FOR_DELIMITER]
        questions: Analogies | WordPairs
        if any(_is_section(text) for _, text in start):
            questions, skipped = _analogies(name, chain(start, lines), [])
        elif columns := _pair_columns(name, sample):
            questions, skipped = _word_pairs(name, chain(start, lines), columns)
        elif table := _analogy_columns(sample):
            questions, skipped = _analogies(name, chain(start, lines), [("analogies", [])], *table)
            questions = _from_table(name, [row for _, rows in questions.sections for row in rows])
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


def _delimiters(sample: list[str]) -> list[str]:
    """Give the first of these that half the lines hold, so that 7,5 is not cut, and the space."""
    held = [d for d in "\t;," if 2 * sum(d in text for text in sample) >= len(sample)]
    return [*held[:1], " "]


def _analogies(
    name: str,
    lines: Iterable[Line],
    sections: list[tuple[str, list[Question]]],
    delimiter: str = " ",
    places: range = range(4),
) -> tuple[Analogies, list[Line]]:
    skipped = []
    for number, text in lines:
        if _is_section(text):
            sections.append((text.strip()[1:].strip(), []))
        elif _is_comment(text):
            continue
        elif len(cells := _cells(text, delimiter)) != places.stop:
            skipped.append((number, text))
        elif sections:
            sections[-1][1].append(tuple(map(sys.intern, cells[places.start :])))
        else:
            raise ValueError(f"{name}: line {number} is a question before any ': section' line")
    if not any(questions for _, questions in sections):
        raise ValueError(f"{name} has ': section' lines, but no question of four words")
    return Analogies(sections), skipped


def _analogy_columns(sample: list[str]) -> tuple[str, range] | None:
    """Find a delimiter that gives nearly every line four words, or those and a section's name."""
    for delimiter in _delimiters(sample):
        rows, is_numeric = _columns(sample, delimiter)
        places = range(any(is_numeric[:1]), len(is_numeric))  # row numbers may come first
        if len(places) in (4, 5) and not any(is_numeric[1:]) and len(rows) >= 0.75 * len(sample):
            return delimiter, places
    return None


def _from_table(name: str, rows: list[Question]) -> Analogies:
    """Leave out a header. Of five columns, the one with the fewest values names the sections."""
    if sum(bool(re.match(_WORD_NAME, cell.lower())) for cell in rows[0]) > 2 and len(rows) > 1:
        del rows[0]
    if len(rows[0]) == 4:
        return Analogies([("analogies", rows)])
    n_names, at = min((len(set(column)), at) for at, column in enumerate(zip(*rows, strict=True)))
    if n_names > len(rows) / 2:
        raise _not_a_test_set(name)
    sections: dict[str, list[Question]] = {}
    for row in rows:
        sections.setdefault(row[at], []).append(row[:at] + row[at + 1 :])
    return Analogies(list(sections.items()))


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
    places: tuple[int, ...] = ()

    def pick(self, text: str) -> list[str]:
        cells = _cells(text, self.delimiter)
        if self.places and len(cells) > max(self.places):
            return [cells[at] for at in self.places]
        return cells if all(cells) else list(filter(None, cells))


def _pair_columns(name: str, sample: list[str]) -> _PairColumns | None:
    """Find the reading that gives the most word pairs, which must be over a quarter of lines."""

    def count(columns: _PairColumns) -> float:
        n_pairs = sum(bool(_pair(columns.pick(text))) for text in sample)
        # Splitting at spaces may fit a damaged line or two by chance, so it must win clearly.
        return n_pairs * (0.8 if columns.delimiter == " " else 1)

    counts = {columns: count(columns) for columns in map(_PairColumns, _delimiters(sample))}
    if max(counts.values()) <= len(sample) // 2:
        found = (_wide_columns(name, sample, delimiter) for delimiter in _delimiters(sample))
        if wide := next(filter(None, found), None):
            counts[wide] = count(wide)
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > len(sample) // 4 else None


def _wide_columns(name: str, sample: list[str], delimiter: str) -> _PairColumns | None:
    """Take the first two columns of words, and the column of numbers that is the score."""
    rows, is_numeric = _columns(sample, delimiter)
    top = [_cells(text, delimiter) for text in sample[:_LINES_FOR_NAMES]]

    def named(pattern: str, columns: list[int]) -> list[int]:
        names = {
            at for row in top for at, cell in enumerate(row) if re.search(pattern, cell.lower())
        }
        return [at for at in columns if at in names]

    texts = [at for at, numeric in enumerate(is_numeric) if not numeric]
    if len(words := named(_WORD_NAME, texts)) < 2:
        words = [at for at in texts if not any(is_numeric[texts[0] : at])]
        words.sort(key=lambda at: _is_tag(rows, at))
    numbers = [at for at, numeric in enumerate(is_numeric) if numeric]
    if numbers[:1] == [0] and all(row[0].isdigit() for row in rows[1:]):  # it counts the rows
        del numbers[0]
    is_prose = delimiter == " " and len(texts) > 4
    if len(words) < 2 or not numbers or is_prose:
        return None
    scores = named("^score$", numbers) or named(_SCORE_NAME, numbers)
    if not scores and len(numbers) > 1:
        raise ValueError(
            f"{name} has {len(numbers)} columns of numbers; in a first line that names every "
            "column, call the one to use 'score'"
        )
    return _PairColumns(delimiter, (*sorted(words[:2]), (scores or numbers)[0]))


def _is_tag(rows: list[list[str]], at: int) -> bool:
    """A column of tags, such as parts of speech, repeats a few very short values."""
    values = {row[at] for row in rows[1:]}
    return 2 * len(values) < len(rows) - 1 and all(len(value.encode()) <= 2 for value in values)


def _columns(sample: list[str], delimiter: str) -> tuple[list[list[str]], list[bool]]:
    return body_of([_cells(text, delimiter) for text in sample], _is_number)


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
    if delimiter == " ":
        return text.split()
    return trimmed(split_row(text, delimiter) if '"' in text else text.split(delimiter))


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
