import csv
import gzip
import io
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from w2v.data import tables

TOKENS = [["red", "fox", "ran"], ["the", "text", "here"]]
CLEAN = 'id,text,stars\n1,"Red, fox ran",5\n2,the text here,4\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.CSV.gz", gzip.compress(CLEAN.encode())),
        ("a.txt", CLEAN),
        ("a.csv", "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip()),
        ("a.csv", CLEAN.replace("\n", "\r")),
        ("a.csv", CLEAN.replace("text,", " Text ,", 1)),
        ("a.csv", "sep=;\ntext;id\nRed, fox, ran;1,5\nthe text here;2,5\n"),
        ("a.csv", 'id,text\n1,"Red\r\n""fox""\nran"\n\n,\n3,\n2,the text here,,\n'),
        ("a.csv", "Reviews, by shop and month\n\n" + CLEAN),
        ("a.csv", "Reviews, March\n\nid,text\n1,Red fox ran\n2,the text here\n"),
        ("a.csv", "text,,\nExported,today,\n,,\n" + CLEAN),
        ("a.csv", ",text\n0,Red fox ran\n,text\n1,the text here\n"),
        ("a.csv", "id,text,\n0,Red fox ran,\n1,the text here,\n"),
        ("a.csv", 'Title\n\ntext\nRed, fox; ran\n"the text\nhere"\n'),
        ("a.csv", "sep=;\ntext\nRed fox ran\nthe text here\n"),
        ("a.csv", "text\nRed,fox ran\nthe,text,here\n"),
        ("a.tsv", 'id\ttext\n1\t"Red\nfox ran"\n2\t"the\ttext here"\n'),
        ("a.tsv", 'id\ttext\n1\t"Red fox ran\n2\tthe text here"\n'),
        ("a.tsv", 'id\ttext\n1\t"Red fox ran\n\n2\tthe text here"\n'),
        ("a.jsonl", '{"Text": "Red fox ran"}\n{"TEXT": "no", "text": "the text here"}'),
        ("a.tsv", 'by\ttext\n"Al\tRed fox ran\nBo"\tthe text here\n'),
        ("a.jsonl", '{"text": "Red fox ran"}\n{"text": NaN}\n{"text": "the text here"}'),
        ("a.tsv", 'id\ttext\n1\t"Red" fox ran\n2\t"the text here\n'),
        ("a.txt", "text\tid\r\nRed fox ran\t1\r\nthe text here\t2".encode("utf-16")),
        ("a.jsonl", '{"text": "Red\\nfox ran"}\n\n{"text": null}\n{}\n{"text": "the text here"}'),
        ("a.csv", '{"text": "Red fox ran"}\n{"text": "the text here"}'),
        ("a", '{"text": ["red", "fox", "ran"]}\r\n{"text": ["the", "text", "here"]}\r\n'),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_tables_as_people_save_them(read, saved, tiny_buffers, name, content):
    assert read(saved(content, name), column="text") == TOKENS


@pytest.mark.parametrize("column", [None, "body"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN + "3,body,1\n"),
        ("a.csv", "A title\n" + CLEAN.replace(",", ";")),
        ("a.jsonl", '{"id": 1, "text": "a", "stars": 5}'),
    ],
)
def test_the_columns_are_listed(read, saved, name, content, column):
    with pytest.raises(ValueError, match=r"\(--column\): 'id', 'text', 'stars'$"):
        read(saved(content, name), column=column)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CLEAN + "3,one, two,1\n", "line 4: 4 cells under a header of 3"),
        ("a.csv", CLEAN + '3,"open,1\n4,b,1\n', "line 4: a quote"),
        ("a.csv", "Reviews, March\nid,text\n1,a\n", "line 1 .delete it if a title"),
        ("a.csv", "1,31,2.5\n1,text,3\n", "seems to lack a header"),
        ("a.csv", "text,text\na,b\n", "2 columns named 'text'"),
        ("a.csv", CLEAN.encode() + b"3,caf\xe9,1\n", "at byte 56"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "line 2: not a JSON object"),
        ("a.json", '[{"text": "a"}]', "is a JSON document, not text.*JSON Lines"),
        ("a.csv", "review\nok\ntext, more\ngood, bad\nx, y\n", "no column 'text'.*'review'$"),
        ("a.csv", "my review\nok\ntext, more\ngood, bad\nx, y\n", "no column 'text'"),
        ("a.csv", "review\ngood\ntext\nbad\n", "no column 'text'.*'review'$"),
        ("a.csv", "review\ngood\n\ntext\nbad\ntext, more\na\nb\n", "no column 'text'.*'review'$"),
        ("a.jsonl", '{"body": "a"}\n' * 9 + '{"text": "b"}', "9 of 10 rows have no column.*'body'"),
        ("a.jsonl", '{"text": 5}', "line 1: 'text' is 5"),
    ],
)
def test_a_doubtful_table_names_the_cause(read, saved, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(saved(content, name), column="text")


def test_a_long_cell(read, saved):
    assert read(saved("id,text\n1," + "a " * 100_000, "a.csv"), column="text") == [["a"] * 100_000]
    assert csv.field_size_limit() == 131_072  # the host program's limit is as it was


def test_commas_in_a_lone_column_are_text(read, saved):
    path = saved('text\nhello, world\nsay,  "hi"\n"a, b"\n', "a.csv")
    expected = [["hello,", "world"], ["say,", '"hi"'], ["a,", "b"]]
    assert read(path, column="text", split="whitespace") == expected


@pytest.mark.parametrize(
    ("name", "start", "piece"),
    [
        ("a.csv", b"id,text\n1,", b"word "),
        ("a.csv", b"", b"word,"),
        ("a.csv", b'id,text\n1,"', b"a line of a cell that never ends\n"),
        ("a.csv", b'id,text\n1,"', b"\n"),
        ("a.csv", b'id,text\n1,"', b'a cell\n","'),
        ("a.jsonl", b'{"text": "', b"word "),
    ],
)
def test_an_endless_row_is_refused_at_the_limit(read, saved, monkeypatch, name, start, piece):
    monkeypatch.setattr(tables, "MAX_ROW", 1 << 19)
    monkeypatch.setattr(tables, "MAX_ROW_LINES", 20_000)
    member = gzip.compress(piece * ((1 << 20) // len(piece)))
    path = saved(gzip.compress(start) + member * 3000, f"{name}.gz")
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"{name}.gz.*limit of 524,288 characters"):
            read(path, column="text")
        assert tracemalloc.get_traced_memory()[1] < 64 << 20  # of which 32 MB is room for ids
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "bad"),
    [
        ("a.csv", b"3,one, two\n"),
        ("a.csv", b'3,"open\n'),
        ("a.csv", b'3,"caf\xe9\nnoir"\n'),
        ("a.jsonl", b'{"text": "cut\n'),
        ("a.jsonl", b'{"text": 5}\n'),
        ("a.jsonl", b'{"text": "caf\xe9"}\n'),
    ],
)
def test_bad_rows_stop_the_reading_or_are_skipped_and_counted(read, saved, name, bad):
    head, row = (b"id,text\n", b"1,%b\n") if name == "a.csv" else (b"", b'{"text": "%b"}\n')
    path = saved(head + row % b"Red fox ran" + bad + row % b"the text here", name)
    with pytest.raises(ValueError, match="--skip-bad-lines"):
        read(path, column="text")
    with pytest.warns(UserWarning, match=f"skipped 1 bad line.*{name}, line [23]"):
        assert read(path, column="text", skip_bad_lines=True) == TOKENS


@pytest.mark.parametrize("rows", ["3\n", "3,\nmore words\n"])
def test_a_short_row_is_pointed_out(read, saved, rows):
    with pytest.warns(UserWarning, match="fewer cells than the header, first line 4"):
        assert read(saved(CLEAN + rows, "a.csv"), column="text") == TOKENS


CELLS = st.text('ab,;" \n\r', max_size=6).map(lambda cell: cell.lstrip(" "))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(CELLS, min_size=2, max_size=2), max_size=5), st.sampled_from(",;\t"))
def test_rows_are_read_as_the_csv_module_wrote_them(rows, delimiter):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter).writerows(rows)
    text.seek(0)
    assert [row for _, row in tables.read_rows(text, delimiter, 2)] == rows
