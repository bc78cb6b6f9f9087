"""Read columns of keys and numbers from a table in long form: a log of events, or edges."""

import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Int32s
from w2v._warnings import warn
from w2v.data import kinds, tables
from w2v.data._cells import Cells
from w2v.data._lexicon import Lexicon, Packer
from w2v.data.files import TextFile, expand, list_files

Key = str | int
MISSING = -1
# How databases, R and pandas write a missing value. Among names, these may be names too.
_NO_VALUE = frozenset(["", "NA", "N/A", "NULL", "null", "NaN", "nan", "NaT", "None", "<NA>", r"\N"])
# pandas writes 17 as 17.0 in a column that has gaps.
_is_integer = re.compile(r"(?:0|-?[1-9][0-9]{0,19})(?:\.0)?").fullmatch


class Columns(NamedTuple):
    """The rows that have a value in every column, in the table's order.

    Row ``i`` of the key column ``name`` holds ``keys[name][codes[name][i]]``. A key whose rows
    were all left out may still be listed.
    """

    codes: dict[str, Int32s]
    keys: dict[str, list[Key]]
    numbers: dict[str, NDArray[Any]]  # integers, floats or datetime64


def is_frame(table: object) -> bool:
    """Tell whether this is a table of pandas, polars or Arrow."""
    return hasattr(type(table), "columns")


def paths_of(table: Any) -> list[str]:
    """List the files and folders that a table is read from, and refuse what is no table."""
    return [match for path in _given_paths(table) for match in expand(path)]


def column_names(table: Any, encoding: str | None = None) -> list[Any]:
    """List a table's columns. This opens its first file, and so would use up a pipe."""
    if not (paths := _given_paths(table)):
        return list(getattr(table, "column_names", None) or getattr(table, "columns", table))
    with files_of(paths, encoding, False)[0].open(or_parquet=True) as file:
        return tables.column_names(file)


def read_columns(
    table: Any,
    keys: Sequence[str],
    numbers: Sequence[str] = (),
    *,
    shared: bool = False,
    like: Mapping[str, Key] = {},
    encoding: str | None = None,
    skip_bad_lines: bool = False,
) -> Columns:
    """Read a table once. Rows that lack a value are left out, with a warning that counts them.

    Args:
        table: CSV, TSV, JSON Lines or Parquet, as a path, folder, pattern or list of paths;
            a table of pandas, polars or Arrow; or a dict of columns.
        keys: The columns of strings or integers. CSV and TSV have no types, so there the keys
            are integers if all of them are written as integers, without leading zeros.
        numbers: The columns of numbers or times.
        shared: Whether the key columns hold the same things, and so get one list of keys.
        like: For a key column, a key from an earlier table. CSV and TSV then give its type.
    """
    names = [*keys, *numbers]
    if len({str(name).casefold() for name in names}) < len(names):
        raise ValueError(f"the columns must all differ, but they are {names}")
    files = files_of(table, encoding, skip_bad_lines)
    batches = file_batches(files, lambda file: tables.read_batches(file, names))
    if not files:
        batches = _frame_batches(table, names)
    return collect(batches, files, keys, numbers, shared, like)


def collect(
    batches: Iterable[tuple[str, Any]],
    files: list[TextFile],
    keys: Sequence[str],
    numbers: Sequence[str],
    shared: bool,
    like: Mapping[str, Key],
) -> Columns:
    """Join batches of columns, each of which comes with the name of its table."""
    names, first = [*keys, *numbers], Lexicon()
    lexicons = [first if shared else Lexicon() for _ in keys]
    codes = [bytearray() for _ in keys]  # which grow in place, and so are never held twice
    parts: list[list[NDArray[Any]]] = [[] for _ in numbers]
    for where, batch in batches:
        for at, name in enumerate(names):
            try:
                if at < len(keys):
                    codes[at] += _encode(batch, at, lexicons[at]).data
                else:
                    values = batch.values(at) if isinstance(batch, Cells) else batch[at]
                    parts[at - len(keys)].append(_as_numbers(values))
            except (TypeError, ValueError) as error:
                raise ValueError(f"{where}, column {name!r}: {error}") from None
    if not codes[0]:
        raise ValueError("the table has no rows")

    result = Columns({}, {}, {name: _joined(parts.pop(0), name) for name in numbers})
    groups = [keys] if shared else [[name] for name in keys]  # of columns with one list of keys
    for group, lexicon in zip(groups, lexicons, strict=False):
        result.keys.update(dict.fromkeys(group, _keys_from(0, lexicon)))
        result.codes.update({name: np.frombuffer(codes.pop(0), np.int32) for name in group})
    del first, lexicon, lexicons  # so that their memory is free for the final ones
    if any(file.kind not in (kinds.PARQUET, kinds.JSON_LINES) for file in files):
        _give_types(result, groups, like)
    for group in groups:
        _renumber(result, group)
    _drop_incomplete(result)
    return result


