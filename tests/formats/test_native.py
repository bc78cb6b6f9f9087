"""The .w2v format."""

import ctypes
import gzip
import io
import json
import mmap
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import w2v
from w2v import formats
from w2v.cli import main
from w2v.formats import PackedKeys, Record, native
from w2v.formats.keys import pack

VERSION_1 = Path(__file__).with_name("version1.w2v")
VERSION_2 = VERSION_1.with_name("version2.w2v")
SAMPLE = Record(
    keys=["ox", "el paso", "猫\0\n\ud800", "", "7", 7, -(2**63), 2**64 - 1],
    matrix=np.arange(24, dtype=np.float32).reshape(8, 3) / 8,
    counts=np.arange(8, 0, -1, dtype=np.int64),
    arrays={
        "output": -np.arange(24, dtype=np.float64).reshape(8, 3),
        "flags": np.array([True, False, True]),
        "matrix": np.array(5, np.uint16),
    },
    metadata={"history": [0.5, 0.25], "text": {"split": "words"}, "note": "猫", "seed": 2**64 - 1},
)
# As many rows as there are keys, by chance, and no rows at all.
SAMPLE_2 = replace(SAMPLE, extras={"ngrams": np.ones((8, 2), np.float32), "none": np.ones((0, 2))})


def assert_same(actual, expected):
    assert list(actual.keys) == list(expected.keys)
    np.testing.assert_equal(actual.counts, expected.counts)
    assert actual.metadata == expected.metadata
    for ours, theirs in [(actual.arrays, expected.arrays), (actual.extras, expected.extras)]:
        assert ours.keys() == theirs.keys()
        for name, array in theirs.items():
            assert (ours[name].dtype, ours[name].shape) == (array.dtype, array.shape)
            assert ours[name].tolist() == array.tolist()
    assert actual.matrix.dtype == np.float32
    assert actual.matrix.tolist() == expected.matrix.tolist()


@pytest.mark.parametrize("mapped", [False, True])
def test_a_file_of_each_version_opens_whole(read_bytes, mapped):
    for path, sample in [(VERSION_1, SAMPLE), (VERSION_2, SAMPLE_2)]:
        assert_same(formats.read(path, mmap=mapped), sample)
        assert_same(read_bytes(gzip.compress(path.read_bytes()), mmap=mapped), sample)


def test_saving_gives_the_bytes_of_the_newest_version(tmp_path):
    formats.write(SAMPLE_2, tmp_path / "a.w2v")
    assert (tmp_path / "a.w2v").read_bytes() == VERSION_2.read_bytes()


@pytest.mark.parametrize("mapped", [False, True])
def test_arrays_are_mapped_only_on_request(mapped):
    record = formats.read(VERSION_2, mmap=mapped)
    assert record.matrix.ctypes.data % 64 == 0
    for array in [record.matrix, record.counts, *record.arrays.values(), *record.extras.values()]:
        assert isinstance(array.base, mmap.mmap) == mapped


def test_a_loaded_model_and_its_file_are_independent(tmp_path, make_record):
    path, record = tmp_path / "a.w2v", make_record(3000, 8)
    formats.write(record, path)
    vectors, written_to = w2v.load(path), w2v.load(path)
    ctypes.memset(written_to.matrix.ctypes.data, 0, 8)  # as faiss and PyTorch do, flags or not
    assert w2v.load(path) == vectors != written_to
    path.write_bytes(VERSION_2.read_bytes())  # in place, as cp does
    assert vectors.matrix.tolist() == record.matrix.tolist()


