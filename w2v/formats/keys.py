"""The keys of a .w2v file, searched and decoded where they lie."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import overload

import numpy as np

# Neither byte occurs in UTF-8, so no key needs escaping.
_BOUNDARY = b"\xff"
_INTEGER = b"\xfe"
_MOST_MATCHES = 5000  # that ``containing`` yields for one part


def _encode(key: object) -> bytes:
    if isinstance(key, str):
        return key.encode("utf-8", "surrogatepass")
    if isinstance(key, int | np.integer):
        return _INTEGER + b"%d" % operator.index(key)
    raise TypeError(f"a key must be a string or an integer, not {key!r}")


def _decode(data: bytes) -> str | int:
    return int(data[1:]) if data[:1] == _INTEGER else data.decode("utf-8", "surrogatepass")


def pack(keys: Iterable[str | int]) -> bytes:
    """Join the keys, with a boundary byte on either side of each."""
    if isinstance(keys, PackedKeys):
        return keys.data
    keys = ["", *keys, ""]
    with suppress(TypeError):  # strings without a NUL, the usual case, are encoded all at once
        text = "\0".join(keys)  # type: ignore[arg-type]
        if text.count("\0") == len(keys) - 1:
            return text.encode("utf-8", "surrogatepass").replace(b"\0", _BOUNDARY)
    return _BOUNDARY.join(map(_encode, keys))


def containing(keys: Iterable[str | int], parts: Iterable[str]) -> Iterator[str]:
    """Yield the first string keys that hold each part, whatever the case of their ASCII letters."""
    data = pack(keys)
    lowered = data.lower()
    for part in filter(None, map(_encode, parts)):
        end = 0
        for _ in range(_MOST_MATCHES):
            if (at := lowered.find(part, end)) < 0:
                break
            start, end = data.rfind(_BOUNDARY, 0, at) + 1, data.find(_BOUNDARY, at)
            if isinstance(key := _decode(data[start:end]), str):
                yield key


class PackedKeys(Sequence[str | int]):
    """The sequence of keys that ``pack`` turned into ``data``."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._bounds = np.flatnonzero(np.frombuffer(data, np.uint8) == _BOUNDARY[0])

    def __len__(self) -> int:
        return max(len(self._bounds) - 1, 0)

    @overload
    def __getitem__(self, row: int) -> str | int: ...
    @overload
    def __getitem__(self, row: slice) -> list[str | int]: ...
    def __getitem__(self, row: int | slice) -> str | int | list[str | int]:
        if isinstance(row, slice):
            return [self[each] for each in range(len(self))[row]]
        row = range(len(self))[row]
        return _decode(self.data[self._bounds[row] + 1 : self._bounds[row + 1]])

    def __iter__(self) -> Iterator[str | int]:
        if _INTEGER in self.data or b"\0" in self.data:
            return map(_decode, self.data.split(_BOUNDARY)[1:-1])
        text = self.data.replace(_BOUNDARY, b"\0").decode("utf-8", "surrogatepass")
        return iter(text.split("\0")[1:-1])

    def index(self, key: object, start: int = 0, stop: int | None = None) -> int:
        offset = self.data.find(_BOUNDARY + _encode(key) + _BOUNDARY)
        row = int(self._bounds.searchsorted(offset))
        if offset < 0 or row not in range(len(self))[start:stop]:
            raise ValueError(f"{key!r} is not among the keys")
        return row

    def first(self, count: int) -> "PackedKeys":
        return self if count >= len(self) else PackedKeys(self.data[: self._bounds[count] + 1])
