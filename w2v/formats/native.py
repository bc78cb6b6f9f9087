"""The .w2v format: a safetensors file, laid out as docs/formats.md describes.

The container (a length, a JSON table of arrays, their bytes) is handled here, and the tests check
it against the safetensors library. That library can neither map a NumPy array nor read a
compressed stream. It saves only contiguous arrays, which training's padded tables are not, and
only in one call, which could be neither compressed on the way nor stopped by Ctrl-C.
"""

import json
import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from io import BufferedReader
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v._machine import require_memory
from w2v.data.kinds import is_container
from w2v.formats.binary import Damaged, Input, map_file
from w2v.formats.keys import PackedKeys, pack
from w2v.formats.record import Record

VERSION = 2
MAX_TABLE_BYTES = 1 << 27  # in a stream. Only version 1, which kept phrases there, comes near.
_BLOCK_BYTES = 1 << 20  # that one checksum covers; part of the format
_LENGTH_BYTES = 8  # the file opens with the length of its table
_ALIGNMENT = 64  # the matrix starts on a cache line
_ALWAYS_READ = ("keys", "metadata", "checksums")  # even from a file that is mapped
_DTYPES: dict[str, np.dtype[Any]] = {
    "BOOL": np.dtype("?"),
    **{f"F{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
    **{f"I{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"U{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}

Arrays = dict[str, NDArray[Any]]


class _Entry(NamedTuple):
    """An array as the table of contents describes it."""

    dtype: str
    shape: list[int]

    @property
    def rows(self) -> int:
        return self.shape[0] if self.shape else 1

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * _DTYPES[self.dtype].itemsize

    @property
    def n_bytes(self) -> int:
        return self.rows * self.row_bytes

    @property
    def blocks(self) -> range:
        """The first row of each run of rows that has a checksum."""
        if not self.n_bytes:
            return range(0)
        return range(0, self.rows, max(1, _BLOCK_BYTES // self.row_bytes))


Table = dict[str, _Entry]  # in the order of the file


def is_ours(start: bytes) -> bool:
    """Tell a .w2v file, even a damaged one, from another program's safetensors."""
    return is_container(start) and b'"format":"w2v"' in start


def encode(record: Record) -> Iterator[bytes | memoryview]:
    """Yield the file piece by piece, as views of the record's own arrays where possible."""
    metadata = json.dumps(record.metadata, ensure_ascii=False, separators=(",", ":"))
    arrays: Arrays = {
        "matrix": np.asarray(record.matrix, np.float32),
        "keys": np.frombuffer(pack(record.keys), np.uint8),
        "metadata": np.frombuffer(metadata.encode("utf-8", "surrogatepass"), np.uint8),
        **{f"arrays/{name}": np.asarray(array) for name, array in record.arrays.items()},
        **{f"extras/{name}": np.asarray(array) for name, array in record.extras.items()},
    }
    if record.counts is not None:
        arrays["counts"] = np.asarray(record.counts, np.int64)
    table: Table = {}
    # The container allows no gaps, so falling item size is what keeps every array aligned.
    for name in sorted(arrays, key=lambda name: (-arrays[name].itemsize, name != "matrix", name)):
        dtype = _DTYPE_NAMES.get(arrays[name].dtype.newbyteorder("<"))
        if dtype is None:
            raise TypeError(
                f"cannot store {name}: it holds {arrays[name].dtype}, not plain numbers"
            )
        table[name] = _Entry(dtype, list(arrays[name].shape))
    # The checksums come last, so that the arrays are gone through only once.
    n_blocks = sum(len(entry.blocks) for entry in table.values())
    yield _header(table | {"checksums": _Entry("U8", [n_blocks, 4])})
    crc32, checksums = _crc32_for(table), dict[str, list[int]]()
    for name, entry in table.items():
        array, checksums[name] = np.atleast_1d(arrays[name]), []
        for row in entry.blocks:
            block = np.ascontiguousarray(array[row : row + entry.blocks.step], _DTYPES[entry.dtype])
            data = block.reshape(-1).view(np.uint8).data
            checksums[name].append(crc32(data))
            yield data
    yield np.array([crc for name in sorted(table) for crc in checksums[name]], "<u4").tobytes()


def _header(table: Table) -> bytes:
    about = {"format": "w2v", "version": str(VERSION), "table_crc32": _table_checksum(table)}
    header: dict[str, Any] = {"__metadata__": about}
    offset = 0
    for name, entry in table.items():
        header[name] = {**entry._asdict(), "data_offsets": [offset, offset + entry.n_bytes]}
        offset += entry.n_bytes
    text = json.dumps(header, separators=(",", ":")).encode()
    ahead_of_matrix: int = header["matrix"]["data_offsets"][0]
    text += b" " * (-(_LENGTH_BYTES + len(text) + ahead_of_matrix) % _ALIGNMENT)
    return len(text).to_bytes(_LENGTH_BYTES, "little") + text


def _table_checksum(table: Table) -> str:
    """Leave out the offsets, so that a safetensors library may save the arrays in its own order."""
    return str(zlib.crc32(json.dumps(table, sort_keys=True, separators=(",", ":")).encode()))


def _crc32_for(table: Table) -> Callable[[Any], int]:
    if sum(entry.n_bytes for entry in table.values()) < 8 * _BLOCK_BYTES:
        return zlib.crc32
    from zlib_ng import zlib_ng  # ten times as fast, but its import would slow a small load

    return zlib_ng.crc32


def read(file: BufferedReader, size: int | None, limit: int | None, mapped: bool = False) -> Record:
    """Read a record, and check all that is read. Only a file with a ``size`` can be ``mapped``."""
    source = Input(file, size)
    try:
        about, table = _read_table(source)
        arrays, checksums = _read_arrays(source, table, limit, mapped)
        if about["version"] == "1":
            metadata = about["metadata"]
            if str(zlib.crc32(arrays["keys"].data)) != about["keys_crc32"]:
                raise Damaged("its keys do not match their checksum")
        else:
            _verify(table, checksums, arrays["checksums"].reshape(-1).view("<u4").tolist())
            metadata = arrays["metadata"].tobytes()
        return _record(arrays, table["matrix"].rows, metadata)
    except (KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise Damaged(f"bad table of contents ({error!r})") from error


def _read_table(source: Input) -> tuple[dict[str, Any], Table]:
    length = int.from_bytes(source.fill(bytearray(_LENGTH_BYTES)), "little")
    source.expect(length)
    if source.size is None and length > MAX_TABLE_BYTES:
        raise ValueError(
            f"its table of contents is over the limit of {MAX_TABLE_BYTES >> 20} MB for a "
            "compressed file or a pipe; unless it is damaged, it opens once it is unpacked"
        )
    require_memory(3 * length, "its table of contents", "the file is probably damaged")
    text = source.fill(bytearray(length))
    try:
        header = json.loads(text)
        about = dict(header.pop("__metadata__", {}))
    except ValueError as error:
        raise Damaged("its table of contents is not valid JSON") from error
    if about.get("format") != "w2v":
        if header.keys() >= {"matrix", *_ALWAYS_READ}:
            raise Damaged("its table of contents does not name the format")
        raise ValueError(
            "this is a safetensors file from another program, not a .w2v file; "
            "read its matrix with safetensors and call w2v.WordVectors(words, matrix)"
        )
    if about["version"] not in ("1", "2"):
        raise ValueError(
            f"the file is in version {about['version']} of the .w2v format, or damaged, "
            f"and this release reads up to version {VERSION}; upgrade w2v"
        )
    table, offset = Table(), 0
    for name, found in sorted(header.items(), key=lambda item: tuple(item[1]["data_offsets"])):
        table[name] = entry = _Entry(found["dtype"], found["shape"])
        if (
            not all(type(length) is int and 0 <= length < 2**48 for length in entry.shape)
            or found["data_offsets"] != [offset, offset + entry.n_bytes]
            or (source.position + offset) % _DTYPES[entry.dtype].itemsize
        ):
            raise Damaged(f"{name!r} does not fit the place given for it")
        offset += entry.n_bytes
    if about["version"] != "1" and about["table_crc32"] != _table_checksum(table):
        raise Damaged("its table of contents does not match its checksum")
    source.expect(offset)
    return about, table


def _read_arrays(
    source: Input, table: Table, limit: int | None, mapped: bool
) -> tuple[Arrays, dict[str, list[int]]]:
    """Return the arrays as ``limit`` cuts them, and the checksums of the blocks that were read."""
    n_keys = table["matrix"].rows
    kept = {name: entry.rows for name, entry in table.items()}
    for name, entry in table.items():
        by_key = name in ("matrix", "counts") or name.startswith("arrays/")
        if limit is not None and by_key and entry.shape[:1] == [n_keys]:
            kept[name] = min(limit, n_keys)
    to_read = [name for name in table if not mapped or name in _ALWAYS_READ]
    require_memory(
        sum(kept[name] * table[name].row_bytes for name in to_read),
        "its arrays",
        "use limit= (--limit), or mmap=True (--mmap) on a file that is not compressed",
    )
    pages = map_file(source.file) if mapped else None
    arrays, checksums = Arrays(), dict[str, list[int]]()
    crc32 = _crc32_for({name: table[name] for name in to_read})
    for name, entry in table.items():
        start, data = source.position, pages
        if name in to_read:
            data, checksums[name] = _read_rows(source, entry, kept[name], crc32)
        shape = [kept[name], *entry.shape[1:]] if entry.shape else []
        arrays[name] = np.ndarray(shape, _DTYPES[entry.dtype], data, start if data is pages else 0)
        source.skip(start + entry.n_bytes - source.position)
    source.expect_end()
    return arrays, checksums


def _read_rows(
    source: Input, entry: _Entry, n_rows: int, crc32: Callable[[Any], int]
) -> tuple[Any, list[int]]:
    """Read the blocks that hold the first rows, and sum each while it is still in the cache."""
    step = entry.blocks.step * entry.row_bytes
    n_blocks = len(range(0, n_rows, entry.blocks.step)) if entry.n_bytes else 0
    n_bytes = min(n_blocks * step, entry.n_bytes)
    memory = np.empty(n_bytes + _ALIGNMENT, np.uint8)
    data = memory[-memory.ctypes.data % _ALIGNMENT :][:n_bytes]
    return data, [crc32(source.fill(data[i * step :][:step].data)) for i in range(n_blocks)]


def _verify(table: Table, found: dict[str, list[int]], stored: Iterable[int]) -> None:
    rest = list(stored)
    for name in sorted(table.keys() - {"checksums"}):
        ours = found.get(name, [])
        if ours != rest[: len(ours)]:
            raise Damaged(f"{name!r} does not match its checksum")
        del rest[: len(table[name].blocks)]


def _record(arrays: Arrays, n_keys: int, metadata: str | bytes) -> Record:
    def group(prefix: str) -> Arrays:
        return {n.removeprefix(prefix): a for n, a in arrays.items() if n.startswith(prefix)}

    keys = PackedKeys(arrays["keys"].tobytes())
    matrix, counts = arrays["matrix"], arrays.get("counts")
    if matrix.dtype != np.float32 or (counts is not None and counts.dtype != np.int64):
        raise Damaged("its matrix must be float32 and its counts int64")
    if len(keys) != n_keys:
        raise Damaged(f"{len(keys):,} keys do not fit a matrix of {n_keys:,} rows")
    try:
        about, keys = {**json.loads(metadata)}, keys.first(len(matrix))
        return Record(keys, matrix, counts, group("arrays/"), about, group("extras/"))
    except ValueError as error:
        raise Damaged(str(error)) from None