def test_queries_stay_right_after_another_library_rescales_the_rows(tmp_path, make_record):
    formats.write(make_record(500, 4), tmp_path / "a.w2v")
    vectors = w2v.load(tmp_path / "a.w2v")
    before = [word for word, _ in vectors.most_similar("w0")]
    unit = vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)
    ctypes.memmove(vectors.matrix.ctypes.data, unit.ctypes.data, unit.nbytes)
    assert [word for word, _ in vectors.most_similar("w0")] == before


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("limit", [0, 3, 8, 99])
def test_limit_cuts_every_array_that_has_a_row_per_key(limit, mapped):
    arrays = {**SAMPLE.arrays, "output": SAMPLE.arrays["output"][:limit]}
    cut = [part[:limit] for part in (SAMPLE.keys, SAMPLE.matrix, SAMPLE.counts)]
    for path, extras in [(VERSION_1, {}), (VERSION_2, SAMPLE_2.extras)]:
        expected = Record(*cut, arrays, SAMPLE.metadata, extras)
        assert_same(formats.read(path, limit=limit, mmap=mapped), expected)


def test_a_flipped_bit_anywhere_is_an_error():
    data = VERSION_2.read_bytes()
    for bit in range(8 * len(data)):
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        with pytest.raises(ValueError, match="damaged"):
            native.read(io.BufferedReader(io.BytesIO(flipped)), len(data), None)


@pytest.mark.parametrize("rows", [700, 2500])  # checksums come from another library past 8 MB
def test_each_block_that_is_read_is_checked(tmp_path, make_record, capsys, rows):
    path, record = tmp_path / "a.w2v", make_record(rows, 1000)
    formats.write(record, path)
    formats.write(record, tmp_path / "a.w2v.zst")
    for whole in (path, tmp_path / "a.w2v.zst"):
        for limit in (None, 262, 263):  # a block has 262 rows
            assert np.array_equal(formats.read(whole, limit=limit).matrix, record.matrix[:limit])
    with path.open("r+b") as file:
        file.seek(600 * 4000)
        file.write(bytes(8192))
    for limit in (None, 600):
        with pytest.raises(ValueError, match=r"a\.w2v: the file is damaged: 'matrix'"):
            w2v.load(path, limit=limit)
    assert np.array_equal(w2v.load(path, limit=500).matrix, record.matrix[:500])
    assert main(["info", str(path)]) == 1
    assert "damaged" in capsys.readouterr().err
    assert main(["info", str(path), "--mmap"]) == 0


@pytest.mark.parametrize(("old", "new"), [(b"el paso", b"el pasa"), (b"0.25]", b"0.35]")])
def test_mapping_still_checks_the_keys_and_the_metadata(read_bytes, old, new):
    with pytest.raises(ValueError, match="does not match its checksum"):
        read_bytes(VERSION_2.read_bytes().replace(old, new), mmap=True)


def test_phrases_do_not_swell_the_table_of_contents(tmp_path, make_record):
    phrases = [[[f"первый{n}", f"второй{n}"] for n in range(5000)]]
    formats.write(make_record(metadata={"text": {"phrases": phrases}}), tmp_path / "a.w2v")
    assert int.from_bytes((tmp_path / "a.w2v").read_bytes()[:8], "little") < 1000
    assert formats.read(tmp_path / "a.w2v").metadata["text"]["phrases"] == phrases


