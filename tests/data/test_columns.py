"""Every kind of table gives the same columns."""

import csv
import datetime
import gzip
import io
import json
import uuid
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from w2v.data import files
from w2v.data._cells import Cells
from w2v.data.columns import column_names, read_columns

BIG = 2**60 + 1  # which a float would round
LOG = {
    "user": [BIG, 2, None, 2, 3, 3],
    "item": ["New York", "007", "a", 'say "hi", ok', None, "na"],
    "time": [5, 4, 3, 2, 1, 0],
}
WHOLE = [(BIG, "New York", 5), (2, "007", 4), (2, 'say "hi", ok', 2), (3, "na", 0)]


def rows_of(table, keys=("user", "item"), numbers=("time",), **options):
    found = read_columns(table, keys, numbers, **options)
    columns = [[found.keys[name][code] for code in found.codes[name]] for name in keys]
    return list(zip(*columns, *(found.numbers[name].tolist() for name in numbers), strict=True))


def table_of(kind, columns, folder):
    path, rows = folder / f"log.{kind}", list(zip(*columns.values(), strict=True))
    if kind in ("csv", "tsv"):
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter="," if kind == "csv" else "\t").writerows([columns, *rows])
    elif kind == "jsonl":
        path.write_text("\n".join(json.dumps(dict(zip(columns, r, strict=True))) for r in rows))
    elif kind == "parquet":
        table = table_of("arrow", columns, folder)
        pytest.importorskip("pyarrow.parquet").write_table(table, path)
    elif kind == "arrow":
        return pytest.importorskip("pyarrow").table(columns)
    elif kind == "polars":
        return pytest.importorskip("polars").DataFrame(columns)
    elif kind == "pandas":
        pandas = pytest.importorskip("pandas")
        frame = pandas.DataFrame({name: pandas.array(values) for name, values in columns.items()})
        return frame.set_axis(range(len(frame), 0, -1))
    return columns if kind == "dict" else path


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Let a few rows reach the compiled reader, and let rows run across blocks."""
    monkeypatch.setattr(files, "BLOCK_BYTES", 16)


KINDS = ["csv", "tsv", "jsonl", "parquet", "arrow", "polars", "pandas", "dict"]


@pytest.mark.parametrize("kind", KINDS)
def test_keys_keep_their_type_and_spelling_and_gaps_are_counted(kind, tmp_path):
    table = table_of(kind, {name: 40 * values for name, values in LOG.items()}, tmp_path)
    assert column_names(table) == list(LOG)
    with pytest.warns(UserWarning, match="left out 80 of 240 rows .*40 in 'user', 40 in 'item'"):
        assert rows_of(table) == 40 * WHOLE
    with pytest.raises(
        ValueError, match="no column 'film'; its columns are 'user', 'item', 'time'"
    ):
        rows_of(table, ["user", "film"])


@pytest.mark.parametrize("kind", KINDS)
def test_times_are_compared_across_zones(kind, tmp_path):
    times = ["2024-01-01T10:00:00+02:00", "2024-01-01 09:00:00 UTC", "2024-01-01T08:30:00.5Z"]
    table = table_of(kind, {"user": [1, 2, 3], "time": times}, tmp_path)
    assert [user for user, _ in sorted(rows_of(table, ["user"]), key=lambda r: r[1])] == [1, 3, 2]


@pytest.mark.parametrize("kind", ["csv", "jsonl", "pandas"])
@pytest.mark.parametrize(
    ("time_format", "times"),
    [
        ("%m/%d/%Y %H:%M", ["12/1/2010 8:26", "1/4/2011 10:00", "12/1/2010 10:03"]),
        ("%d/%b/%Y %I %p %z", [f"01/May/2024 {t}" for t in ("1 PM +0900", "1 PM Z", "9 AM Z")]),
        ("%d%m%Y", ["31122023", "02012024", "01012024"]),
    ],
)
def test_times_in_other_spellings_are_read_by_their_format(kind, time_format, times, tmp_path):
    table = table_of(kind, {"user": 50 * [1, 2, 3], "time": 50 * times}, tmp_path)
    rows = set(rows_of(table, ["user"], time_format=time_format))
    assert [user for user, _ in sorted(rows, key=lambda row: row[1])] == [1, 3, 2]
    with pytest.raises(ValueError, match=r"'time': .*does not match format '%Y!'"):
        rows_of(table, ["user"], time_format="%Y!")


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        (["1", "-2", "3.0", " 1 "], [1, -2, 3, 1]),
        (["99999", "1e+05", "1.200000000000000000e+01"], [99999, 100000, 12]),
        (["1", "02"], ["1", "02"]),
        (["1", "1.5"], ["1", "1.5"]),
        (["1", "1.5e+00"], ["1", "1.5e+00"]),
        (["1", "1.23457E+11"], ["1", "1.23457E+11"]),
        (["1", str(2**64)], ["1", str(2**64)]),
    ],
)
def test_text_gives_integers_only_where_nothing_is_lost(cells, keys, tmp_path):
    path = table_of("csv", {"a": cells, "b": cells}, tmp_path)
    assert rows_of(path, ["a"], []) == [(key,) for key in keys]


@pytest.mark.parametrize("kind", ["parquet", "arrow", "polars", "pandas", "dict"])
@pytest.mark.parametrize(
    ("value", "key"),
    [
        (7.0, 7),
        (Decimal(BIG), BIG),
        (Decimal("1.5"), "1.5"),
        (datetime.date(2024, 1, 2), "2024-01-02"),
        (datetime.datetime(2024, 1, 2, 3, 4), "2024-01-02 03:04:00"),
        (uuid.UUID(int=5), "00000000-0000-0000-0000-000000000005"),
    ],
)
def test_a_value_is_the_same_key_in_every_kind_of_table(kind, value, key, tmp_path):
    try:
        table = table_of(kind, {"item": [value, None]}, tmp_path)
    except ValueError:
        pytest.skip("an old Arrow has no UUIDs")
    with pytest.warns(UserWarning, match="left out 1 of 2 rows"):
        [(found,)] = rows_of(table, ["item"], [])
    assert (found, type(found)) == (key, type(key))


def test_missing_values_among_names(tmp_path):
    log = {"user": ["ann", "NULL", "NA", "ann", "ann"], "item": ["a", "b", "c", r"\N", "#N/A"]}
    with pytest.warns(UserWarning, match="left out 4 of 5 rows.*2 in 'user', 2 in 'item'"):
        found = read_columns(table_of("csv", log, tmp_path), list(log), groups=["user"])
    assert found.keys == {"user": ["ann"], "item": ["a"]}
    path = table_of("csv", {"item": ["US", "NA"], "time": [1, 2]}, tmp_path)
    with pytest.warns(UserWarning, match="'item' holds names, so 'NA' is taken for one"):
        assert rows_of(path, ["item"]) == [("US", 1), ("NA", 2)]


@pytest.mark.filterwarnings("ignore:left out")
def test_parts_of_a_column_may_differ_in_type(tmp_path):
    def times_of(*cells):
        for at, cell in enumerate(cells):
            (tmp_path / f"{at}.csv").write_text(f"user,time\n1,{cell}\n")
        return [str(time) for _, time in rows_of(tmp_path, ["user"])]

    assert times_of("3", "1.5", "", "2") == ["3.0", "1.5", "2.0"]
    assert times_of("", "2024-01-02", "", "2024-01-01") == [f"2024-01-0{d} 00:00:00" for d in "21"]
    with pytest.raises(ValueError, match=r"1\.csv, column 'time': it mixes numbers and times"):
        times_of("3", "2024-01-02")


def test_a_few_names_among_integers_are_reported(tmp_path):
    path = table_of("csv", {"item": [*range(20), "1,260"], "time": range(21)}, tmp_path)
    with pytest.warns(UserWarning, match="1 of 21 are not integers, such as '1,260'"):
        assert rows_of(path, ["item"])[0] == ("0", 0)


def test_one_id_in_two_types_is_reported():
    with pytest.warns(UserWarning, match="'item' has both 7 and '7'"):
        assert rows_of({"item": [1, 7, "a", "7"]}, ["item"], []) == [(1,), (7,), ("a",), ("7",)]


def test_a_file_without_a_header_does_not_lose_its_first_row(tmp_path):
    (path := tmp_path / "log.csv").write_text("0,1\n0,2\n")
    with pytest.raises(TypeError, match="names in its header"):
        rows_of(path, [0, 1], [])


@pytest.mark.parametrize("keys", [["a", None, "b"], [BIG, None, 2]])
@pytest.mark.parametrize("kind", ["arrow", "parquet", "pandas"])
def test_categories_keep_their_keys_and_gaps(kind, keys, tmp_path):
    item = pytest.importorskip("pyarrow").array(keys).dictionary_encode()
    if kind == "pandas":
        table = table_of(kind, {"item": keys}, tmp_path).astype("category")
    else:
        table = table_of(kind, {"item": item}, tmp_path)
    with pytest.warns(UserWarning, match="left out 1 of 3 rows"):
        assert rows_of(table, ["item"], []) == [(keys[0],), (keys[2],)]


def test_a_row_of_totals_does_not_change_the_types(tmp_path):
    (path := tmp_path / "log.csv").write_text("user,item,time\n1,2,3\nTotal,all,\n")
    with pytest.warns(UserWarning, match="left out 1 of 2 rows"):
        assert rows_of(path) == [(1, 2, 3)]


def test_shared_columns_have_one_list_of_keys():
    found = read_columns({"a": [1, 2], "b": np.array([2, 3])}, ["a", "b"], shared=True)
    assert found.keys["a"] == found.keys["b"] == [1, 2, 3]
    assert found.codes["b"].tolist() == [1, 2]


def test_a_messy_file_reads_as_a_clean_one(tmp_path):
    part = "user;item;note;time\r\n" + '1; x ;"two\r\nlines";3\r\n\r\n"2";"y";"a ""b""";4\r\n' * 60
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress((2 * part).encode("utf-16")))
    (tmp_path / "b.csv").write_text("Time,Item,User\n5,z,3")
    assert rows_of(tmp_path) == [(1, "x", 3), (2, "y", 4)] * 120 + [(3, "z", 5)]


