"""Read delimited rows, and columns of CSV, TSV, JSON Lines or Parquet."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice, product
from typing import Any, NamedTuple

from w2v._warnings import warn
from w2v.data import kinds
from w2v.data._cells import Cells
from w2v.data.fields import is_number
from w2v.data.files import BAD_BYTE, TextFile, WrongKind, lines_of

BATCH_ROWS = 1 << 16
HEAD_LINES = 100  # in which the header is sought
MAX_ROW = 1 << 25  # characters; eight times the whole Bible
MAX_ROW_LINES = 1_000_000
_HEAD_CHARACTERS = 1 << 20  # after which fewer lines are enough
_SHORT_LINE = 500  # characters of JSON
_LISTED_NAMES = 50  # the most columns that an error lists
_LINES_BELOW_TITLE = 5  # in which a header would follow a title
_NO_NAME = "\0"  # no table has such a column, so the error lists those that it has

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


class NoColumn(ValueError):
    """A table lacks a column that was asked for. It has those in ``names``."""

    def __init__(self, table: str, column: object, names: Iterable[Any]) -> None:
        self.names = list(names)
        self.problem = f"{table} {'is a table' if column is None else f'has no column {column!r}'}"
        shown = islice((name for name in self.names if name != ""), _LISTED_NAMES)
        self.listed = ", ".join(f"{name!r:.60}" for name in shown)
        super().__init__(f"{self.problem}; its columns are {self.listed}")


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
    """Yield the column's cells. With no column, raise an error listing them."""
    try:
        if column is None:
            raise NoColumn(file.name, column, column_names(file))
        for cells, *lines in read_batches(file, [column], quickly=False):
            for at, cell in enumerate(cells if isinstance(cells, list) else cells.to_pylist()):
                if isinstance(cell, str | list):
                    if cell or file.keeps_places:
                        yield cell
                    continue
                if cell is not None and cell == cell:  # pandas' missing values come out as NaN
                    problem = f"{column!r} is {cell!r:.40}, not text or a list of tokens"
                    file.bad_line(problem, lines[0][at] if lines else None)
                if file.keeps_places:
                    yield ""
    except NoColumn as error:
        others = (
            ". Read a log of events with w2v.sessions (--by, --item), and edges with w2v.walks "
            "(--graph). For text,"
        )
        way = others if column is None else ";"
        message = f"{error.problem}{way} choose one with column= (--column): {error.listed}"
        if file.kind in kinds.TABLES:
            raise ValueError(message) from None
        raise WrongKind(message, f"no table with a column {column!r}") from None


def column_names(file: TextFile) -> list[str]:
    """List the columns of an open table. This uses up the file."""
    try:
        next(read_batches(file, [_NO_NAME]), None)
    except NoColumn as error:
        return error.names
    return []


def read_batches(file: TextFile, columns: Sequence[str], quickly: bool = True) -> Iterator[Any]:
    """Yield some distinct columns of an open table, many rows at a time.

    A batch is a list of columns, each a list or an Arrow array, or ``quickly`` may be ``Cells``.
    JSON Lines adds a last column, of line numbers.
    """
    if file.kind is kinds.PARQUET:
        return _parquet_batches(file, columns)
    head, blocks = read_head(file)
    if not head.strip():
        return iter(())
    if file.kind is kinds.JSON_LINES:
        return _json_batches(file, chain([head], blocks), columns)
    header = _find_header(file, list(islice(lines_of([head]), HEAD_LINES)), str(columns[0]))
    places = [place_of(column, header.names, file.name) for column in columns]
    return Body(file, header, chain([head], blocks)).batches(places, quickly)


def read_head(file: TextFile) -> tuple[str, Iterator[str]]:
    """Give enough whole lines to find the header in, and then the rest in blocks."""
    blocks, head = file.blocks(MAX_ROW), ""
    for block in blocks:
        head += block
        if len(head) > _HEAD_CHARACTERS or head.count("\n") >= HEAD_LINES:
            break
    return head, blocks


