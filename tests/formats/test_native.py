"""The .w2v format."""

import json
import mmap
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from w2v import formats
from w2v.formats import PackedKeys, Record
from w2v.formats.keys import pack

VERSION_1 = Path(__file__).with_name("version1.w2v")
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


def assert_same(actual, expected):
    assert list(actual.keys) == list(expected.keys)
    np.testing.assert_equal(actual.counts, expected.counts)
    assert actual.metadata == expected.metadata
    assert actual.arrays.keys() == expected.arrays.keys()
    for name, array in expected.arrays.items():
        assert actual.arrays[name].dtype == array.dtype
        assert actual.arrays[name].tolist() == array.tolist()
    assert actual.matrix.dtype == np.float32
    assert actual.matrix.tolist() == expected.matrix.tolist()


def test_the_version_1_file_opens_whole():
    assert_same(formats.read(VERSION_1), SAMPLE)


def test_a_saved_record_comes_back_mapped_and_read_only(tmp_path):
    formats.write(SAMPLE, tmp_path / "a.w2v")
    record = formats.read(tmp_path / "a.w2v")
    assert_same(record, SAMPLE)
    assert record.matrix.ctypes.data % 64 == 0
    for array in [record.matrix, record.counts, *record.arrays.values()]:
        assert isinstance(array.base, mmap.mmap)
        assert not array.flags.writeable


@pytest.mark.parametrize("limit", [0, 3, 8, 99])
def test_limit_cuts_every_array_that_has_a_row_per_key(limit):
    arrays = {**SAMPLE.arrays, "output": SAMPLE.arrays["output"][:limit]}
    cut = [part[:limit] for part in (SAMPLE.keys, SAMPLE.matrix, SAMPLE.counts)]
    assert_same(formats.read(VERSION_1, limit=limit), Record(*cut, arrays, SAMPLE.metadata))


def test_saving_copies_no_array(tmp_path, make_record):
    record = make_record(100, 10_000)
    tracemalloc.start()
    formats.write(record, tmp_path / "a.w2v")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < record.matrix.nbytes / 4


def test_the_safetensors_library_agrees_on_the_container(tmp_path):
    ours, theirs = str(tmp_path / "ours.w2v"), str(tmp_path / "theirs.w2v")
    formats.write(SAMPLE, ours)
    with safetensors.safe_open(ours, "numpy") as file:
        about = file.metadata()
    safetensors.numpy.save_file(safetensors.numpy.load_file(ours), theirs, about)
    assert_same(formats.read(theirs), SAMPLE)


def test_only_plain_data_is_stored(tmp_path, make_record):
    for fields in [
        {"arrays": {"a": np.array([print])}},
        {"metadata": {"a": print}},
        {"keys": [0.5]},
    ]:
        with pytest.raises(TypeError):
            formats.write(make_record(**fields), tmp_path / "a.w2v")
    assert not any(tmp_path.iterdir())


def test_every_truncation_is_called_one(read_bytes):
    data = VERSION_1.read_bytes()
    for size in range(9, len(data), 13):
        with pytest.raises(ValueError, match=f"cut short: it has {size:,} of"):
            read_bytes(data[:size])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"version":"1"', b'"version":"2"', "version 2 .* upgrade"),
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


def test_any_wrong_value_in_the_table_of_contents_is_a_value_error(read_bytes):
    data = VERSION_1.read_bytes()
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
