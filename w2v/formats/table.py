"""Vectors in a table, as R, pandas and spreadsheets write them."""

import re
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import islice
from typing import NamedTuple

from w2v.data.fields import body_of, is_number
from w2v.data.tables import read_rows

_SAMPLE_ROWS = 12
_LABELS = ("", "word", "words", "key", "token", "id", "index")  # that head a column of words
_GLUED = re.compile(r"\s-?\d+\.\d+\S*$")
# What plain rows of vectors lack: quotes around every word, a list in brackets, or decimal commas.
_NOT_PLAIN = re.compile(rb'(".+"[ \t].*(\n+|\Z)){2}|".+"[ \t].*\s*\Z|.*\]\r?\n|.*\t-?\d+,\d')


class Table(NamedTuple):
    delimiter: str
    first_line: int  # of the rows
    word: int  # its column
    values: range  # their columns
    width: int


def table_rows(blocks: Iterable[bytes], delimiter: str) -> Iterator[tuple[int, list[str] | str]]:
    """Yield the rows that are not empty. A last cell such as "[0.1, 0.2]" is spread out."""
    # The words are decoded later, so here any byte passes.
    texts = (block.decode(errors="surrogateescape") for block in blocks)
    lines = (line for text in texts for line in StringIO(text, newline="\n"))
    for number, row in read_rows(lines, delimiter, 2):
        if isinstance(row, list):
            while row and not row[-1].strip(" "):
                row.pop()
            if len(row) > 1 and row[-1][:1] + row[-1][-1:] == "[]":
                row[-1:] = row[-1][1:-1].replace(",", " ").split()
        if row:
            yield number, row


def find_table(opening: bytes) -> Table | None:
    """Tell how the rows are laid out, unless they are plain lines of a word and its numbers."""
    return next(filter(None, (_table(opening, delimiter) for delimiter in "\t;, ")), None)


def _table(opening: bytes, delimiter: str) -> Table | None:
    parsed = islice(table_rows([opening], delimiter), _SAMPLE_ROWS)
    mark = "," if delimiter in "\t;" else "."  # R's write.csv2 has decimal commas
    rows = {
        number: [cell.strip(" ").replace(mark, ".") for cell in row]
        for number, row in parsed
        if isinstance(row, list)
    }
    body, is_numeric = body_of(list(rows.values())[len(rows) // 2 :])  # below any title and header
    if (width := len(is_numeric)) < 3:
        return None
    word, values = _word_and_values(body, is_numeric, next(iter(rows.values())))
    if len(values) < 2 or not all(is_numeric[at] for at in values):
        return None
    n_whole = sum(row[at].lstrip("+-").isdigit() for row in body for at in values)
    has_fractions = 2 * n_whole < len(body) * len(values)
    # A table of ids and ratings holds no vectors, and "ox 0.1,0.2,0.3" has not the word "ox 0.1".
    if (is_numeric[word] and not has_fractions) or all(_GLUED.search(row[word]) for row in body):
        return None

    def is_header(row: list[str]) -> bool:
        """Columns have names, or pandas has numbered them, which could also be a vector."""
        if len(set(row)) == len(row) > 1 and not any(map(is_number, row[1:])):
            return True
        row = [""] * (width - len(row)) + row  # R heads no column of words, and a space is no cell
        is_sure = row[word].lower() in _LABELS or (len(values) > 3 and has_fractions)
        counts = ([str(n + i) for i in range(len(values))] for n in (0, 1))
        return is_sure and row[values.start : values.stop] in counts

    def is_vector(row: list[str]) -> bool:
        cells = row[values.start : values.stop]
        return len(row) == width and all(map(is_number, cells)) and not is_header(row)

    if not (first := next((number for number, row in rows.items() if is_vector(row)), 0)):
        return None
    above = {number: row for number, row in rows.items() if number < first}
    headers = [number for number, row in above.items() if is_header(row)]
    if delimiter in "\t " and not headers and not _NOT_PLAIN.match(opening):
        return None
    for at in values if has_fractions and len(body) > 3 else ():
        if all(row[at].isdigit() and float(row[at]) > 1 for row in body):
            raise ValueError(f"column {at + 1} holds counts or ids among the vectors; delete it")
    if headers:
        first = headers[-1] + 1
    elif any(len(row) > 1 for row in above.values()):  # no title, but a damaged first row
        first = 1
    return Table(delimiter, first, word, values, width)


def _word_and_values(
    body: list[list[str]], is_numeric: list[bool], top: list[str]
) -> tuple[int, range]:
    """The words come first or last, and either way perhaps after a column of row numbers."""
    width = len(is_numeric)
    is_whole = [all(row[at].isdigit() for row in body) for at in range(3)]
    has_row_numbers = is_whole[0] and not top[0]
    if not is_numeric[-1]:
        return width - 1, range(has_row_numbers, width - 1)
    has_ids = has_row_numbers and is_whole[1] and not is_whole[2] and top[1:2] != ["0"]
    word = int((is_whole[0] and not is_numeric[1]) or has_ids)
    return word, range(word + 1, width)