def place_of(column: Any, names: Sequence[Any], table: str) -> int:
    """Find a column by its name, or else by its name in another case."""
    matches = [name for name in names if name == column] or list(_named(names, column))
    if len(matches) > 1:
        raise ValueError(f"{table} has {len(matches)} columns named {column!r}")
    if not matches:
        raise NoColumn(table, column, names)
    return names.index(matches[0])


def _parquet_batches(file: TextFile, columns: Sequence[str]) -> Iterator[list[Any]]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise ImportError(
            f"{file.name} is a Parquet file, which needs pyarrow: pip install 'w2v[arrow]'"
        ) from None
    try:
        with ParquetFile(file.seekable(), pre_buffer=False) as table:
            names = table.schema_arrow.names
            found = [names[place_of(column, names, file.name)] for column in columns]
            # A cell of text may be a whole article, and one of keys is short.
            size = BATCH_ROWS if len(columns) > 1 else BATCH_ROWS // 64
            for batch in table.iter_batches(size, columns=found, use_threads=False):
                yield [batch[name] for name in found]
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"{file.name} is a cut or damaged Parquet file ({error})") from None


def _json_batches(
    file: TextFile, blocks: Iterable[str], columns: Sequence[str]
) -> Iterator[list[Any]]:
    keys: dict[str, Any] = {}  # of the rows that lack a column, to list if all do
    n_lacking = dict.fromkeys(columns, 0)

    def misspelt(record: dict[str, Any], column: str) -> Any:
        if (key := next(_named(record, column), None)) is not None:
            return record[key]
        n_lacking[column] += 1
        if len(keys) < _LISTED_NAMES:
            keys.update(dict.fromkeys(record))
        if column is _NO_NAME:
            raise NoColumn(file.name, column, keys)
        return None

    n_rows = 0
    for records, numbers in _json_objects(file, blocks):
        n_rows += len(records)
        cells = [[r[name] if name in r else misspelt(r, name) for r in records] for name in columns]
        yield [*cells, numbers]
    for column, count in n_lacking.items():
        if count == n_rows > 0:
            raise NoColumn(file.name, column, keys)
        if 2 * count > n_rows and len(columns) == 1:  # logs mix kinds of events, unlike texts
            others = ", ".join(f"{key!r:.60}" for key in islice(keys, _LISTED_NAMES))
            problem = f"{count:,} of {n_rows:,} rows have no column {column!r}, but only {others}"
            file.bad_line(problem, count=count)


def _json_objects(file: TextFile, blocks: Iterable[str]) -> Iterator[tuple[Any, Sequence[int]]]:
    """Yield each block's objects, and the numbers of their lines."""
    decode, number = json.JSONDecoder().decode, 0

    def parsed(text: str) -> Any:
        try:
            return None if BAD_BYTE in text else decode(text.lstrip("\ufeff"))
        except (ValueError, RecursionError) as error:
            return error

    for block in blocks:
        lines, first = list(lines_of([block])), number + 1
        number += len(lines)
        # Many short lines parse several times faster as one array.
        whole = parsed(f"[{','.join(lines)}]") if len(block) < _SHORT_LINE * len(lines) else None
        if isinstance(whole, list) and list(map(type, whole)) == [dict] * len(lines):
            yield whole, range(first, number + 1)
            continue
        records = {}
        for at, line in enumerate(lines, first):
            if isinstance(record := parsed(line), dict):
                records[at] = record
            elif not line.isspace():
                why = f" ({record.msg})" if isinstance(record, json.JSONDecodeError) else ""
                file.bad_line(f"not a JSON object{why}, as each line of JSON Lines must be", at)
                if file.keeps_places:
                    records[at] = {}
        yield records.values(), list(records)