def _given_paths(table: Any) -> list[Any]:
    if is_frame(table) or isinstance(table, Mapping):
        if hasattr(type(table), "collect"):
            raise TypeError("the table is lazy; collect it first")
        return []
    paths = list(table) if isinstance(table, list | tuple) else [table]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise TypeError(
            "the table must be a path, a list of paths, a data frame or a dict of columns, "
            f"not {table!r:.40}"
        )
    return paths


def files_of(table: Any, encoding: str | None, skips: bool) -> list[TextFile]:
    listed = list_files(_given_paths(table))
    return [TextFile(each.path, encoding, skips) for each in listed if not each.misfit]


def file_batches(
    files: list[TextFile], read: Callable[[TextFile], Iterable[Any]]
) -> Iterator[tuple[str, Any]]:
    for file in files:
        with file.open(or_parquet=True):
            if file.kind.way_out and file.kind is not kinds.VECTORS:  # which rows of numbers mimic
                raise file.wrong_kind("a table")
            for batch in read(file):
                yield file.name, batch
        if file.n_skipped:
            warn(f"skipped {file.n_skipped:,} bad line(s), first {file.first_skipped}")


def _frame_batches(table: Any, names: list[str]) -> Iterator[tuple[str, Any]]:
    present = column_names(table)
    columns = [table[present[tables.place_of(name, present, "the table")]] for name in names]
    if len(lengths := {len(column) for column in columns}) > 1:
        raise ValueError(f"the table's columns differ in length: {sorted(lengths)}")
    for start in range(0, lengths.pop(), tables.BATCH_ROWS):
        rows = slice(start, start + tables.BATCH_ROWS)
        yield "the table", [getattr(column, "iloc", column)[rows] for column in columns]


def _as_array(column: Any) -> NDArray[Any]:
    if isinstance(column, list | tuple):  # NumPy would turn 1 beside "a" into "1"
        return np.fromiter(column, object, len(column))
    if getattr(getattr(column, "dtype", None), "tz", None):  # pandas would make objects of them
        return np.asarray(column, "datetime64[us]")
    if hasattr(getattr(column, "type", None), "index_type"):
        column = column.cast(column.type.value_type)  # Arrow would give a null some other key
    return np.asarray(column)


def _encode(batch: Any, at: int, lexicon: Lexicon) -> Int32s:
    if isinstance(batch, Cells):
        return batch.encode(at, lexicon)
    column, packer = batch[at], Packer(lexicon)
    values = _as_array(column)
    if values.dtype.kind in "iu":
        packer.add_integers(np.ascontiguousarray(values, np.int64), values.dtype.kind == "u", 0)
        return packer.finish()
    if values.dtype.kind == "f":  # NumPy has made floats of integers with gaps, and rounded some
        values = getattr(column, "to_pylist", getattr(column, "to_list", values.tolist))()
    elif values.dtype.kind == "M":
        values = np.where(np.isnat(values), "", values.astype("datetime64[us]").astype(str))
    with suppress(TypeError):
        return lexicon.encode(values)
    return lexicon.encode(map(_as_key, values))


def _is_missing(value: Any) -> bool:
    return value is None or repr(value) in ("<NA>", "NaT") or value != value


def _as_key(value: Any) -> Any:
    """Give a string or an integer, or "" for a missing value."""
    if isinstance(value, str | int | np.integer):
        return value
    if not hasattr(value, "__len__") and _is_missing(value):
        return ""
    if isinstance(value, float | np.floating) and -(2**53) < value < 2**53 and value == int(value):
        return int(value)
    if type(value).__name__ in ("UUID", "date", "datetime", "Timestamp", "Decimal"):
        return str(value)
    raise ValueError(f"a key must be one string or integer, not {value!r:.40}")


