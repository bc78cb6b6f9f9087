"""The .w2v format: a safetensors file, laid out as docs/formats.md describes.

The container (a length, a JSON table of arrays, their bytes) is handled here, and the tests check
it against the safetensors library. That library copies each NumPy array that it loads, where we
map it. It saves only contiguous arrays, which training's padded tables are not, and only in one
call to a path or to memory, which could be neither compressed on the way nor stopped by Ctrl-C.
"""

import json
import mmap
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import row_blocks
from w2v.formats.keys import PackedKeys, pack
from w2v.formats.record import Record

VERSION = 1
_EXTRA = "arrays/"
_LENGTH_BYTES = 8  # the file opens with the length of its table
_ALIGNMENT = 64  # the matrix starts on a cache line
_DTYPES: dict[str, np.dtype[Any]] = {
    "BOOL": np.dtype("?"),
    **{f"F{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
    **{f"I{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"U{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


def is_container(start: bytes) -> bool:
    """Tell whether a file opens with a 64-bit length below 4 GB and a JSON object."""
    return start[4:9] == b"\0\0\0\0{"


def encode(record: Record) -> Iterator[bytes | memoryview]:
    """Yield the file piece by piece, as views of the record's own arrays where possible."""
    keys = pack(record.keys)
    arrays: dict[str, NDArray[Any]] = {
        "matrix": np.asarray(record.matrix, np.float32),
        "keys": np.frombuffer(keys, np.uint8),
        **{_EXTRA + name: np.asarray(array) for name, array in record.arrays.items()},
    }
    if record.counts is not None:
        arrays["counts"] = np.asarray(record.counts, np.int64)
    header: dict[str, Any] = {
        "__metadata__": {
            "format": "w2v",
            "version": str(VERSION),
            "keys_crc32": str(zlib.crc32(keys)),
            "metadata": json.dumps(record.metadata),
        }
    }
    # The container allows no gaps, so falling item size is what keeps every array aligned.
    names = sorted(arrays, key=lambda name: (-arrays[name].itemsize, name != "matrix", name))
    offset = ahead_of_matrix = 0
    for name in names:
        array = arrays[name]
        dtype = _DTYPE_NAMES.get(array.dtype.newbyteorder("<"))
        if dtype is None:
            raise TypeError(f"cannot store {name}: it holds {array.dtype}, not plain numbers")
        span = [offset, offset + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": span}
        if name == "matrix":
            ahead_of_matrix = offset
        offset += array.nbytes
    table = json.dumps(header, separators=(",", ":")).encode()
    table += b" " * (-(_LENGTH_BYTES + len(table) + ahead_of_matrix) % _ALIGNMENT)
    yield len(table).to_bytes(_LENGTH_BYTES, "little") + table
    for name in names:
        array = np.atleast_1d(arrays[name])
        for rows in row_blocks(array):
            block = np.ascontiguousarray(array[rows], array.dtype.newbyteorder("<"))
            yield block.reshape(-1).view(np.uint8).data


def decode(data: bytes | mmap.mmap, limit: int | None) -> Record:
    """Return the record in ``data``, with arrays that are views of it."""
    start = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")
    _require_length(data, start)
    try:
        header = json.loads(data[_LENGTH_BYTES:start])
        about = dict(header.pop("__metadata__", {}))
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError("the file is damaged: its table of contents is not valid JSON") from error
    if about.get("format") != "w2v":
        raise ValueError(
            "this is a safetensors file from another program, not a .w2v file; "
            "read its matrix with safetensors and call w2v.WordVectors(words, matrix)"
        )
    if about.get("version") != str(VERSION):
        raise ValueError(
            f"the file is in version {about.get('version')} of the .w2v format, "
            f"and this release reads version {VERSION}; upgrade w2v"
        )
    try:
        return _record(about, _arrays(header, data, start), limit)
    except ValueError as error:
        raise ValueError(f"the file is damaged: {error}") from None
    except (KeyError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"the file is damaged: bad table of contents ({error!r})") from error


def _require_length(data: bytes | mmap.mmap, needed: int) -> None:
    if len(data) < needed:
        raise ValueError(f"it is cut short: it has {len(data):,} of {needed:,} bytes")


def _arrays(header: dict[str, Any], data: bytes | mmap.mmap, start: int) -> dict[str, NDArray[Any]]:
    entries = sorted(header.items(), key=lambda item: tuple(item[1]["data_offsets"]))
    _require_length(data, start + max(max(entry["data_offsets"]) for _, entry in entries))
    arrays, offset = {}, 0
    for name, entry in entries:
        array = np.ndarray(tuple(entry["shape"]), _DTYPES[entry["dtype"]], data, start + offset)
        found = list(array.shape), [offset, offset + array.nbytes]
        if found != (entry["shape"], entry["data_offsets"]) or not array.flags.aligned:
            raise ValueError(f"{name!r} does not fit the place given for it")
        arrays[name], offset = array, offset + array.nbytes
    if start + offset != len(data):
        raise ValueError(f"{len(data) - start - offset:,} bytes follow its end")
    return arrays


def _record(about: dict[str, str], arrays: dict[str, NDArray[Any]], limit: int | None) -> Record:
    packed, matrix, counts = arrays["keys"].tobytes(), arrays["matrix"], arrays.get("counts")
    if str(zlib.crc32(packed)) != about["keys_crc32"]:
        raise ValueError("its keys do not match their checksum")
    if matrix.dtype != np.float32 or (counts is not None and counts.dtype != np.int64):
        raise ValueError("its matrix must be float32 and its counts int64")
    keys = PackedKeys(packed)
    extra = {n.removeprefix(_EXTRA): array for n, array in arrays.items() if n.startswith(_EXTRA)}
    record = Record(keys, matrix, counts, extra, {**json.loads(about["metadata"])})
    if limit is None:
        return record
    return Record(
        keys.first(limit),
        matrix[:limit],
        None if counts is None else counts[:limit],
        {name: a[:limit] if a.shape[:1] == (len(keys),) else a for name, a in extra.items()},
        record.metadata,
    )
