"""``FastText``: ``Word2Vec`` with ``subwords``, and fastText's own files."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

import w2v
from w2v import formats
from w2v.formats import Record, StrPath
from w2v.gensim.excerpt import Excerpt
from w2v.gensim.models.keyedvectors import KeyedVectors
from w2v.gensim.models.word2vec import Word2Vec
from w2v.gensim.saving import require
from w2v.gensim.table import Array, unit

BUCKET = 2_000_000


class FastTextKeyedVectors(KeyedVectors):
    """Every string has a vector. That of a word with no known n-gram is zero."""

    _derived = (*KeyedVectors._derived, "_speller")

    def __init__(
        self,
        vector_size: int,
        min_n: int = 3,
        max_n: int = 6,
        bucket: int = BUCKET,
        count: int = 0,
        dtype: DTypeLike = np.float32,
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.min_n, self.max_n, self.bucket = min_n, max_n, bucket
        self._take_ngrams(super()._record())

    def _take_ngrams(self, record: Record) -> None:
        """Keep a record's n-grams alone, as vectors that know no whole word."""
        about = {name: value for name, value in record.metadata.items() if name == "subwords"}
        tables = {name: a for name, a in record.extras.items() if name.startswith("ngram_")}
        no_rows = np.zeros((0, self.vector_size), np.float32)
        self._speller = w2v.WordVectors.from_record(Record([], no_rows, None, {}, about, tables))

    def _fill(self, record: Record) -> None:
        super()._fill(record)
        self._take_ngrams(record)

    def _restore(self, record: Record) -> None:
        super()._restore(record)
        self._take_ngrams(record)

    @classmethod
    def _from_record(cls, record: Record) -> Any:
        keyed, about = super()._from_record(record), record.metadata.get("subwords", {})
        keyed.min_n, keyed.max_n = about.get("shortest", 0), about.get("longest", 0)
        keyed.bucket = about.get("buckets", 0)
        return keyed

    def _record(self) -> Record:
        ngrams = self._speller.record
        return replace(super()._record(), metadata=ngrams.metadata, extras=ngrams.extras)

    def _locks(self) -> Array:
        for name in ("vectors_vocab_lockf", "vectors_ngrams_lockf"):
            require(np.all(np.equal(getattr(self, name, 1), 1)), name, "use vectors_lockf")
        return super()._locks()

    def __contains__(self, key: object) -> bool:
        return (bool(self.bucket) and isinstance(key, str)) or super().__contains__(key)

    def get_vector(self, key: Any, norm: bool = False) -> Array:
        if key in self.key_to_index or not (self.bucket and isinstance(key, str)):
            return super().get_vector(key, norm)
        vector = self._speller.get(key)
        if vector is None:
            return np.zeros(self.vector_size, np.float32)
        return unit(vector) if norm else vector.copy()

    word_vec = get_vector

    def get_sentence_vector(self, sentence: list[Any]) -> Array:
        return self.get_mean_vector(sentence)


# gensim lists FastText's keywords in another order than Word2Vec's.
_POSITIONS = ("sentences", "corpus_file", "sg", "hs", "vector_size", "alpha", "window", "min_count")


class FastText(Word2Vec):
    """Takes the keywords of ``Word2Vec`` too. ``bucket`` counts only if it is 0, for no n-grams."""

    wv: FastTextKeyedVectors

    def __init__(
        self,
        *arguments: Any,
        min_n: int = 3,
        max_n: int = 6,
        bucket: int = BUCKET,
        word_ngrams: int = 1,
        **keywords: Any,
    ) -> None:
        require(word_ngrams == 1, "word_ngrams other than 1", "leave it out")
        if len(arguments) > len(_POSITIONS):
            raise TypeError(f"give FastText's arguments after {_POSITIONS[-1]} by name")
        keywords = dict(**dict(zip(_POSITIONS, arguments, strict=False)), **keywords)
        bucket = bucket if max_n >= max(min_n, 1) else 0
        self.wv = FastTextKeyedVectors(keywords.get("vector_size", 100), min_n, max_n, bucket)
        super().__init__(**keywords)

    def _settings(self) -> dict[str, Any]:
        lengths = [max(self.wv.min_n, 1), self.wv.max_n]
        return super()._settings() | ({"subwords": lengths} if self.wv.bucket else {})

    def _trains_locally(self) -> bool:
        return not self.wv.bucket  # through its n-grams, a word moves many others

    def _start_rows(self, n_old: int) -> None:
        """A new word begins as its old n-grams describe it."""
        super()._start_rows(n_old)
        if self.wv._speller.subwords:
            composed = self.wv._speller.to_matrix(self.wv.index_to_key[n_old:], missing="zeros")
            np.copyto(self.wv._matrix[n_old:], composed, where=composed.any(axis=1, keepdims=True))

    def _adopt(self, vectors: w2v.WordVectors, part: Excerpt | None) -> None:
        super()._adopt(vectors, part)
        self.wv._take_ngrams(vectors.record)


def load_facebook_vectors(path: StrPath, encoding: str = "utf-8") -> Any:
    """Open a .bin model of fastText."""
    return FastTextKeyedVectors._from_record(
        formats.read(path, format="fasttext", encoding=encoding)
    )


def load_facebook_model(path: StrPath, encoding: str = "utf-8") -> FastText:
    """Give the vectors as the ``wv`` of a model, without the file's settings or output table."""
    keyed = load_facebook_vectors(path, encoding)
    model = FastText(vector_size=keyed.vector_size)
    model.wv = keyed
    return model


def save_facebook_model(model: FastText, path: StrPath) -> None:
    record = model._record()
    config = record.metadata.get("config", {}) | {"epochs": model.epochs}
    config |= {"min_count": int(model.min_count), "subsample": model.sample or 0}
    metadata = record.metadata | {"config": config}
    formats.write(replace(record, metadata=metadata), path, format="fasttext")
