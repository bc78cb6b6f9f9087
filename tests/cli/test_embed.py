"""``w2v embed`` writes one row for each text of its files, in order."""

from pathlib import Path

import numpy as np
import pytest

import w2v

TEXTS = ["a cat", "", "the dog", "café"]


@pytest.fixture
def model(run):
    matrix = np.random.default_rng(0).standard_normal((5, 4))
    w2v.WordVectors(["the", "a", "cat", "dog", "café"], matrix).save("m.w2v")
    return w2v.load("m.w2v")


@pytest.mark.parametrize(
    ("name", "content", "flags", "texts"),
    [
        ("t.txt", "a cat\n\nthe dog\ncafé\n".encode(), "", TEXTS),
        ("t.txt", "a cat\r\n\r\nthe dog\r\ncafé".encode("utf-16"), "", TEXTS),
        ("t.txt", "a cat\n\nthe dog\ncafé".encode("cp1252"), "--encoding cp1252", TEXTS),
        ("t.txt", b"\na\ncat\n\n \nthe dog\n\n", "--unit paragraph", ["a cat", "the dog"]),
        ("t.csv", 'n,t\n1,"a\ncat"\n2,\n3,the dog\n4,café\n'.encode(), "--column t", TEXTS),
        ("t.csv", 't\na cat\n""\nthe dog\ncafé\n'.encode(), "--column t", TEXTS),
        ("t.csv", "n,t\n1,a cat\n,\n\n3,the dog\n4,café\n\n".encode(), "--column t", TEXTS),
        ("t.jsonl", b'{"t":["a","cat"]}\n{"t":null}\n{"t":"the dog"}\n', "--column t", TEXTS[:3]),
    ],
)
def test_a_row_for_each_text(run, model, name, content, flags, texts):
    Path(name).write_bytes(content)
    for output in ("rows.npy", "rows.npy", "rows.w2v"):
        assert run("embed", "m.w2v", name, "-o", output, *flags.split()) == (0, "", "")
    assert np.array_equal(np.load("rows.npy"), model.embed(texts))
    assert w2v.load("rows.w2v") == w2v.WordVectors(range(len(texts)), model.embed(texts))


@pytest.mark.parametrize(
    ("name", "content", "flags", "texts"),
    [
        ("t.txt", b"a cat\ncaf\xe9\nthe dog\n", "", TEXTS[:3]),
        ("t.txt", b"a cat\rcaf\xe9\rthe dog\r", "", TEXTS[:3]),
        ("t.txt", b"a cat\ncaf\xe9", "", TEXTS[:2]),
        ("t.txt", b"a\ncaf\xe9\ncat\n", "--unit paragraph", TEXTS[:1]),
        ("t.csv", b"n,t\n1,a cat\n2,caf\xe9\n3,the dog\n", "--column t", TEXTS[:3]),
        ("t.csv", b"n,t\n1,a cat\n2,a, dog\n3,the dog\n", "--column t", TEXTS[:3]),
        ("t.csv", b'n,t\n1,a cat\n2,"a" dog\n3,the dog\n', "--column t", TEXTS[:3]),
        ("t.jsonl", b'{"t":"a cat"}\n{"t":"a\n{"t":"the dog"}\n', "--column t", TEXTS[:3]),
        ("t.jsonl", b'{"t":"a cat"}\n{"t":7}\n{"t":"the dog"}\n', "--column t", TEXTS[:3]),
    ],
)
def test_a_damaged_line_stops_it_or_else_keeps_its_row(run, model, name, content, flags, texts):
    Path(name).write_bytes(content)
    command = "embed", "m.w2v", name, "-o", "rows.npy", *flags.split()
    assert run(*command)[0] == 1
    assert not Path("rows.npy").exists()
    assert "skipped 1 bad" in run(*command, "--skip-bad-lines")[2]
    assert np.array_equal(np.load("rows.npy"), model.embed(texts))


def test_whole_files_are_keyed_by_their_names(run, model):
    Path("texts").mkdir()
    paths = [Path("texts", f"{number}.txt") for number in range(4)]
    for path, text in zip(paths, TEXTS, strict=True):
        path.write_text(text.replace(" ", "\n"), encoding="utf-8")
    assert run("embed", "m.w2v", "texts", "--unit", "file", "-o", "rows.bin")[0] == 0
    assert w2v.load("rows.bin") == w2v.WordVectors(map(str, paths), model.embed(TEXTS))
    assert np.array_equal(model.embed(reversed(paths), unit="file"), model.embed(TEXTS[::-1]))


@pytest.mark.parametrize(
    ("output", "message"),
    [("m.w2v", "is being read"), ("t.txt", "exists and is not"), ("t.npy", "not a NumPy array")],
)
def test_nothing_else_is_replaced(run, model, output, message):
    for name in ("t.txt", "t.npy"):
        Path(name).write_text("a cat\n")
    before = Path(output).read_bytes()
    status, _, error = run("embed", "m.w2v", "t.txt", "-o", output)
    assert (status, Path(output).read_bytes()) == (1, before)
    assert message in error


def test_an_unknown_extension_is_told_of_npy(run):
    assert "or in .npy" in run("embed", "m.w2v", "t.txt", "-o", "rows.csv")[2]