def test_a_small_compressed_file_cannot_fill_memory(read_bytes):
    endless = gzip.compress(b" " * (1 << 20)) * 3000
    huge = json.dumps(
        {
            "__metadata__": {"format": "w2v", "version": "1"},
            "matrix": {"dtype": "F32", "shape": [2**40, 4], "data_offsets": [0, 2**44]},
        }
    ).ljust(256)
    tracemalloc.start()
    for start, error, cause in [
        ((3 << 30).to_bytes(8, "little") + b"{", ValueError, "over the limit of 128 MB"),
        (VERSION_2.read_bytes(), ValueError, "more bytes follow"),
        ((256).to_bytes(8, "little") + huge.encode(), MemoryError, "arrays would take"),
    ]:
        with pytest.raises(error, match=f"bomb.w2v.gz: .*{cause}"):
            read_bytes(gzip.compress(start) + endless, "bomb.w2v.gz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 27


def test_saving_copies_no_array(tmp_path, make_record):
    record = make_record(100, 10_000)
    tracemalloc.start()
    formats.write(record, tmp_path / "a.w2v")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < record.matrix.nbytes / 4


def test_the_safetensors_library_agrees_on_the_container(tmp_path):
    ours, theirs = str(tmp_path / "ours.w2v"), str(tmp_path / "theirs.w2v")
    formats.write(SAMPLE_2, ours)
    with safetensors.safe_open(ours, "numpy") as file:
        about = file.metadata()
    safetensors.numpy.save_file(safetensors.numpy.load_file(ours), theirs, about)
    assert_same(formats.read(theirs), SAMPLE_2)


def test_only_plain_data_is_stored(tmp_path, make_record):
    for fields in [
        {"arrays": {"a": np.array([print])}},
        {"metadata": {"a": print}},
        {"keys": [0.5]},
    ]:
        with pytest.raises(TypeError):
            formats.write(make_record(**fields), tmp_path / "a.w2v")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("path", [VERSION_1, VERSION_2])
def test_every_truncation_is_called_one(read_bytes, path):
    data = path.read_bytes()
    for size in range(9, len(data), 13):
        with pytest.raises(ValueError, match=f"cut short: it has {size:,} of"):
            read_bytes(data[:size])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"version":"1"', b'"version":"3"', "version 3 .* upgrade"),
        (b'"format":"w2v"', b'"format":"pt" ', "safetensors file from another program"),
        (b'"matrix":{', b'"matrix":[', "not valid JSON"),
        (b"el paso", b"el pasa", "checksum"),
        (b'"F32"', b'"I32"', "must be float32"),
        (b'"F32","shape":[8,3]', b'"F32","shape":[8,2]', "'matrix' does not fit"),
        (b'"F32","shape":[8,3]', b'"F32","shape":[6,4]', "8 keys do not fit"),
        (b'"keys"', b'"koys"', "damaged.*keys"),
    ],
)
def test_damage_is_named(read_bytes, old, new, cause):
    with pytest.raises(ValueError, match=cause):
        read_bytes(VERSION_1.read_bytes().replace(old, new))


@pytest.mark.parametrize("path", [VERSION_1, VERSION_2])
def test_any_wrong_value_in_the_table_of_contents_is_a_value_error(read_bytes, path):
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    table = json.loads(data[8:start])
    for name in ["__metadata__", "matrix", "keys"]:
        for value in [None, "x", -1, [], [2**70, 2**70], [-1], [0.5, 1], [[]], {"a": 1}]:
            for entry in [value, *({**table[name], field: value} for field in table[name])]:
                text = json.dumps({**table, name: entry}).encode()
                text += b" " * (-len(text) % 8)
                with pytest.raises(ValueError, match=r"damaged|cut short|version|another program"):
                    read_bytes(len(text).to_bytes(8, "little") + text + data[start:])


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.text(st.characters(), max_size=3) | st.integers(), unique=True, max_size=8),
    st.text("a1\xff", max_size=2) | st.integers(-2, 2) | st.none(),
)
def test_packed_keys_behave_as_a_list(keys, other):
    packed = PackedKeys(pack(keys))
    assert list(packed) == [packed[row - len(keys)] for row in range(len(packed))] == keys
    assert packed[1::2] == keys[1::2]
    assert [packed.index(key) for key in keys] == list(range(len(keys)))
    assert (other in packed) == (other in keys)
    with pytest.raises(IndexError):
        packed[len(keys)]
    with pytest.raises(ValueError, match="not among"):
        packed.index("absent")


def test_numpy_integers_are_the_same_keys_as_pythons():
    assert PackedKeys(pack([np.int8(3), np.uint64(2**64 - 1)]))[:] == [3, 2**64 - 1]
    assert PackedKeys(pack(["3", 3])).index(np.int64(3)) == 1


@pytest.mark.parametrize("keys", [[""], ["", "a"], ["\0", "a\0b"], ["\ud800", "\udc00", "ÿþ"]])
def test_keys_that_are_all_strings_come_back(tmp_path, keys):
    w2v.WordVectors(keys, np.ones((len(keys), 2))).save(tmp_path / "a.w2v")
    stored = w2v.load(tmp_path / "a.w2v").record.keys
    assert list(stored) == stored[:] == keys