def test_a_bad_row_is_named_or_skipped(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("user,item,time\n" + "1,a,2\n" * 200 + "1,a,b,2\n")
    with pytest.raises(ValueError, match="line 202: 4 cells"):
        rows_of(path)
    with pytest.warns(UserWarning, match="skipped 1 bad line"):
        assert len(rows_of(path, skip_bad_lines=True)) == 200


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"user": [1], "item": [1.5], "time": [1]}, "'item': a key must be one string or integer"),
        ({"user": [1], "item": [["a"]], "time": [1]}, "'item': a key must be one string"),
        ({"user": [1], "item": [1], "time": ["12/1/2010"]}, "'time': the values must be all"),
        ({"user": [1], "item": [1], "time": ["31-12-24"]}, "not '31-12-24'"),
        ({"user": [1, 1], "item": [1, 2], "time": ["2024-01-02", "20240101"]}, "not '20240101'"),
        ({"user": [1], "item": [True], "time": [1]}, "'item': a key must be one string"),
        ({"user": [1], "item": [None], "time": [1]}, "every row"),
        ({"user": [], "item": [], "time": []}, "no rows"),
        ({"user": [1], "item": [1, 2], "time": [1]}, "differ in length"),
    ],
)
def test_bad_tables_are_refused(table, message):
    with pytest.raises(ValueError, match=message):
        rows_of(table)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text('a1 é"\r,', max_size=3), min_size=2, max_size=2), min_size=1))
def test_the_compiled_reader_agrees_with_csv_or_declines(rows):
    text = "".join(",".join(row) + "\n" for row in rows)
    cells = Cells(text.encode(), ord(","), 2, [1])
    if cells.is_plain:
        expected = csv.reader(io.StringIO(text, newline=""), strict=True, skipinitialspace=True)
        assert list(map(str, cells.values(0))) == [second for _, second in expected]


@pytest.mark.parametrize("cells", [["Red fox", None, "ran"], [["red", "fox"], None, ["ran"]]])
def test_a_parquet_column_holds_text_or_lists(cells, read, tmp_path):
    path = table_of("parquet", {"id": [1, 2, 3], "text": cells}, tmp_path)
    packed = tmp_path / "packed.gz"
    packed.write_bytes(gzip.compress(path.read_bytes()))
    assert read(path, column="text") == read(packed, column="text") == read(["red fox", "ran"])
    with pytest.raises(ValueError, match=r"is a table.* choose one .*'id', 'text'"):
        read(path)
    with pytest.raises(ValueError, match="'id' is 1, not text"):
        read(path, column="id")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match="cut or damaged Parquet"):
        read(path, column="text")