def _named(names: Iterable[Any], column: Any) -> Iterator[Any]:
    """Yield the names that are ``column`` but for case."""
    wanted = str(column).strip().casefold()
    return (name for name in names if str(name).strip().casefold() == wanted)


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


def _find_header(file: TextFile, head: list[str], column: str) -> Header:
    headers = _possible_headers(file, head)
    for exact, header in product((True, False), headers):
        if any(name == column.strip() or not exact for name in _named(header.names, column)):
            return header
    name = file.name
    if headers and 2 * sum(map(is_number, headers[0].names)) > len(headers[0].names):
        name += ", which seems to lack a header (add a first line of names),"
    elif headers and any(column in line for line in head[headers[0].line :][:_LINES_BELOW_TITLE]):
        name += f", whose header seems to be line {headers[0].line} (delete it if a title),"
    raise NoColumn(name, column, headers[0].names if headers else ())


class Body:
    """The rows below a header."""

    def __init__(self, file: TextFile, header: Header, blocks: Iterator[str]) -> None:
        self._file, self._header, self._blocks = file, header, blocks
        self._width, self._delimiter = len(header.names), header.delimiter
        if self._width == 1 and self._delimiter != "\t":  # a lone column's commas are text
            self._delimiter = "\x1f"
        self._n_lines = self._n_short = self._first_short = 0
        self._is_mid_row = False

    def batches(self, places: list[int], quickly: bool) -> Iterator[Any]:
        longest_name = max(self._header.names, key=len)
        for block in self._blocks:
            # A block that may hold the header, as joined files repeat it, takes the slow way.
            may_be_plain = quickly and self._n_lines and BAD_BYTE not in block
            if may_be_plain and not (longest_name in block and self._has_header(block)):
                cells = Cells(block.encode(), ord(self._delimiter), self._width, places)
                if cells.is_plain:
                    self._n_lines += cells.n_rows
                    yield cells
                    continue
            rows = self._rows(block)
            while batch := list(islice(rows, BATCH_ROWS // 256)):
                yield [[row[at] if at < len(row) else "" for row in batch] for at in places]
        if self._n_short:
            warn(
                f"{self._file.name}: {self._n_short:,} row(s) have fewer cells than the header, "
                f"first line {self._first_short}; a cell that holds a line break must be in quotes"
            )

    def _has_header(self, block: str) -> bool:
        between = f'[" ]*{re.escape(self._delimiter)}[" ]*'
        return re.search(between.join(map(re.escape, self._header.names)), block) is not None

    def _lines(self, block: str) -> Iterator[str]:
        """Yield a block's lines, and those of later blocks while a row runs on into them."""
        while block:
            for line in lines_of([block]):
                self._n_lines += 1
                self._is_mid_row = True
                yield line
            block = next(self._blocks, "") if self._is_mid_row else ""

    def _rows(self, block: str) -> Iterator[list[str]]:
        file, names, delimiter, width = self._file, self._header.names, self._delimiter, self._width
        needed, n_before = _filled_width(names), self._n_lines
        for number, row in read_rows(self._lines(block), delimiter, width):
            self._is_mid_row = False
            if (number := number + n_before) <= self._header.line:
                continue
            if isinstance(row, str):
                file.bad_line(row, number)
            elif file.skips and BAD_BYTE in "".join(row):
                file.bad_line(f"not {file.encoding} text", number)
            elif width == 1:
                yield [delimiter.join(row)]
                continue
            elif len(row) > width and _filled_width(row) > width:
                file.bad_line(
                    f"{len(row)} cells under a header of {width}; "
                    f"a cell that holds {delimiter!r} must be in quotes",
                    number,
                )
            elif row == names or (len(row) < 2 and not any(row)):
                continue  # joined files repeat their header, and a blank line is no row
            elif any(row):
                if len(row) < needed and _filled_width(row):
                    self._n_short += 1
                    self._first_short = self._first_short or number
                yield row
                continue
            if file.keeps_places:  # of a row that was skipped, or has only empty cells
                yield []
