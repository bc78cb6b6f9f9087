"""Vectors in tables, as R, pandas and spreadsheets write them."""

from itertools import product

import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize(
    "text",
    [
        '"","V1","V2"\n"ox",0.1,-0.2\n"el paso",3.5,4\n',
        '"";"V1";"V2"\r\n"ox";0,1;-0,2\r\n"el paso";3,5;4\r\n',
        '"V1" "V2"\n"ox" 0.1 -0.2\n"el paso" 3.5 4\n',
        '"ox" 0.1 -0.2\n"el paso" 3.5 4.0\n',
        '"","word","V1","V2"\n"1","ox",0.1,-0.2\n"2","el paso",3.5,4\n',
        "ox, 0.1, -0.2\nel paso, 3.5, 4\n",
        "ox,0.1,-0.2\rel paso,3.5,4",
        "ox\t0,1\t-0,2\nel paso\t3,5\t4\n",
        "\ufeffMy vectors,,\n,,\nword,x,y,\nox,0.1,-0.2,\n\nel paso,3.5,4,\n,,\n",
        "sep=;\nox;0.1;-0.2\nel paso;3.5;4\n",
        "x,y,word\n0.1,-0.2,ox\n3.5,4,el paso\n",
        ',text,embedding\n0,ox,"[0.1, -0.2]"\n1,el paso,"[ 3.5\n  4. ]"\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tables_load(read_bytes, text, encoding):
    record = read_bytes(text.removeprefix("\ufeff" * (encoding != "utf-8")).encode(encoding))
    assert record.keys == ["ox", "el paso"]
    np.testing.assert_array_equal(record.matrix, np.float32([[0.1, -0.2], [3.5, 4]]))


@pytest.mark.parametrize("dim", [2, 300])
@pytest.mark.parametrize("words", [["ox", ",", '"', "a b", "7", "猫", "nan", "elk"], [501, 7, 90]])
@pytest.mark.parametrize(
    ("sep", "layout"),
    [*product(",;\t", ["index", "column", "both"]), (" ", "index"), (" ", "column")],
)
def test_whatever_pandas_writes_loads(read_bytes, make_record, sep, dim, words, layout):
    record = make_record(keys=list(map(str, words)), dim=dim)
    frame = pd.DataFrame(record.matrix, words)
    frame = frame if layout == "index" else frame.reset_index(names="word")
    loaded = read_bytes(frame.to_csv(sep=sep, index=layout != "column").encode(), "a.csv")
    assert loaded.keys == record.keys
    np.testing.assert_array_equal(loaded.matrix, record.matrix)


ROWS = "word,x,y\n" + "".join(f"w{n},0.5,1.5\n" for n in range(20))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROWS + "ox,0.5\n", "line 22: expected 3 cells, but found 2"),
        (ROWS + "ox,NA,0.5\n", "line 22: the vector of 'ox' holds 'NA'"),
        (ROWS + "ox,,0.5\n", "line 22: the vector of 'ox' holds ''"),
        (ROWS + "ox,1 2,0.5\n", "line 22: the vector of 'ox'"),
        (ROWS + "ox,1 2,,\n", "line 22"),
        (ROWS + 'ox,"1\n2",0.5\n', "line 22"),
        (ROWS + '"o\nx",1,2\n', "line 22: .*line break"),
        (ROWS + '"ox,1,2\n', "line 22: a quote"),
        ("word,x,y\nox,NA,1\n" + ROWS[9:], "line 2: the vector of 'ox'"),
        ("ox,NA,NA\n" + ROWS[9:], "line 1: the vector of 'ox'"),
        ("ox 0.1,0.2,0.3\nelk 0.4,0.5,0.6\n", "not a vector file"),
        ("ox,0.1 0.2 0.3\nelk,0.4 0.5 0.6\n", "not a vector file"),
        ("user,film,rating,time\n1,31,2.5,1260\n1,32,3.5,1261\n", "not a vector file"),
        ("word,n,x,y\n" + "ox,25,0.5,1.5\n" * 9, "column 2 holds counts"),
        ("0.1,0.2,0.3\n0.4,0.5,0.6\n", "numbers but no words"),
    ],
)
def test_a_doubtful_table_names_the_cause(read_bytes, text, message):
    with pytest.raises(ValueError, match=message):
        read_bytes(text.encode())


def test_limit_stops_before_a_fault(read_bytes):
    assert len(read_bytes(f"{ROWS}ox,0.5\n".encode(), limit=20).keys) == 20
