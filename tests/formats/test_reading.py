"""Files from other programs: every variant loads right, or fails with its cause."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import struct
import sys
import tarfile
import threading
import tracemalloc
import warnings
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from w2v import formats
from w2v.formats import source


def f32(*values):
    return struct.pack(f"<{len(values)}f", *values)


def rows(record):
    return list(zip(record.keys, record.matrix.tolist(), strict=True))


TEXT = b"2 2\nox 1 2\nelk 3 4\n"
BINARY = b"2 2\nox " + f32(1, 2) + b"\nelk " + f32(3, 4) + b"\n"
OX_ELK = [("ox", [1, 2]), ("elk", [3, 4])]


@pytest.mark.parametrize(
    "data",
    [
        TEXT,
        b"2 2\r\nox 1 2 \r\nelk 3 4 \r\n",
        TEXT[:-1],
        b"\xef\xbb\xbf" + TEXT,
        b"\xef\xbb\xbf" + TEXT[4:],
        TEXT[4:],
        TEXT[4:-1],
        b"2 2\nox 1 2\nelk 3.0 4e-00",
        TEXT[4:] + b"\n",
        b"\n2 2\n\nox 1 2\n \r\nelk 3 4\n\n",
        b"2\t2\nox\t1\t2\n  elk   3 \t 4\n",
        b"2 2\nox +1. 20E-1\nelk .3e+1 0004.000\n",
        TEXT.replace(b"\n", b"\r"),
        TEXT[4:].replace(b"\n", b"\r"),
        TEXT.decode().encode("utf-16"),
        BINARY,
        BINARY[:-1],
        b"2 2\nox " + f32(1, 2) + b"elk " + f32(3, 4),
        gzip.compress(TEXT),
        gzip.compress(TEXT[:9]) + gzip.compress(TEXT[9:]),
        bz2.compress(BINARY),
        lzma.compress(TEXT[4:]),
    ],
    ids=lambda data: data[-12:].hex(),
)
@pytest.mark.parametrize("name", ["vectors", "misnamed.bin", "misnamed.w2v", "misnamed.vec.gz"])
def test_variants_give_the_same_vectors(read_bytes, data, name):
    record = read_bytes(data, name)
    assert rows(record) == OX_ELK
    assert record.matrix.dtype == np.float32
    assert record.counts is None


@pytest.mark.parametrize("header", [b"3 2\n", b""])
@pytest.mark.parametrize(
    "word",
    [*"\xa0\u2009\u3000\x85\u2028\x0b\x1c\ufffd", "a\xa0b", "el paso", ". . .", " ", "\t", "",
     "2024", "nan", "1e5", "</s>", "<html>", "#", '"'],
)  # fmt: skip
def test_odd_words_are_kept_exactly(read_bytes, header, word):
    record = read_bytes(header + word.encode() + b" 5 6\n" + TEXT[4:])
    assert rows(record) == [(word, [5, 6]), *OX_ELK]


def test_a_word_that_ends_in_a_number_is_kept_but_pointed_out(read_bytes):
    with pytest.warns(UserWarning, match="value too many.*'route 66'"):
        record = read_bytes(b"2 2\nox 1 2\nroute 66 3 4\n")
    assert rows(record) == [("ox", [1, 2]), ("route 66", [3, 4])]


def test_two_integers_are_a_header_only_if_the_rows_fit(read_bytes):
    assert rows(read_bytes(b"7 3\n9 4\n")) == [("7", [3]), ("9", [4])]
    assert rows(read_bytes(b"1 1\n9 4\n")) == [("9", [4])]
    assert rows(read_bytes(b"1 1\n9 4\n", format="glove")) == [("1", [1]), ("9", [4])]
    with pytest.raises(ValueError, match="line 2: expected a word and 3 numbers"):
        read_bytes(b"7 3\n9 4\n", format="text")


def test_vector_bytes_may_look_like_separators(read_bytes):
    vector = b"\n \n  \n \n"
    record = read_bytes(b"2 2\nox " + vector + b"elk " + vector, "vectors.bin")
    assert record.keys == ["ox", "elk"]
    assert record.matrix.tobytes() == 2 * vector


@pytest.mark.parametrize("word", ["el paso", "el rey", "vitamin c", "são paulo", "北京 大学"])
@pytest.mark.parametrize("end", [b"", b"\n"])
def test_a_space_inside_a_binary_word_never_shifts_vectors(read_bytes, make_record, word, end):
    record = make_record(keys=["ox", word, "elk"], dim=20)
    data = b"3 20\n" + b"".join(
        key.encode() + b" " + f32(*vector) + end for key, vector in rows(record)
    )
    with pytest.raises(ValueError, match="row [23]" if end else f"row 2.*'{word}' holds a space"):
        read_bytes(data)


def test_text_that_has_the_length_of_binary_is_text(read_bytes):
    assert rows(read_bytes(b"1 2\nox 1.0 2.0\n", "vectors.bin")) == [("ox", [1, 2])]


@pytest.mark.parametrize(
    ("data", "warning", "expected"),
    [
        (b"3 2\nox 1 2\nox 9 9\nelk 3 4\n", "repeated.*1 in all.*'ox'", OX_ELK),
        (b"1" + TEXT[1:], "promises 1 rows, but 2", OX_ELK),
        (b"0" + BINARY[1:], "promises 0 rows, but 2", OX_ELK),
        (
            BINARY.replace(b"ox", b"ab\xe4\xb8").replace(b"elk", b"\xe9lk"),
            "not UTF-8.*--encoding.*2 in all",
            [(r"ab\xe4\xb8", [1, 2]), (r"\xe9lk", [3, 4])],
        ),
    ],
)
def test_flaws_that_lose_nothing_give_one_warning(read_bytes, data, warning, expected):
    with pytest.warns(UserWarning, match=warning) as caught:
        assert rows(read_bytes(data)) == expected
    assert len(caught) == 1


@pytest.mark.parametrize("data", [TEXT, TEXT[4:], BINARY, b"ox,1,2\nelk,3,4\n"])
@pytest.mark.parametrize(
    ("encoding", "words"), [("gbk", ["北京", "上海"]), ("latin-1", ["ré", "rè"])]
)
def test_words_in_another_encoding(read_bytes, data, encoding, words):
    data = data.replace(b"ox", words[0].encode(encoding)).replace(b"elk", words[1].encode(encoding))
    assert read_bytes(data, encoding=encoding).keys == words
    with pytest.warns(UserWarning, match="--encoding"):
        assert read_bytes(data).matrix.tolist() == [[1, 2], [3, 4]]


def test_a_folder_is_told_what_load_takes(tmp_path):
    with pytest.raises(IsADirectoryError, match=r"is a folder, but load takes one \.w2v"):
        formats.read(tmp_path)


def test_strict_refuses_a_cut_character(read_bytes):
    with pytest.raises(ValueError, match=r"b'ab\\xe4\\xb8' is not valid UTF-8"):
        read_bytes(BINARY.replace(b"ox", b"ab\xe4\xb8"), strict=True)


@pytest.mark.parametrize(
    "data",
    [
        b"3" + TEXT[1:],
        b"3" + TEXT[1:] + b"yak 5",
        b"3" + TEXT[1:] + b"yak 5 -",
        b"4" + TEXT[1:] + b"yak 5 0.1",  # perhaps the start of 0.125
        b"3" + BINARY[1:],
        b"3" + BINARY[1:] + b"ya",
        b"3" + BINARY[1:] + b"yak " + f32(5, 6)[:-1],
    ],
)
def test_a_cut_file_gives_both_counts_or_its_complete_rows(read_bytes, data):
    message = f"cut short.* 2 complete rows of the {data[:1].decode()} "
    with pytest.raises(ValueError, match=message):
        read_bytes(data)
    with pytest.warns(UserWarning, match=message):
        assert rows(read_bytes(data, partial=True)) == OX_ELK
    assert rows(read_bytes(data, limit=2)) == OX_ELK


@pytest.mark.parametrize("header", [b"", b"2 50\n"])
def test_a_short_last_number_without_a_line_end_is_no_sign_of_a_cut(read_bytes, header):
    data = header + b"ox" + b" 0.125000" * 50 + b"\nelk" + b" -1.062500" * 49 + b" 0.5"
    assert read_bytes(data).matrix[1, -2:].tolist() == [-1.0625, 0.5]


@pytest.mark.parametrize("format", ["text", "binary", "glove"])
@pytest.mark.parametrize("compression", ["gz", "xz", "zst"])
def test_a_broken_off_download_keeps_its_complete_rows(
    tmp_path, read_bytes, make_record, format, compression
):
    whole = make_record(600, 200 if compression != "xz" else 20)
    formats.write(whole, tmp_path / f"whole.{compression}", format=format)
    data = (tmp_path / f"whole.{compression}").read_bytes()
    data = data[: len(data) * 3 // 4]
    with pytest.raises(ValueError, match="cut short"):
        read_bytes(data)
    with pytest.warns(UserWarning, match="cut short"):
        record = read_bytes(data, partial=True)
    assert len(record.keys) > 200
    np.testing.assert_array_equal(record.matrix, whole.matrix[: len(record.keys)])
    assert read_bytes(data, limit=5).keys == whole.keys[:5]


def archive(kind):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as file:
            file.writestr("a.vec", TEXT)
            file.writestr("b.vec", TEXT)
    elif kind == "tar":
        with tarfile.open(fileobj=buffer, mode="w:gz") as file:
            file.addfile(tarfile.TarInfo("a.vec"))
    else:
        np.save(buffer, np.ones((2, 2)))
    return buffer.getvalue()


FAULTS = [
    (b"2 2\nox 1 2\nelk 5\n", "line 3: expected a word and 2 numbers, but found 1 after 'elk'"),
    (b"2 3\n\nox 1 2\nelk 3 4\n", "line 3: expected a word and 3"),
    (b"ox 1\nelk 3 4\n", "line 1: expected a word and 2"),
    (b"2 2\nox 1 2\n3 4\n", "line 3: expected a word and 2"),
    (b"2 1\nox 1 2\nelk 3 4\n", "header gives 1 dimensions, but the rows have 2"),
    (b"2 2\nox 1 2\nelk nan 4", "line 3.*'elk' holds 'nan'"),
    (b"ox -inf 2\n", "'ox' holds '-inf'"),
    (b"ox 1 3.5e38\n", "'ox' holds '3.5e38', which is not a finite float32"),
    (b"1 2\nox 1,5 2,5\n", "'ox' holds '1,5', which is not a number"),
    (b"2 2\nox 1 2\nelk 3 0x4\n", "'0x4'"),
    (BINARY.replace(f32(4), f32(np.inf)), "row 2.*'elk' holds nan or inf"),
    (BINARY.replace(b"2 2", b"2 1"), "row 2 does not start with a word"),
    (b"", "empty"),
    (b" \n\n", "empty"),
    (b"2 0\n", "0 dimensions"),
    (b"2 99999999999\nox 1 2\n", "99,999,999,999 dimensions"),
    (b"The ox and the elk.\nThey graze.\n", "not a vector file.*The ox"),
    (b"0.5\t1.5\n2.5\t3.5\n", "numbers but no words"),
    (archive("zip"), "zip archive.*unpack"),
    (archive("tar"), "tar archive.*unpack"),
    (archive("npy"), "NumPy array"),
    (pickle.dumps({"ox": [1, 2]}), "pickle.*save_word2vec_format"),
    (np.linspace(-1, 1, 40).tobytes(), "binary data without"),
    (b"<!DOCTYPE html>\n<title>Not found</title>\n", "web page"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d\nsize 123\n", "Git LFS"),
    (gzip.compress(TEXT)[:-8] + bytes(8), "compressed data is damaged"),
    (gzip.compress(TEXT)[:11], "cut short"),
    (b"BZh9" + bytes(40), "compressed data is damaged"),
    (lzma.compress(TEXT)[:30] + bytes(60), "compressed data is damaged"),
]


@pytest.mark.parametrize(("data", "cause"), FAULTS, ids=[cause for _, cause in FAULTS])
def test_errors_name_the_file_and_the_cause(read_bytes, data, cause):
    with pytest.raises(ValueError, match=f"download: .*{cause}"):
        read_bytes(data, "download")


@pytest.mark.parametrize(
    ("data", "format"),
    [(TEXT, "binary"), (BINARY, "text"), (TEXT, "w2v"), (TEXT[4:], "text"), (TEXT, "glove")],
)
def test_a_wrong_explicit_format_is_an_error(read_bytes, data, format):
    with pytest.raises(ValueError, match=r"was given, but this is|line 1"):
        read_bytes(data, format=format)


@pytest.mark.parametrize("options", [{"format": "csv"}, {"limit": -1}, {"limit": True}])
def test_bad_options_are_refused(read_bytes, options):
    with pytest.raises((ValueError, TypeError), match=r"(format|limit) must be"):
        read_bytes(TEXT, **options)


@pytest.mark.parametrize("data", [TEXT, TEXT[4:], BINARY])
@pytest.mark.parametrize("limit", [0, 1, 2, 10**30])
def test_limit_keeps_the_first_rows(read_bytes, data, limit):
    assert rows(read_bytes(data, limit=limit)) == OX_ELK[:limit]


def test_limit_counts_distinct_words_and_ignores_later_faults(read_bytes):
    with pytest.warns(UserWarning, match="repeated"):
        assert rows(read_bytes(b"9 2\nox 1 2\nox 9 9\nelk 3 4\nyak nan\n", limit=2)) == OX_ELK


def peak_memory(function):
    """Sample at each call and return: NumPy 2.6 reports a block twice during its realloc."""
    peak = 0

    def sample(*_):
        nonlocal peak
        peak = max(peak, tracemalloc.get_traced_memory()[0])

    tracemalloc.start()
    sys.setprofile(sample)
    try:
        function()
    finally:
        sys.setprofile(None)
        tracemalloc.stop()
    return peak


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 1 << 13)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("format", ["text", "binary", "glove"])
def test_memory_stays_near_the_rows_that_are_kept(tmp_path, make_record, format):
    record, path = make_record(2000, 1000), tmp_path / "vectors"
    formats.write(record, path, format=format)
    np.testing.assert_array_equal(formats.read(path).matrix, record.matrix)
    assert peak_memory(lambda: formats.read(path)) < 1.3 * record.matrix.nbytes
    assert peak_memory(lambda: formats.read(path, limit=10)) < 0.2 * record.matrix.nbytes


@pytest.mark.parametrize("data", [TEXT, BINARY])
def test_a_header_cannot_make_the_reader_allocate(read_bytes, data):
    def read():
        with pytest.raises(ValueError, match="2 complete rows of the 999,999,999,992"):
            read_bytes(b"99999999999" + data)

    read()
    assert peak_memory(read) < 4 << 20


def test_an_endless_line_is_refused_at_the_limit(read_bytes):
    with pytest.raises(ValueError, match="longer than the limit of 16 MB"):
        read_bytes(TEXT + b"a" * (19 << 20))


@pytest.mark.usefixtures("small_blocks")
def test_line_numbers_and_repeats_carry_across_blocks(read_bytes):
    data = b"".join(b"w%d %d 2\n" % (row, row) for row in range(5000))
    with pytest.raises(ValueError, match="line 5,001"):
        read_bytes(data + b"ox 1\n")
    with pytest.warns(UserWarning, match="5,000 in all"):
        assert read_bytes(data + data).matrix[:, 0].tolist() == list(range(5000))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("name", ["a.vec", "a.bin.gz", "a.w2v"])
def test_a_pipe_is_read_like_a_file(tmp_path, make_record, name):
    record = make_record()
    os.mkfifo(tmp_path / name)
    writer = threading.Thread(target=formats.write, args=(record, tmp_path / name), daemon=True)
    writer.start()
    assert rows(formats.read(tmp_path / name)) == rows(record)
    writer.join()


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    data=st.sampled_from([TEXT, TEXT[4:], BINARY, gzip.compress(TEXT, mtime=0)]),
    edits=st.lists(
        st.tuples(
            st.integers(0, 30),
            st.integers(0, 4),
            st.binary(max_size=3) | st.sampled_from([b" ", b"\n", b"\r", b"-", b"e", b".", b"9"]),
        ),
        max_size=4,
    ),
    partial=st.booleans(),
)
def test_damage_gives_sound_vectors_or_a_value_error(tmp_path_factory, data, edits, partial):
    for start, length, new in edits:
        data = data[:start] + new + data[start + length :]
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(data)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            record = formats.read(path, partial=partial)
        except ValueError:
            return
    assert np.isfinite(record.matrix).all()
    assert len(set(record.keys)) == len(record.matrix)
