"""``save`` and ``load``: an object's attributes as the metadata and arrays of a .w2v file."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from w2v._warnings import warn
from w2v.formats import Record, StrPath, native, read, write

_CODE = ("callbacks", "hashfxn", "trim_rule")  # a model works without these
_PLAIN = (str, int, float, bool, type(None))


def require(is_supported: object, what: str, instead: str) -> None:
    if not is_supported:
        raise NotImplementedError(f"w2v.gensim does not have {what}; {instead}")


class Saveable:
    """What ``save`` writes, ``w2v.load`` opens too, as the word vectors."""

    _classes: ClassVar[dict[str, type["Saveable"]]] = {}  # so that a file can import nothing
    _derived: ClassVar[tuple[str, ...]] = ()  # attributes that ``_restore`` makes again

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls._classes[_name(cls)] = cls

    def _record(self) -> Record:
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._derived}

    def _restore(self, record: Record) -> None:
        """Fill in what the stored attributes leave out."""

    def save(
        self,
        fname_or_handle: Any,
        separately: object = None,
        sep_limit: object = None,
        ignore: Any = None,
        pickle_protocol: object = None,
    ) -> None:
        """Write one .w2v file, whatever its name. ``ignore`` lists attributes to leave out."""
        record = self._record()
        packer = _Packer(record, ignore or ())
        metadata = record.metadata | {"gensim": packer.pack(self)}
        record = replace(record, metadata=metadata, extras=packer.extras)
        if hasattr(fname_or_handle, "write"):
            fname_or_handle.writelines(native.encode(record))
        else:
            write(record, fname_or_handle, format="w2v")

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Any:
        """Open what ``save`` wrote. ``KeyedVectors`` also opens any file that ``w2v.load`` does."""
        require(mmap in (None, "r"), f"mmap={mmap!r}", "pass 'r' or None")
        record = read(fname, mmap=bool(mmap))
        if "gensim" not in record.metadata:
            return cls._from_record(record)
        stored = _unpack(record.metadata["gensim"], record)
        if hasattr(cls, "train") and not hasattr(stored, "train"):
            raise AttributeError(f"{fname} holds only vectors; open it with KeyedVectors.load")
        if issubclass(cls, type(stored)) and _ours(cls) is _ours(type(stored)):
            stored.__class__ = cls  # the user's own class, which may have had another name
        return stored

    @classmethod
    def _from_record(cls, record: Record) -> Any:
        raise AttributeError(
            f"the file was not saved by {cls.__name__}; open it with KeyedVectors.load"
        )


def _name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _ours(kind: type) -> type:
    return next(base for base in kind.__mro__ if base.__module__.startswith("w2v.gensim."))


class _Packer:
    """Turns values into JSON, in which every object is a pair: what it is, and its content."""

    def __init__(self, record: Record, ignore: Any) -> None:
        self.extras, self._record, self._ignore = dict(record.extras), record, {*ignore, *_CODE}

    def pack(self, value: Any) -> Any:
        if value is self._record.keys:
            return {"keys": None}
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, _PLAIN):
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return {"array": self._place(value)}
        if isinstance(value, np.ndarray):
            return {"objects": self.pack(value.tolist())}
        if type(value) in (list, tuple, set):
            return {type(value).__name__: list(map(self.pack, value))}
        if isinstance(value, dict):
            return {"dict": [self.pack(list(value)), self.pack(list(value.values()))]}
        if isinstance(value, Saveable):
            return {"object": [list(map(_name, type(value).__mro__)), self._attributes(value)]}
        raise TypeError(type(value).__name__)

    def _attributes(self, owner: Saveable) -> dict[str, Any]:
        packed = {}
        for name, value in owner.__getstate__().items():
            try:
                if name not in self._ignore and name not in owner._derived:
                    packed[name] = self.pack(value)
            except TypeError as error:
                warn(f"{name} is not saved: a file holds only plain data, and no {error}")
        return packed

    def _place(self, array: Any) -> str:
        for name, held in (_arrays(self._record) | self.extras).items():
            if held is array:
                return name
        self.extras[name := f"gensim_{len(self.extras)}"] = array
        return name


def _arrays(record: Record) -> dict[str, Any]:
    return {"matrix": record.matrix, "counts": record.counts, **record.arrays, **record.extras}


def _unpack(packed: Any, record: Record) -> Any:
    if not isinstance(packed, dict):
        return packed
    [(kind, content)] = packed.items()
    if kind == "keys":
        return list(record.keys)
    if kind == "array":
        return _arrays(record)[content]
    if kind == "objects":
        return np.array(_unpack(content, record), object)
    if kind == "object":
        names, attributes = content
        stored = object.__new__(next(filter(None, map(Saveable._classes.get, names))))
        vars(stored).update((name, _unpack(item, record)) for name, item in attributes.items())
        stored._restore(record)
        return stored
    items = [_unpack(item, record) for item in content]
    if kind == "dict":
        return dict(zip(*items, strict=True))
    return {"list": list, "tuple": tuple, "set": set}[kind](items)
