"""Read delimited rows, and one column of CSV, TSV or JSON Lines."""

import csv
import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice, product, tee
from typing import Any, NamedTuple

from w2v._checks import INT32_MAX
from w2v._warnings import warn
from w2v.data.files import TextFile

HEAD_LINES = 100  # in which the header is sought
_LISTED_NAMES = 50  # the most columns that an error lists
_LINES_BELOW_TITLE = 5  # in which a header would follow a title


class Header(NamedTuple):
    delimiter: str
    line: int
    names: list[str]


def read_rows(
    lines: Iterable[str], delimiter: str, width: int = 0, *, one_line: bool = False
) -> Iterator[tuple[int, list[str] | csv.Error]]:
    """Yield the number of each row's first line, and its cells or else what is wrong with it.

    Spreadsheets quote their TSV, but most programs write a quote as it stands. So there quotes
    are text if they do not parse, or would join lines that each have the table's ``width``.
    With ``one_line``, every line is a row, and a quote that is left open ends with its line.
    """
    lines, again = tee(lines)
    numbered = enumerate(again, 1)  # the same lines, kept in step with the reader
    reader = csv.reader(lines, delimiter=delimiter, strict=not one_line, skipinitialspace=True)
    for number, first in numbered:
        try:
            row: list[str] | csv.Error = next(reader)
            if reader.line_num == number:  # a sound row on one line, as nearly all are
                yield number, row
                continue
        except csv.Error as error:
            row = error
        used = [first, *(line for _, line in islice(numbered, reader.line_num - number))]
        if one_line and len(used) > 1:
            for at, line in enumerate(used, number):
                yield at, next(read_rows([line], delimiter, one_line=True))[1]
        elif delimiter == "\t" and (
            isinstance(row, csv.Error) or all(line.count("\t") + 1 == width > 1 for line in used)
        ):
            yield from enumerate((line.rstrip("\r\n").split("\t") for line in used), number)
        else:
            yield number, row


def read_column(file: TextFile, column: str | None) -> Iterator[Any]:
    """Yield the column's cells that are not empty. With no column, raise an error listing them."""
    lines = file.lines()
    head = list(islice(lines, HEAD_LINES))
    start = "".join(head).lstrip()[:1]
    if not start:
        return iter(())
    if "json" in file.suffix or (start == "{" and file.suffix not in (".csv", ".tsv")):
        return _json_cells(file.name, chain(head, lines), column)
    csv.field_size_limit(INT32_MAX)  # the default would refuse a long article
    header, index = _find_header(file, head, column)
    return _cells(file.name, chain(head, lines), header, index)


def _no_such_column(name: str, column: str | None, names: Iterable[str]) -> ValueError:
    problem = "is a table" if column is None else f"has no column {column!r}"
    listed = ", ".join(f"{name!r:.60}" for name in islice(filter(None, names), _LISTED_NAMES))
    return ValueError(f"{name} {problem}; choose one with column= (--column): {listed}")


def _json_cells(name: str, lines: Iterable[str], column: str | None) -> Iterator[Any]:
    keys: dict[str, Any] = {}  # gathered until the column turns up, to list if it never does
    decode = json.JSONDecoder().decode  # quicker than json.loads
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            record = decode(line.lstrip("\ufeff"))
        except (ValueError, RecursionError) as error:
            record = error
        if not isinstance(record, dict):
            why = f" ({record.msg})" if isinstance(record, json.JSONDecodeError) else ""
            raise ValueError(
                f"{name}, line {number}: not a JSON object{why}; JSON Lines has one on each line"
            )
        if column not in keys and (column in record or len(keys) < _LISTED_NAMES):
            keys.update(record)
        if column is None:
            break
        value = record.get(column)
        if value != value:  # NaN, which is how pandas' missing values come out of json.dumps
            continue
        if not isinstance(value, str | list | None):
            raise ValueError(
                f"{name}, line {number}: {column!r} is {value!r:.40}, not text or a list of tokens"
            )
        if value:
            yield value
    if column not in keys:
        raise _no_such_column(name, column, keys)


def _count_filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _possible_headers(file: TextFile, head: list[str]) -> list[Header]:
    """List the rows that may be the header under some delimiter, likeliest first.

    The likeliest is as wide as most rows below it. After that, the earliest and widest wins.
    """
    ranked = []
    for delimiter in "\t,;|" if file.suffix == ".tsv" else ",;\t|":
        parsed = read_rows(head, delimiter)
        rows = {n: row for n, row in parsed if isinstance(row, list) and _count_filled(row)}
        widths = list(map(len, rows.values()))
        for at, (number, row) in enumerate(rows.items()):
            below = widths[at + 1 :]
            is_table = _count_filled(row) > 1 and below.count(len(row)) > len(below) / 2
            header = Header(delimiter, number, [cell.strip() for cell in row])
            ranked.append(((not is_table, number, -len(row)), header))
            # A full row with another right below it is the header, so later rows are data.
            if is_table and all(header.names[1:]) and number + 1 in rows:
                break
    return [header for _, header in sorted(ranked, key=lambda pair: pair[0])]


def _find_header(file: TextFile, head: list[str], column: str | None) -> tuple[Header, int]:
    headers = _possible_headers(file, head)
    name = file.name
    if column is not None:
        for exact, header in product((True, False), headers):
            names = header.names if exact else [cell.casefold() for cell in header.names]
            wanted = column.strip() if exact else column.strip().casefold()
            matches = [i for i, cell in enumerate(names) if cell == wanted]
            if len(matches) > 1:
                raise ValueError(f"{name} has {len(matches)} columns named {column!r}")
            if matches:
                return header, matches[0]
        if headers and any(column in line for line in head[headers[0].line :][:_LINES_BELOW_TITLE]):
            name += f", whose header seems to be line {headers[0].line} (delete it if a title),"
    raise _no_such_column(name, column, headers[0].names if headers else ())


def _cells(name: str, lines: Iterable[str], header: Header, index: int) -> Iterator[str]:
    width = len(header.names)
    needed = max(i + 1 for i, cell in enumerate(header.names) if cell)
    n_short = first_short = 0
    for number, row in read_rows(lines, header.delimiter, width):
        if number <= header.line:
            continue
        if isinstance(row, csv.Error):
            raise ValueError(f"{name}, line {number}: a quote is out of place or open ({row})")
        if width == 1:  # a lone column leaves the delimiter unknown, so this may be plain text
            row = [header.delimiter.join(row)]
        elif len(row) > width and _count_filled(row[width:]):
            raise ValueError(
                f"{name}, line {number}: {len(row)} cells under a header of {width}; "
                f"a cell that holds {header.delimiter!r} must be in quotes"
            )
        elif row == header.names:  # joined files repeat their header
            continue
        elif len(row) < needed and _count_filled(row):
            n_short, first_short = n_short + 1, first_short or number
        if index < len(row) and row[index]:
            yield row[index]
    if n_short:
        warn(
            f"{name}: {n_short:,} row(s) have fewer cells than the header, first line "
            f"{first_short}; a cell that holds a line break must be in quotes"
        )
