"""Read columns of keys and numbers from a table in long form: a log of events, or edges."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Int32s, row_blocks
from w2v._checks import is_frame
from w2v._warnings import warn
from w2v.data import kinds, tables
from w2v.data._cells import Cells
from w2v.data._lexicon import Lexicon, Packer
from w2v.data.files import TextFile, expand, list_files, warn_of_skipped
from w2v.data.keys import EXACT_FLOATS, MAYBE_NO_VALUE, NO_VALUE, Key, as_integer, as_key
from w2v.data.times import Numbers, as_numbers

STRAY_SHARE = 0.1  # if no more of the keys are names among integers, they are likely slips


class Columns(NamedTuple):
    """The rows that have a value in every column, in the table's order.

    Row ``i`` of the key column ``name`` holds ``keys[name][codes[name][i]]``.
    """

    codes: dict[str, Int32s]
    keys: dict[str, list[Key]]
    numbers: dict[str, NDArray[Any]]  # integers, floats or datetime64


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
    groups: Sequence[str] = (),
    time_format: str | None = None,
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
        groups: The key columns that only tell rows apart. There NA and its like are never names.
        time_format: How the ``numbers`` that are text spell their times, as for ``strptime``.
    """
    names = [*keys, *numbers]
    if len({str(name).casefold() for name in names}) < len(names):
        raise ValueError(f"the columns must all differ, but they are {names}")
    files = files_of(table, encoding, skip_bad_lines)
    if not files:
        batches = _frame_batches(table, names)
    elif all(isinstance(name, str) for name in names):
        batches = file_batches(files, lambda file: tables.read_batches(file, names))
    else:
        raise TypeError(f"a file's columns go by the names in its header, and not by {names}")
    return collect(batches, files, keys, numbers, shared, groups, time_format)


def collect(
    batches: Iterable[tuple[str, Any]],
    files: list[TextFile],
    keys: Sequence[str],
    numbers: Sequence[str],
    shared: bool,
    groups: Sequence[str] = (),
    time_format: str | None = None,
) -> Columns:
    """Join batches of columns, each of which comes with the name of its table."""
    names, first = [*keys, *numbers], Lexicon()
    lexicons = [first if shared else Lexicon() for _ in keys]
    codes = [bytearray() for _ in keys]  # which grow in place, and so are never held twice
    values = {name: Numbers() for name in numbers}
    for where, batch in batches:
        for at, name in enumerate(names):
            try:
                if at < len(keys):
                    codes[at] += _encode(batch, at, lexicons[at]).data
                else:
                    values[name].extend(_numbers(batch, at, time_format))
            except (TypeError, ValueError) as error:
                raise ValueError(f"{where}, column {name!r}: {error}") from None
    if not codes[0]:
        raise ValueError("the table has no rows")

    result = Columns({}, {}, {name: values.pop(name).array() for name in numbers})
    pools = [keys] if shared else [[name] for name in keys]  # of columns with one list of keys
    for pool, lexicon in zip(pools, lexicons, strict=False):
        result.keys.update(dict.fromkeys(pool, _keys_of(lexicon)))
        result.codes.update({name: np.frombuffer(codes.pop(0), np.int32) for name in pool})
    del first, lexicon, lexicons  # so that their memory is free for the final ones
    if any(file.kind not in (kinds.PARQUET, kinds.JSON_LINES) for file in files):
        _give_types(result, pools, groups)
    _drop_incomplete(result)
    for pool in pools:
        _renumber(result, pool)
        _warn_of_twins(result.keys[pool[0]], pool[0])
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
            file.expect_rows("a table")
            for batch in read(file):
                yield file.name, batch
        warn_of_skipped([file])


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
    if hasattr(getattr(column, "type", None), "storage_type"):  # Arrow would give a UUID's bytes
        return _as_array(column.to_pylist())
    return np.asarray(column)


def _numbers(batch: Any, at: int, time_format: str | None) -> NDArray[Any]:
    if not isinstance(batch, Cells):
        return as_numbers(_as_array(batch[at]), time_format)
    cells = batch.strings(at) if time_format else batch.values(at)
    return as_numbers(_as_array(cells), time_format)


def _encode(batch: Any, at: int, lexicon: Lexicon) -> Int32s:
    if isinstance(batch, Cells):
        return batch.encode(at, lexicon)
    values = _as_array(column := batch[at])
    if values.dtype.kind in "iu":
        packer = Packer(lexicon)
        packer.add_integers(np.ascontiguousarray(values, np.int64), values.dtype.kind == "u", 0)
        return packer.finish()
    if values.dtype.kind == "f" and (abs(values) >= np.float64(EXACT_FLOATS)).any():
        # NumPy has made floats of integers with gaps, and rounded some.
        values = getattr(column, "to_pylist", getattr(column, "to_list", values.tolist))()
    elif values.dtype.kind in "fM":
        distinct, places = np.unique(values, return_inverse=True)
        if distinct.dtype == "M8[ns]":  # of which tolist would make integers
            distinct = distinct.astype("M8[us]")
        return _encode_objects(distinct.tolist(), lexicon)[places]
    return _encode_objects(values, lexicon)


