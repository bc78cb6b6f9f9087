"""The part of ``KeyedVectors`` that holds keys and rows, all of which the user may change."""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from w2v import WordVectors
from w2v.formats import Record
from w2v.gensim.saving import Saveable
from w2v.vectors._search import direction
from w2v.vectors.export import gensim_counts

Array = NDArray[Any]
INTEGERS = (int, np.integer)
KEYS = (str, *INTEGERS)


def unit(vectors: Array) -> Array:
    """Scale a vector, or each row, to length 1. Zero stays zero."""
    if vectors.ndim > 1:
        return _divided(vectors, lengths_of(vectors))
    try:
        return direction(vectors)
    except ValueError:  # not a contiguous float32 vector
        return vectors * (1 / (sqrt(vectors.dot(vectors)) or 1.0))


def lengths_of(rows: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)))


def _divided(rows: Array, lengths: Array) -> Array:
    if np.count_nonzero(lengths) < len(lengths):
        lengths = lengths + (lengths == 0)
    return np.asarray(rows / lengths[:, None])


class Table(Saveable):
    """``expandos`` holds an array for each attribute of the keys, such as ``count``.

    A search keeps measures of the matrix, which a write would outdate. So it may use them only
    until the matrix is lent, which is whenever ``vectors`` is read or set.
    """

    _derived: ClassVar[tuple[str, ...]] = ("norms", "_locked", "_view", "_is_lent")

    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: object = None,  # gensim ignores it too
    ) -> None:
        self.vector_size, self.next_index = vector_size, 0
        self.index_to_key: list[Any] = [None] * count
        self.key_to_index: dict[Any, int] = {}
        self.expandos: dict[str, Array] = {}
        self._is_lent = False
        self._set(np.zeros((count, vector_size), dtype))

    def _set(self, matrix: Array) -> None:
        """Take a new matrix, or note that the old one has changed."""
        self._matrix = matrix
        self._locked = np.asarray(matrix.data.toreadonly())  # no view of this can be made writable
        self._view: WordVectors | None = None
        self.norms: Array | None = None

    def _restore(self, record: Record) -> None:
        self.__setstate__({})

    def _index(self) -> None:
        self.key_to_index = dict(zip(self.index_to_key, range(len(self)), strict=True))
        self.key_to_index.pop(None, None)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out ``key_to_index``, unless it has been given more keys or fewer."""
        state = {name: value for name, value in vars(self).items() if name not in Table._derived}
        state["_is_lent"] = self._is_lent  # whoever holds the matrix may be copied along with it
        if len(self.key_to_index) == len(self):
            del state["key_to_index"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._is_lent = bool(state.get("_is_lent"))
        self._set(self._matrix)
        if "key_to_index" not in vars(self):
            self._index()

    def __copy__(self) -> Any:
        self._is_lent, self._view, twin = True, None, object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    @property
    def vectors(self) -> Array:
        if not self._is_lent:
            self._is_lent, self._view = True, None
        return self._matrix

    @vectors.setter
    def vectors(self, matrix: Array) -> None:
        self._is_lent = True
        self._set(np.asanyarray(matrix))

    def _by_row(self) -> WordVectors:
        """Give the matrix as WordVectors whose keys are the row numbers."""
        view, matrix = self._view, self._matrix
        if view is None:
            record = Record(range(len(matrix)), matrix)
            view = WordVectors.from_record(record, shared=self._is_lent)
            # Any other matrix is converted, and a write would not reach that copy.
            if not self._is_lent or (matrix.dtype == np.float32 and matrix.flags.c_contiguous):
                self._view = view
        return view

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __str__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __contains__(self, key: object) -> bool:
        return key in self.key_to_index or self.has_index_for(key)

    def __getitem__(self, key_or_keys: Any) -> Array:
        if isinstance(key_or_keys, KEYS):
            return self.get_vector(key_or_keys)
        return self._stack(key_or_keys)

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        self.add_vectors(keys if isinstance(keys, list) else [keys], weights, replace=True)

    def _stack(self, keys: Iterable[Any]) -> Array:
        """Give a new matrix with a row for each key, row number or vector."""
        keys, rows = list(keys), self.key_to_index
        try:
            return self._matrix.take([rows[key] for key in keys], 0)
        except (KeyError, TypeError):
            return np.array([k if isinstance(k, np.ndarray) else self.get_vector(k) for k in keys])

    def has_index_for(self, key: object) -> bool:
        return self.get_index(key, -1) >= 0

    def get_index(self, key: object, default: int | None = None) -> int:
        """Give a key's row. An integer that is not a key is taken for a row."""
        if (row := self.key_to_index.get(key)) is not None:
            return row
        if isinstance(key, INTEGERS) and 0 <= key < len(self.index_to_key):
            return int(key)
        if default is None:
            raise KeyError(f"Key {key!r} not present")
        return default

    def get_vector(self, key: Any, norm: bool = False) -> Array:
        row = self.key_to_index.get(key)
        vector: Array = self._locked[self.get_index(key) if row is None else row]
        return unit(vector) if norm else vector

    word_vec = get_vector

    def get_normed_vectors(self) -> Array:
        if self.norms is None or self._is_lent:
            self.norms = lengths_of(self._matrix)
        return _divided(self._matrix, self.norms)

    def fill_norms(self, force: bool = False) -> None:
        """Fill in ``norms``, for the caller. The queries see a write without it."""
        if force:
            self._set(self._matrix)
        if self.norms is None:
            self.norms = lengths_of(self._matrix)

    def unit_normalize_all(self) -> None:
        self._matrix[:] = unit(self._matrix)
        self._set(self._matrix)

    def init_sims(self, replace: bool = False) -> None:
        if replace:
            self.unit_normalize_all()

    def get_vecattr(self, key: object, attr: str) -> Any:
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: object, attr: str, val: Any) -> None:
        if attr not in self.expandos:
            self.expandos[attr] = np.zeros(len(self), type(val) if np.isreal(val) else object)
        self.expandos[attr][self.get_index(key)] = val

    def add_vector(self, key: object, vector: ArrayLike) -> int:
        """Use the next of the rows that ``count`` made room for, or else add one."""
        row = self.next_index
        if row < len(self) and self.index_to_key[row] is None:
            self.index_to_key[row], self.key_to_index[key], self.next_index = key, row, row + 1
        self.add_vectors([key], vector, replace=self.next_index > row)
        return self.key_to_index[key]

    def add_vectors(
        self,
        keys: Any,
        weights: ArrayLike,
        extras: dict[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """Append keys and vectors. A key that is there keeps its vector, unless ``replace``."""
        keys = [keys] if isinstance(keys, KEYS) else list(keys)
        given = np.asarray(weights)
        if given.size != len(keys) * self.vector_size or (
            keys and given.shape[-1] != self.vector_size
        ):
            raise ValueError(
                f"{len(keys):,} keys need as many vectors of size {self.vector_size}, "
                f"not an array of shape {given.shape}"
            )
        n_old, known = len(self), self.key_to_index
        self._append([key for key in dict.fromkeys(keys) if key not in known])
        rows: Any = slice(n_old, None)
        taken: Any = slice(None)
        if len(self) - n_old < len(keys):
            rows = np.array([known[key] for key in keys])
            taken = slice(None) if replace else rows >= n_old
            rows = rows[taken]
        self._matrix[rows] = given.reshape(-1, self.vector_size)[taken]
        for name, values in (extras or {}).items():
            values = np.asarray(values)
            self.expandos.setdefault(name, np.zeros(len(self), values.dtype))[rows] = values[taken]
        self._set(self._matrix)

    def _append(self, keys: Sequence[Any]) -> None:
        """Add new keys, with zeros for their vectors and attributes."""
        if keys:
            self.key_to_index.update(
                zip(keys, range(len(self), len(self) + len(keys)), strict=True)
            )
            self.index_to_key.extend(keys)
            self.expandos = {name: grown(a, len(self)) for name, a in self.expandos.items()}
            self._is_lent = False
            self._set(grown(self._matrix, len(self)))

    def sort_by_descending_frequency(self) -> None:
        order = np.argsort(-self.expandos["count"], kind="stable")
        self.index_to_key = [self.index_to_key[row] for row in order.tolist()]
        self.expandos = {name: array[order] for name, array in self.expandos.items()}
        self._set(self._matrix[order])
        self._index()

    def _record(self) -> Record:
        """A matrix of another type than float32 is then saved twice, and so loses no digit."""
        return Record(
            self.index_to_key, np.asanyarray(self._matrix, np.float32), gensim_counts(self)
        )


def grown(array: Array, n_rows: int) -> Array:
    """Copy an array, and fill it up to so many rows with zeros."""
    result = np.zeros((n_rows, *array.shape[1:]), array.dtype)
    result[: len(array)] = array
    return result
