"""``KeyedVectors``, and its way into and out of the word2vec format."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from w2v import formats
from w2v._streams import open_stream
from w2v._warnings import warn
from w2v.formats import Record, StrPath
from w2v.gensim.queries import Queries
from w2v.gensim.saving import require
from w2v.gensim.table import Array, grown


class KeyedVectors(Queries):
    """A table of keys and vectors that may be changed, with gensim's queries."""

    vectors_lockf: Array  # training leaves a row with 0 as it is; one entry may stand for all

    @classmethod
    def _from_record(cls, record: Record) -> Any:
        if cls is KeyedVectors and "subwords" in record.metadata:
            # The subclass imports this module, so it is found by its name, as in a saved file.
            subclass = cls._classes["w2v.gensim.models.fasttext.FastTextKeyedVectors"]
            return subclass._from_record(record)
        keyed = cls(record.matrix.shape[1])
        keyed._fill(record)
        return keyed

    def _fill(self, record: Record) -> None:
        self.index_to_key = list(record.keys)
        self._index()
        self._set(np.asarray(record.matrix))
        # As in gensim, a file without counts gets ones that keep its order.
        counts = np.arange(len(self), 0, -1) if record.counts is None else record.counts.copy()
        self.expandos["count"] = counts

    def vectors_for_all(
        self, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """Make new vectors of those keys that have one."""
        known = self if allow_inference else self.key_to_index
        kept = [key for key in dict.fromkeys(keys) if key in known]
        result = KeyedVectors(self.vector_size, dtype=self._matrix.dtype)
        result.add_vectors(kept, self._stack(kept))
        result.expandos["count"] = np.arange(len(kept), 0, -1)
        if copy_vecattrs:
            rows = [self.get_index(key, len(self)) for key in kept]
            result.expandos |= {n: grown(a, len(a) + 1)[rows] for n, a in self.expandos.items()}
        return result

    @classmethod
    def load_word2vec_format(
        cls,
        fname: StrPath,
        fvocab: StrPath | None = None,
        binary: bool = False,  # the file shows it
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
    ) -> Any:
        """Read a word2vec or GloVe file. ``fvocab`` has a word and its count on each line."""
        is_strict = unicode_errors == "strict"
        record = formats.read(
            fname,
            limit=limit or None,
            format="glove" if no_header else None,
            encoding=encoding if is_strict else "latin-1",  # which keeps every byte as it is
            strict=True,
        )
        keys, matrix = record.keys, record.matrix
        if not is_strict:
            decoded = [str(key).encode("latin-1").decode(encoding, unicode_errors) for key in keys]
            rows = dict(zip(reversed(decoded), reversed(range(len(keys))), strict=True))
            keys = list(dict.fromkeys(decoded))
            matrix = matrix if len(keys) == len(matrix) else matrix[sorted(rows.values())]
        keyed = cls._from_record(Record(keys, matrix.astype(datatype, copy=False)))
        if fvocab is not None:
            with open_stream(fvocab) as file:
                lines = file.readall().decode(encoding, unicode_errors).split("\n")
            counts = dict(line.rsplit(maxsplit=1) for line in lines if line.strip())
            keyed.expandos["count"] = np.array([int(counts.get(str(key), 0)) for key in keys])
        return keyed

    def save_word2vec_format(
        self,
        fname: StrPath,
        fvocab: StrPath | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write the rows, by falling ``sort_attr`` if there is such an attribute."""
        is_whole = not append and total_vec in (None, len(self))
        require(is_whole, "append= or total_vec=", "join the vectors first, with add_vectors")
        require(write_header or not binary, "binary files without a header", "write the header")
        keys, matrix, values = self.index_to_key, self._matrix, self.expandos.get(sort_attr)
        values = values if values is not None and len(values) == len(keys) else None
        if values is None and fvocab is not None:
            raise ValueError(f"cannot write fvocab: the keys have no attribute {sort_attr!r}")
        if values is not None and (values[:-1] < values[1:]).any():
            order = np.argsort(-values, kind="stable")
            keys, matrix, values = [keys[row] for row in order], matrix[order], values[order]
        words = [f"{prefix}{key}" for key in keys]
        joined = "".join(words)
        if has_blanks := any(blank in joined for blank in " \t\r\n") or not all(words):
            warn("the word2vec format cannot hold blanks in a key, so each is written as _")
        format = "binary" if binary else "text" if write_header else "glove"
        formats.write(Record(words, matrix), fname, format=format, replace_blanks=has_blanks)
        if values is not None and fvocab is not None:
            with formats.atomic_write(fvocab) as file:
                file.write("".join(map("{} {}\n".format, words, values.tolist())).encode())

    def intersect_word2vec_format(
        self,
        fname: StrPath,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Take the file's vectors for the keys that are here. With ``lockf=0`` they then stay."""
        other = KeyedVectors.load_word2vec_format(fname, None, binary, encoding, unicode_errors)
        shared = [key for key in self.key_to_index if key in other.key_to_index]
        self.add_vectors(shared, other[shared], replace=True)
        self.vectors_lockf = np.broadcast_to(self._locks(), len(self)).copy()
        self.vectors_lockf[[self.key_to_index[key] for key in shared]] = lockf

    def _locks(self) -> Array:
        """Give ``vectors_lockf`` as one entry, or one for each row. Rows added later are free."""
        locks = np.array(getattr(self, "vectors_lockf", [1]), np.float32)
        return locks if len(locks) in (1, len(self)) else 1 - grown(1 - locks, len(self))
