"""Read delimited rows, and one column of CSV, TSV or JSON Lines."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice, product
from typing import Any, NamedTuple

from w2v._warnings import warn
from w2v.data import kinds
from w2v.data.files import BAD_BYTE, TextFile, WrongKind

HEAD_LINES = 100  # in which the header is sought
MAX_ROW = 1 << 25  # characters; eight times the whole Bible
MAX_ROW_LINES = 1_000_000
_HEAD_CHARACTERS = 1 << 20  # after which fewer lines are enough
_LISTED_NAMES = 50  # the most columns that an error lists
_LINES_BELOW_TITLE = 5  # in which a header would follow a title

# csv's limit on a cell would refuse a long article, but it belongs to the whole program. So we
# raise it in a second instance of the module, which has a limit of its own.
_spec: Any = find_spec("_csv")
_csv = module_from_spec(_spec)
_spec.loader.exec_module(_csv)
_csv.field_size_limit(2 * MAX_ROW)


class Header(NamedTuple):
    delimiter: str
    line: int
    names: list[str]


def split_row(line: str, delimiter: str) -> list[str]:
    """Give the cells of a row that has one line. A quote that is left open ends with it."""
    try:
        return next(_csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except _csv.Error:
        return [line]


def read_rows(
    lines: Iterable[str], delimiter: str, width: int = 0
) -> Iterator[tuple[int, list[str] | str]]:
    """Yield the number of each row's first line, and its cells or else what is wrong with it.

    Spreadsheets quote their TSV, but most programs write a quote as it stands. So there quotes
    are text if they do not parse, or would join two lines that each have the table's ``width``.
    """
    source = iter(lines)
    used: list[str] = []  # by the row at hand
    again: deque[str] = deque()  # lines that a stray quote took, to be read anew

    def feed() -> Iterator[str]:
        size = 0
        for line in chain((again.popleft() for _ in range(len(again))), source):
            used.append(line)
            if len(used) > 1:
                size = len(line) + (size if len(used) > 2 else len(used[0]))
                if size > MAX_ROW or len(used) > MAX_ROW_LINES:
                    raise _csv.Error(
                        f"the row passes the limit of {MAX_ROW:,} characters "
                        f"or {MAX_ROW_LINES:,} lines"
                    )
            yield line

    number, is_lenient = 1, delimiter in "\t "
    while True:
        try:
            for row in _csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=True):
                n_lines = len(used)
                if n_lines > 1 and is_lenient:
                    narrower = min(used[0].count(delimiter), used[-1].count(delimiter)) + 1
                    if narrower >= width > 1:
                        raise _csv.Error
                yield number, row
                number += n_lines
                used.clear()
            return
        except _csv.Error as error:
            cells = used[0].rstrip("\r\n").split(delimiter)
            yield number, cells if is_lenient else f"a quote is out of place or open ({error})"
            number += 1
            again.extendleft(reversed(used[1:]))
            used.clear()


def read_column(file: TextFile, column: str | None) -> Iterator[Any]:
    """Yield the column's cells that are not empty. With no column, raise an error listing them."""
    lines = file.lines(MAX_ROW)
    head, size = [], 0
    for line in islice(lines, HEAD_LINES):
        head.append(line)
        if (size := size + len(line)) > _HEAD_CHARACTERS:
            break
    if not any(map(str.strip, head)):
        return iter(())
    if file.kind is kinds.JSON_LINES:
        return _json_cells(file, chain(head, lines), column)
    header, index = _find_header(file, head, column)
    return _cells(file, chain(head, lines), header, index)


def _no_such_column(
    file: TextFile, column: str | None, names: Iterable[str], remark: str = ""
) -> ValueError:
    problem = "is a table" if column is None else f"has no column {column!r}"
    listed = ", ".join(f"{name!r:.60}" for name in islice(filter(None, names), _LISTED_NAMES))
    message = f"{file.name}{remark} {problem}; choose one with column= (--column): {listed}"
    if file.kind in kinds.TABLES:
        return ValueError(message)
    return WrongKind(message, f"no table with a column {column!r}")


