import gzip

import pytest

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
        ("a.csv", 'Title\ntext\nRed, fox; ran\n"the text\nhere"\n'),
        ("a.csv", "text\nRed,fox ran\nthe,text,here\n"),
        ("a.tsv", 'id\ttext\n1\t"Red\nfox ran"\n2\t"the\ttext here"\n'),
        ("a.tsv", 'id\ttext\n1\t"Red fox ran\n2\tthe text here"\n'),
        ("a.tsv", 'by\ttext\n"Al\tRed fox ran\nBo"\tthe text here\n'),
        ("a.jsonl", '{"text": "Red fox ran"}\n{"text": NaN}\n{"text": "the text here"}'),
        ("a.tsv", 'id\ttext\n1\t"Red" fox ran\n2\t"the text here\n'),
        ("a.txt", "text\tid\r\nRed fox ran\t1\r\nthe text here\t2".encode("utf-16")),
        ("a.jsonl", '{"text": "Red\\nfox ran"}\n\n{"text": null}\n{}\n{"text": "the text here"}'),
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
        ("a.csv", "text,text\na,b\n", "2 columns named 'text'"),
        ("a.csv", CLEAN.encode() + b"3,caf\xe9,1\n", "at byte 56"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "line 2: not a JSON object"),
        ("a.json", '[{"text": "a"}]', "line 1: not a JSON object"),
        ("a.jsonl", '{"text": 5}', "line 1: 'text' is 5"),
    ],
)
def test_a_doubtful_table_names_the_cause(read, saved, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(saved(content, name), column="text")


def test_a_long_cell(read, saved):
    assert read(saved("id,text\n1," + "a " * 100_000, "a.csv"), column="text") == [["a"] * 100_000]


@pytest.mark.parametrize("rows", ["3\n", "3,\nmore words\n"])
def test_a_short_row_is_pointed_out(read, saved, rows):
    with pytest.warns(UserWarning, match="fewer cells than the header, first line 4"):
        assert read(saved(CLEAN + rows, "a.csv"), column="text") == TOKENS