def _keys_from(start: int, lexicon: Lexicon) -> list[Key]:
    return lexicon.keys(np.arange(start, len(lexicon), dtype=np.int32))


def _give_types(table: Columns, groups: Sequence[Sequence[str]], like: Mapping[str, Key]) -> None:
    """Strip the keys of CSV or TSV, and turn those that are all integers into integers, in place.

    Rows that will be left out have no say, since a last row of totals would make strings of all.
    """
    is_whole = np.ones(len(table.codes[groups[0][0]]), bool)
    for values in table.numbers.values():
        is_whole &= ~np.isnan(values)
    for name, codes in table.codes.items():
        table.keys[name][:] = [str(key).strip() for key in table.keys[name]]
        is_whole &= np.fromiter(map(bool, table.keys[name]), bool)[codes]
    for group in groups:
        keys: list[Any] = table.keys[group[0]]
        is_used, example = np.zeros(len(keys), bool), like.get(group[0])
        for name in group:
            is_used[table.codes[name][is_whole]] = True
        used = compress(keys, is_used)
        if isinstance(example, int) or (example is None and all(map(_may_be_integer, used))):
            keys[:] = map(_as_integer, keys)


def _renumber(table: Columns, group: Sequence[str]) -> None:
    """Merge the keys that have become equal, and give the empty one the code ``MISSING``."""
    final = Lexicon()
    final.encode([""])
    places = final.encode(table.keys[group[0]]) + np.int32(MISSING)
    table.keys.update(dict.fromkeys(group, _keys_from(1, final)))
    for name in group:
        table.codes[name] = places[table.codes[name]]


def _may_be_integer(key: str) -> bool:
    return key in _NO_VALUE or _as_integer(key) != key


def _as_integer(key: str) -> Key:
    if _is_integer(key) and -(2**63) <= (number := int(key.removesuffix(".0"))) < 2**64:
        return number
    return "" if key in _NO_VALUE else key


def _as_numbers(column: Any) -> NDArray[Any]:
    """Give integers, floats or times. NaN and NaT stand for missing values."""
    values = _as_array(column)
    if values.dtype.kind in "iufM":
        return values
    if values.dtype.kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    cells = values.tolist()
    if set(map(type, cells)) <= {str, int}:
        with suppress(ValueError, OverflowError):
            return np.array(cells, np.int64)
    cells = [
        "nan" if (cell := str(value).strip()) in _NO_VALUE else cell.removesuffix(" UTC")
        for value in cells
    ]
    with suppress(ValueError):
        return np.array(cells, np.float64)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*timezone")  # NumPy does convert to UTC
        try:
            if (first := next(cell for cell in cells if cell != "nan"))[4:5] != "-":
                raise ValueError(f"not {first!r:.40}")  # NumPy would read 31-12-24 as the year 31
            return np.array(["" if cell == "nan" else cell for cell in cells], "datetime64[us]")
        except ValueError as error:
            raise ValueError(
                f"the values must be all numbers, or all times such as 2024-12-31 23:59 ({error}); "
                "convert the column first, as pandas.to_datetime does"
            ) from None


def _joined(parts: list[NDArray[Any]], name: str) -> NDArray[Any]:
    if any(part.dtype.kind == "M" for part in parts):
        if not all(part.dtype.kind == "M" or np.isnan(part).all() for part in parts):
            raise ValueError(f"the column {name!r} mixes numbers and times")
        parts = [p if p.dtype.kind == "M" else np.full(len(p), "NaT", "M8[us]") for p in parts]
    return np.concatenate(parts)


def _drop_incomplete(columns: Columns) -> None:
    gaps = {name: codes == MISSING for name, codes in columns.codes.items()}
    gaps |= {name: np.isnan(values) for name, values in columns.numbers.items()}
    lacking = np.logical_or.reduce(list(gaps.values()))
    if not lacking.any():
        return
    counts = ", ".join(f"{gap.sum():,} in {name!r}" for name, gap in gaps.items() if gap.any())
    if lacking.all():
        raise ValueError(f"every row of the table lacks a value: {counts}")
    warn(f"left out {lacking.sum():,} of {len(lacking):,} rows that lack a value: {counts}")
    for arrays in (columns.codes, columns.numbers):
        for name in arrays:
            arrays[name] = arrays[name][~lacking]