def _encode_objects(values: Any, lexicon: Lexicon) -> Int32s:
    with suppress(TypeError):
        return lexicon.encode(values)
    keys = list(map(as_key, values))
    try:
        return lexicon.encode(keys)
    except TypeError:
        odd = next(k for k in keys if type(k) is bool or not isinstance(k, str | int | np.integer))
        raise ValueError(f"a key must be one string or integer, not {odd!r:.40}") from None


def _keys_of(lexicon: Lexicon) -> list[Key]:
    return lexicon.keys(np.arange(len(lexicon), dtype=np.int32))


def _gaps(table: Columns) -> dict[str, NDArray[np.bool_]]:
    """Tell for each column which rows lack a value."""
    gaps = {name: np.isnan(values) for name, values in table.numbers.items()}
    is_empty = {name: np.array([key == "" for key in keys]) for name, keys in table.keys.items()}
    return {name: is_empty[name][codes] for name, codes in table.codes.items()} | gaps


def _used(table: Columns, pool: Sequence[str], rows: Any = slice(None)) -> list[bool]:
    """Tell which of these columns' keys occur in these rows."""
    is_used = np.zeros(len(table.keys[pool[0]]), bool)
    for name in pool:
        is_used[table.codes[name][rows]] = True
    return list(is_used.tolist())


def _give_types(table: Columns, pools: Sequence[Sequence[str]], groups: Sequence[str]) -> None:
    """Strip the keys of CSV or TSV, blank the missing ones, and make integers of a column of them.

    Rows that will be left out have no say, since a last row of totals would make strings of all.
    """
    for name, *_ in pools:
        absent = MAYBE_NO_VALUE if name in groups else NO_VALUE
        texts = (str(key).strip() for key in table.keys[name])
        table.keys[name][:] = ["" if text in absent else text for text in texts]
    is_whole = ~np.logical_or.reduce(list(_gaps(table).values()))
    for pool in pools:
        keys: list[Any] = table.keys[pool[0]]
        used = list(compress(keys, _used(table, pool, is_whole)))
        if all(key in MAYBE_NO_VALUE or as_integer(key) != key for key in used):
            keys[:] = ["" if key in MAYBE_NO_VALUE else as_integer(key) for key in keys]
        elif pool[0] not in groups:
            _warn_of_slips(used, pool[0])


def _warn_of_slips(keys: list[str], name: str) -> None:
    odd = [key for key in keys if not key.isdecimal()]
    if 0 < len(odd) <= STRAY_SHARE * len(keys):
        warn(
            f"the keys in {name!r} are all read as strings, because {len(odd):,} of {len(keys):,} "
            f"are not integers, such as {odd[0]!r:.40}; mend such cells to get integer keys"
        )
    if doubtful := sorted(MAYBE_NO_VALUE.intersection(odd)):
        warn(
            f"the column {name!r} holds names, so {doubtful[0]!r} is taken for one; if it stands "
            "for a missing value, leave those cells empty"
        )


def _drop_incomplete(table: Columns) -> None:
    gaps = _gaps(table)
    lacking = np.logical_or.reduce(list(gaps.values()))
    if not lacking.any():
        return
    counts = ", ".join(f"{gap.sum():,} in {name!r}" for name, gap in gaps.items() if gap.any())
    if lacking.all():
        raise ValueError(f"every row of the table lacks a value: {counts}")
    warn(f"left out {lacking.sum():,} of {len(lacking):,} rows that lack a value: {counts}")
    for arrays in (table.codes, table.numbers):
        for name in arrays:
            arrays[name] = arrays[name][~lacking]


def _renumber(table: Columns, pool: Sequence[str]) -> None:
    """Drop the keys that no row has any more, and merge those that have become equal."""
    final, is_used = Lexicon(), _used(table, pool)
    places = np.zeros(len(is_used), np.int32)
    places[is_used] = final.encode(compress(table.keys[pool[0]], is_used))
    table.keys.update(dict.fromkeys(pool, _keys_of(final)))
    for codes in map(table.codes.__getitem__, pool):
        for rows in row_blocks(codes):
            codes[rows] = places[codes[rows]]


def _warn_of_twins(keys: list[Key], name: str) -> None:
    """pandas reads a long file in parts, and may make 7 of a cell in one and "7" in the next."""
    if len(set(map(type, keys))) > 1 and len(set(map(str, keys))) < len(keys):
        twin = Counter(map(str, keys)).most_common(1)[0][0]
        warn(
            f"the column {name!r} has both {twin} and {twin!r}, which are different keys; if they "
            "are one, give the whole column one type"
        )