def _json_cells(file: TextFile, lines: Iterable[str], column: str | None) -> Iterator[Any]:
    keys: dict[str, Any] = {}  # of the rows that lack the column, to list if all do
    n_rows = n_lacking = 0
    decode = json.JSONDecoder().decode  # quicker than json.loads
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            record = None if BAD_BYTE in line else decode(line.lstrip("\ufeff"))
        except (ValueError, RecursionError) as error:
            record = error
        if not isinstance(record, dict):
            why = f" ({record.msg})" if isinstance(record, json.JSONDecodeError) else ""
            file.bad_line(f"not a JSON object{why}, as each line of JSON Lines must be", number)
            continue
        if column is None:
            raise _no_such_column(file, None, record)
        n_rows += 1
        key = column if column in record else next(_named(record, column), None)
        if key is None:
            n_lacking += 1
            if len(keys) < _LISTED_NAMES:
                keys.update(dict.fromkeys(record))
        elif isinstance(value := record[key], str | list):
            if value:
                yield value
        elif value is not None and value == value:  # pandas' missing values come out as NaN
            file.bad_line(f"{column!r} is {value!r:.40}, not text or a list of tokens", number)
    if n_lacking == n_rows > 0:
        raise _no_such_column(file, column, keys)
    if 2 * n_lacking > n_rows:
        others = ", ".join(f"{key!r:.60}" for key in islice(keys, _LISTED_NAMES))
        problem = f"{n_lacking:,} of {n_rows:,} rows have no column {column!r}, but only {others}"
        file.bad_line(problem, count=n_lacking)


def _named(names: Iterable[str], column: str) -> Iterator[str]:
    """Yield the names that are ``column`` but for case."""
    wanted = column.strip().casefold()
    return (name for name in names if name.strip().casefold() == wanted)


def _filled_width(row: list[str]) -> int:
    """Count the cells up to the last that is not empty."""
    return next((len(row) - n for n, cell in enumerate(reversed(row)) if cell.strip()), 0)


def _possible_headers(file: TextFile, head: list[str]) -> list[Header]:
    """List the rows that may be the header under some delimiter, likeliest first.

    The likeliest is as wide as most rows below it. After that, the earliest and widest wins.
    A row of another width must be the first, or follow a title and a blank line.
    """
    ranked = []
    for delimiter in "\t,;|" if file.suffix == ".tsv" else ",;\t|":
        parsed = read_rows(head, delimiter)
        rows = {n: row for n, row in parsed if isinstance(row, list) and _filled_width(row)}
        spans = [range(_filled_width(row), len(row) + 1) for row in rows.values()]
        is_lone = len(rows.get(1, ())) == 1
        for at, (number, row) in enumerate(rows.items()):
            below, names = spans[at + 1 :], [cell.strip() for cell in row]
            n_fitting = sum(len(row) in span for span in below)
            is_table = sum(map(bool, names)) > 1 and n_fitting > len(below) / 2
            is_set_off = at == 1 and head[number - 2].strip(' \t\r\n,;|"') in ("", "sep=")
            # Below a lone name, "text, more" is a sentence of that column, and no header.
            is_cell = is_lone and ", " in head[number - 1]
            if (is_table and not is_cell) or at == 0 or is_set_off:
                ranked.append(((not is_table, number, -len(row)), Header(delimiter, number, names)))
            # A full row with another right below it is the header, so later rows are data.
            if is_table and all(names[1:]) and number + 1 in rows:
                break
    return [header for _, header in sorted(ranked, key=lambda pair: pair[0])]


def _find_header(file: TextFile, head: list[str], column: str | None) -> tuple[Header, int]:
    headers = _possible_headers(file, head)
    remark = ""
    if column is not None:
        for exact, header in product((True, False), headers):
            names = header.names
            matches = [n for n in _named(names, column) if n == column.strip() or not exact]
            if len(matches) > 1:
                raise ValueError(f"{file.name} has {len(matches)} columns named {column!r}")
            if matches:
                return header, names.index(matches[0])
        if headers and any(column in line for line in head[headers[0].line :][:_LINES_BELOW_TITLE]):
            remark = f", whose header seems to be line {headers[0].line} (delete it if a title),"
    raise _no_such_column(file, column, headers[0].names if headers else (), remark)


def _cells(file: TextFile, lines: Iterable[str], header: Header, index: int) -> Iterator[str]:
    names, delimiter, skips = header.names, header.delimiter, file.skips
    width, needed = len(names), _filled_width(names)
    if width == 1 and delimiter != "\t":  # a lone column has no delimiter, so its commas are text
        delimiter = "\x1f"
    n_short = first_short = 0
    for number, row in read_rows(lines, delimiter, width):
        if number <= header.line:
            continue
        if isinstance(row, str):
            file.bad_line(row, number)
            continue
        if skips and BAD_BYTE in "".join(row):
            file.bad_line(f"not {file.encoding} text", number)
            continue
        if width == 1:
            row = [delimiter.join(row)]
        elif len(row) > width and _filled_width(row) > width:
            file.bad_line(
                f"{len(row)} cells under a header of {width}; "
                f"a cell that holds {delimiter!r} must be in quotes",
                number,
            )
            continue
        elif row == names:  # joined files repeat their header
            continue
        elif len(row) < needed and _filled_width(row):
            n_short, first_short = n_short + 1, first_short or number
        if index < len(row) and row[index]:
            yield row[index]
    if n_short:
        warn(
            f"{file.name}: {n_short:,} row(s) have fewer cells than the header, first line "
            f"{first_short}; a cell that holds a line break must be in quotes"
        )
