import codecs
import gzip
import io
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from xopen import xopen

from w2v.data.reader import read_corpus

TEXT = "Un café noir\n猫 喜欢 鱼 𐐨\n"
TOKENS = [["un", "café", "noir"], ["猫", "喜欢", "鱼", "𐐨"]]
SPLITS = ["words", "whitespace", "jieba", str.split]


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "\n \n" + TEXT.replace("\n", "\n\n"),
        TEXT.rstrip(),
        TEXT.replace(" ", "\u3000"),
        *(("\ufeff" + TEXT).encode(f"utf-{e}") for e in ["8", "16le", "16be", "32le", "32be"]),
    ],
)
def test_how_a_file_was_saved_changes_nothing(read, saved, tiny_buffers, content, split):
    assert read(saved(content), split=split) == read(saved(TEXT, "clean.txt"), split=split)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_compression_is_told_by_content(read, saved, tmp_path, monkeypatch, suffix):
    path = tmp_path / f"text.{suffix}"
    with xopen(path, "wb", threads=0) as file:
        file.write(TEXT.encode())
    data = path.read_bytes()
    assert read(path) == read(saved(TEXT, f"unpacked.{suffix}")) == TOKENS
    assert read(saved(data + data)) == TOKENS * 2
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
    assert read("-") == TOKENS
    with pytest.raises(ValueError, match=r"corpus\.txt cannot be decompressed"):
        read(saved(data[:-9]))


def test_paths_and_folders(read, saved, tmp_path):
    b, a = saved("b c", "b.txt"), saved("a b", "a/deep.txt")
    for stray in [".DS_Store", "Thumbs.db", "desktop.ini", "b.txt~", "#b.txt#", "~$b.doc", "b.BAK"]:
        saved("stray words", stray)
    saved("", "empty.txt")
    assert read(tmp_path) == read(str(tmp_path)) == [["a", "b"], ["b", "c"]]
    assert read([b, a.parent]) == read(iter([b, a])) == [["b", "c"], ["a", "b"]]
    with pytest.raises(ValueError, match=r"list of pathlib\.Path"):
        read([str(a), str(b)])
    assert read([str(a), "not a file"])[1] == ["not", "a", "file"]
    with pytest.raises(FileNotFoundError, match="absent"):
        read([saved(b"\xff"), tmp_path / "absent"])
    (tmp_path / "bare").mkdir()
    with pytest.raises(ValueError, match="holds no files"):
        read(tmp_path / "bare")


@pytest.mark.parametrize("names", [["a.txt", "typo.txt"], ["gone/a.csv.gz"], ["in/a", "in/b"]])
def test_names_of_files_are_never_trained_as_text(saved, tmp_path, monkeypatch, names):
    monkeypatch.chdir(tmp_path)
    for name in ["a.txt", "in/a/text", "in/b/text"]:
        saved(TEXT, name)
    with pytest.raises(ValueError, match=r"list of pathlib\.Path"):
        read_corpus(names, min_count=1)


@pytest.mark.parametrize("start", ["(a", "B"])
def test_plain_text_may_begin_like_compressed_data(read, saved, start):
    assert read(saved(f"{start} b", "a.gz"), split="whitespace") == [[start, "b"]]


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16-le", "utf-8-sig", "UTF8"])
def test_a_named_encoding(read, saved, tiny_buffers, encoding):
    assert read(saved(TEXT.encode(encoding)), encoding=encoding) == TOKENS
    assert read(saved(codecs.BOM_UTF8 + TEXT.encode()), encoding=encoding) == TOKENS


@pytest.mark.parametrize(
    "options", [*({"split": split} for split in SPLITS), {"encoding": "ascii"}]
)
def test_bad_bytes_are_located(saved, tiny_buffers, options):
    path = saved(b"one two three\r\n" * 20 + b"a caf\xe9 here\n" + b"more \xff\n" * 9)
    with pytest.raises(ValueError, match=r"corpus\.txt is not .* at byte 305; .*--encoding"):
        read_corpus(path, threads=2, **options)


def test_a_bad_byte_is_blamed_on_its_own_file(saved):
    paths = [saved("a b", "a.txt"), saved(b"c\n\xe7\x8c", "b.txt"), saved(b"\xab d", "c.txt")]
    with pytest.raises(ValueError, match=r"b\.txt is not utf-8 text at byte 2;"):
        read_corpus(paths)


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(b" a\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xe0\xed\xf0\xf4\xf5")))
def test_the_splitter_accepts_exactly_what_python_decodes(read, saved, tiny_buffers, values):
    data = b"some words " + bytes(values)
    expected = data.decode(errors="surrogateescape")
    valid = next((expected[:i] for i, c in enumerate(expected) if "\udc80" <= c <= "\udcff"), None)
    if valid is None:
        assert read(saved(data), split="whitespace") == [expected.split()]
    else:
        with pytest.raises(ValueError, match=f"byte {len(valid.encode())};"):
            read(saved(data), split="whitespace")


@pytest.mark.parametrize("options", [{}, {"encoding": "latin-1"}, {"split": str.split}])
@pytest.mark.parametrize("text", ["the cat", "кошка спит"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unmarked_wide_text_is_not_read_as_letters(read, saved, encoding, text, options):
    path = saved(text.encode(encoding))
    with pytest.raises(ValueError, match=r"NUL character.*--encoding"):
        read(path, **options)
    assert read(path, encoding=encoding) == [text.split()]


def test_binary_data_is_refused_in_an_encoding_that_takes_any_byte(read, saved):
    with pytest.raises(ValueError, match="type PNG, not text"):
        read(saved(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), encoding="latin-1")


def test_a_nul_far_into_a_text_separates_words(read, saved):
    assert read(saved("a b\n" * 250 + "c\0d"))[-1] == ["c", "d"]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("latin-1", "a\x80"), ("iso8859-9", "a\x80"), ("cp437", "é"), ("utf-7", "é"), ("cp037", "é")],
)
def test_codecs_are_pythons_and_not_a_browsers(read, saved, encoding, word):
    path = saved(f"{word} b".encode(encoding))
    assert read(path, encoding=encoding, split="whitespace") == [[word, "b"]]


@pytest.mark.parametrize("split", ["words", str.split])
@pytest.mark.parametrize(
    ("encoding", "ending"),
    [("utf-8", b"\xe7\x8c"), ("utf-16", b"\x00\xd8"), ("utf-32", b"\xff" * 4), ("gbk", b"\xff ")],
)
def test_a_bad_byte_is_located_far_into_a_compressed_file(saved, encoding, ending, split):
    good = ("猫 b\n" * 100_000).encode(encoding)
    with pytest.raises(ValueError, match=f"at byte {len(good)};"):
        read_corpus(saved(gzip.compress(good + ending)), encoding=encoding, split=split)


def test_the_longest_word(read, saved):
    assert read(saved(f"a {'x' * 2**20} b")) == [["a", "x" * 2**20, "b"]]
    for length in (2**20 + 1, 2**22):
        with pytest.raises(ValueError, match="limit of 1,048,576 bytes"):
            read(saved("x" * length))
    assert len(read_corpus(saved("猫" * 2**19), split="chars")[0].ids) == 2**19 + 1
