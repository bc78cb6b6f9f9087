"""Vectors in a table, as R, pandas and spreadsheets write them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import islice
from typing import NamedTuple

from w2v.data.kinds import NUMBER
from w2v.data.tables import read_rows

_SAMPLE_ROWS = 12
_LABELS = ("", "word", "words", "key", "token", "id", "index")  # that head a column of words
_is_number = re.compile(NUMBER, re.IGNORECASE | re.ASCII).fullmatch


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
    lower = list(rows.values())[len(rows) // 2 :]  # below any title and header
    width = max(Counter(map(len, lower)).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    body = [row for row in lower if len(row) == width]
    if width < 3 or not (found := _word_and_values(body, next(iter(rows.values())))):
        return None
    word, values = found

    def is_data(row: list[str]) -> bool:
        cells = row[values.start : values.stop]
        return len(row) == width and all(map(_is_number, cells)) and not is_numbered(row)

    def is_numbered(row: list[str]) -> bool:
        """pandas heads its columns 0, 1, 2 and so on, which could also be a vector."""
        counts = ([str(n + i) for i in range(len(values))] for n in (0, 1))
        is_sure = row[word].lower() in _LABELS or (len(values) > 3 and _has_fractions(body, values))
        return is_sure and row[values.start : values.stop] in counts

    first = next((number for number, row in rows.items() if is_data(row)), 0)
    if not first:
        return None
    above = {number: row for number, row in rows.items() if number < first}
    headers = [
        number
        for number, row in above.items()
        if (len(row) == width and is_numbered(row))
        or (len(row) == width - 1 and is_numbered(["", *row]))  # a space in front is no cell
        or (len(set(row)) == len(row) > 1 and not any(map(_is_number, row[1:])))
    ]
    if delimiter in "\t ":
        is_quoted = all(
            re.match(rb'".+"[ \t]', line) for line in opening.split(b"\n", 3)[:3] if line
        )
        is_listed = opening.split(b"\n", 1)[0].rstrip().endswith(b"]")
        if not (headers or is_quoted or is_listed or _has_commas(opening, delimiter)):
            return None
    if headers:
        first = headers[-1] + 1
    elif any(len(row) > 1 for row in above.values()):  # no title, but a damaged first row
        first = 1
    return Table(delimiter, first, word, values, width)


def _has_commas(opening: bytes, delimiter: str) -> bool:
    return delimiter == "\t" and re.search(rb"\t-?\d+,\d", opening[:1000]) is not None


def _word_and_values(body: list[list[str]], top: list[str]) -> tuple[int, range] | None:
    """The words come first or last, and either way perhaps after a column of row numbers."""
    columns, width = list(zip(*body, strict=True)), len(body[0])
    is_text = [2 * sum(map(bool, map(_is_number, column))) < len(body) for column in columns]
    is_whole = [all(cell.isdigit() for cell in column) for column in columns[:3]]
    has_row_numbers = is_whole[0] and not top[0]
    if is_text[-1]:
        word, values = width - 1, range(has_row_numbers, width - 1)
    else:
        has_ids = has_row_numbers and is_whole[1] and not is_whole[2] and top[1:2] != ["0"]
        word = int((is_whole[0] and is_text[1]) or has_ids)
        values = range(word + 1, width)
    if len(values) < 2 or any(is_text[at] for at in values):
        return None
    # "ox 0.1,0.2,0.3" has not the word "ox 0.1", and a table of ratings holds no vectors.
    if all(re.search(r"\s-?\d+\.\d+\S*$", cell) for cell in columns[word]):
        return None
    return (word, values) if is_text[word] or _has_fractions(body, values) else None


def _has_fractions(body: list[list[str]], values: range) -> bool:
    n_whole = sum(row[at].lstrip("+-").isdigit() for row in body for at in values)
    return 2 * n_whole < len(body) * len(values)
