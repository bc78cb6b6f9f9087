"""Whatever is written reads back, here and in gensim; what would not is refused."""

import gzip
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from w2v import formats
from w2v.formats import Record

OX_ELK = Record(["ox", "élk"], np.float32([[1, -0.1], [3e-7, 4]]))


def test_the_bytes_of_each_format(tmp_path):
    def written(name, **options):
        formats.write(OX_ELK, tmp_path / name, **options)
        return (tmp_path / name).read_bytes()

    rows = "ox 1.0 -0.1\nélk 3e-07 4.0\n".encode()
    assert written("a.vec") == written("A.TXT") == b"2 2\n" + rows
    assert written("a.txt", format="glove") == rows
    assert written("a.bin") == b"2 2\nox %b\n\xc3\xa9lk %b\n" % tuple(map(bytes, OX_ELK.matrix))
    assert gzip.decompress(written("a.vec.gz")) == b"2 2\n" + rows


@pytest.mark.parametrize("extension", [".w2v", ".vec", ".bin"])
@pytest.mark.parametrize("compression", ["", ".gz", ".bz2", ".xz", ".zst"])
@pytest.mark.parametrize("rows", [0, 30])
def test_round_trips_are_exact_and_repeatable(tmp_path, make_record, extension, compression, rows):
    record = make_record(rows)
    first, second = (tmp_path / (name + extension + compression) for name in "ab")
    formats.write(record, first)
    formats.write(formats.read(first), second)
    assert first.read_bytes() == second.read_bytes()
    assert list(formats.read(second).keys) == record.keys
    np.testing.assert_array_equal(formats.read(second).matrix, record.matrix, strict=True)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    data=st.data(),
    name=st.sampled_from([("a.vec", None), ("a.bin", None), ("a.txt", "glove")]),
    keys=st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters=" \t\r\n"), min_size=1, max_size=4)
        | st.integers(0, 9),
        max_size=4,
        unique_by=str,
    ),
)
def test_a_file_that_is_written_reads_back(tmp_path_factory, data, name, keys):
    finite = st.floats(width=32, allow_nan=False, allow_infinity=False)
    matrix = data.draw(
        arrays(np.float32, (len(keys), data.draw(st.integers(1, 4))), elements=finite)
    )
    path, format = tmp_path_factory.getbasetemp() / name[0], name[1]
    try:
        formats.write(Record(keys, matrix), path, format=format)
    except ValueError:
        assert format == "glove"
        assert not keys or not keys[0].isprintable()
        return
    record = formats.read(path)
    assert record.keys == list(map(str, keys))
    assert record.matrix.tobytes() == matrix.tobytes()


@pytest.mark.parametrize("name", ["a.vec", "a.bin", "a.w2v"])
def test_a_strided_matrix_of_many_blocks_keeps_its_order(tmp_path, make_record, name):
    whole = make_record(3000, 200)
    record = Record(whole.keys, whole.matrix[::-1, ::2])
    formats.write(record, tmp_path / name)
    np.testing.assert_array_equal(formats.read(tmp_path / name).matrix, record.matrix)


@pytest.mark.parametrize("name", ["a.vec", "a.bin"])
@pytest.mark.parametrize("key", ["el paso", "", "a\tb", "a\rb", "a\n", "\ud800", "7"])
def test_a_key_that_cannot_be_stored_is_named_first(tmp_path, make_record, name, key):
    path = tmp_path / name
    path.write_bytes(b"old")
    for attempt in (
        lambda: formats.write(make_record(keys=[7, key]), path),
        lambda: formats.check_writable(path, [7, key]),
    ):
        with pytest.raises(ValueError, match=r"\.w2v") as error:
            attempt()
        assert repr(key) in str(error.value)
    assert path.read_bytes() == b"old"
    formats.check_writable(tmp_path / "a.w2v", [7, key])


@pytest.mark.parametrize("keys", [[], ["\ufeffox"], ["BZh9"]])
def test_a_headerless_file_may_not_start_like_something_else(tmp_path, make_record, keys):
    with pytest.raises(ValueError, match="without a header"):
        formats.write(make_record(keys=keys), tmp_path / "a.txt", format="glove")


def test_blanks_are_replaced_on_request_unless_keys_collide(tmp_path, make_record):
    path = tmp_path / "a.bin"
    formats.write(make_record(keys=["el paso", "", "a\r\n"]), path, replace_blanks=True)
    assert formats.read(path).keys == ["el_paso", "_", "a__"]
    with pytest.raises(ValueError, match="both be written as 'a_b'"):
        formats.write(make_record(keys=["a b", "a_b"]), path, replace_blanks=True)


@pytest.mark.parametrize("name", ["a.vec", "a.bin.gz"])
def test_nan_is_refused_and_leaves_no_file(tmp_path, name):
    with pytest.raises(ValueError, match="'elk' holds nan"):
        formats.write(Record(["ox", "elk"], np.float32([[1], [np.nan]])), tmp_path / name)
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("name", ["a", "a.model", "a.gz"])
def test_an_unknown_extension_lists_the_known_ones(tmp_path, name):
    for attempt in (formats.check_writable, lambda path: formats.write(OX_ELK, path)):
        with pytest.raises(ValueError, match=r"\.w2v, \.vec, \.txt, \.bin"):
            attempt(tmp_path / name)
    assert os.listdir(tmp_path) == []


def test_projector_files_match_line_for_line(tmp_path):
    vectors, labels = tmp_path / "vectors.tsv", tmp_path / "labels.tsv"
    formats.write_projector(Record(["el paso", 7], OX_ELK.matrix), vectors, labels)
    for key in ["a\tb", "a\nb", "\xa0"]:
        with pytest.raises(ValueError, match="blank"):
            formats.write_projector(Record(["ox", key], OX_ELK.matrix), vectors, labels)
    with pytest.raises(ValueError, match="a file each"):
        formats.write_projector(OX_ELK, vectors, vectors)
    with pytest.raises(FileNotFoundError, match="missing"):
        formats.write_projector(OX_ELK, tmp_path / "missing" / "vectors.tsv", labels)
    assert vectors.read_bytes() == b"1.0\t-0.1\n3e-07\t4.0\n"
    assert labels.read_bytes() == b"el paso\n7\n"


@pytest.mark.parametrize(
    ("format", "binary", "header"),
    [("text", False, True), ("binary", True, True), ("glove", False, False)],
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # gensim's open file
def test_files_pass_to_and_from_gensim(tmp_path, make_record, format, binary, header):
    models = pytest.importorskip("gensim.models")
    record, path = make_record(dim=50, keys=["ox", "猫", "a\xa0b", "2024"]), tmp_path / "vectors"
    formats.write(record, path, format=format)
    theirs = models.KeyedVectors.load_word2vec_format(path, binary=binary, no_header=not header)
    theirs.save_word2vec_format(path, binary=binary, write_header=header)
    ours = formats.read(path)
    assert theirs.index_to_key == ours.keys == record.keys
    assert theirs.vectors.tobytes() == ours.matrix.tobytes() == record.matrix.tobytes()
