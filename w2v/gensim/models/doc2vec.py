"""``Doc2Vec``: ``mode="doc2vec"``, with ``embed`` of the training texts as ``dv``."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

import w2v
from w2v.formats import StrPath
from w2v.gensim import corpora
from w2v.gensim.excerpt import Excerpt
from w2v.gensim.models.keyedvectors import KeyedVectors
from w2v.gensim.models.word2vec import Word2Vec, writable
from w2v.gensim.saving import require
from w2v.gensim.table import INTEGERS, Array, unit

BATCH = 1 << 14  # documents that are embedded at a time


class TaggedDocument(NamedTuple):
    words: Any
    tags: Any


class TaggedLineDocument:
    """Each line of a file, split at blanks, with its number as its tag."""

    def __init__(self, source: Any) -> None:
        self.source = source

    def __iter__(self) -> Iterator[TaggedDocument]:
        lines = enumerate(corpora.split_lines(self.source))
        return (TaggedDocument(words, [number]) for number, words in lines)


class Doc2Vec(Word2Vec):
    """Takes the keywords of ``Word2Vec`` too. There is only the bag of words, ``dm=0``."""

    _derived = (*Word2Vec._derived, "_documents", "_embedder")
    _documents: Iterable[Any] = ()  # those in training
    _embedder: tuple[object, w2v.WordVectors] | None = None  # after the view of wv that it fits
    dm, dbow = False, True

    def __init__(
        self,
        documents: Any = None,
        corpus_file: Any = None,
        vector_size: int = 100,
        dm_mean: object = None,  # this, dm_concat and dm_tag_count apply only to dm=1
        dm: int = 1,
        dbow_words: int = 0,
        dm_concat: object = 0,
        dm_tag_count: object = 1,
        *,
        epochs: int = 10,
        **keywords: Any,
    ) -> None:
        require(not dm, "dm=1, which is gensim's default", "pass dm=0, which is usually better")
        require(not dbow_words, "dbow_words=1", "without it, wv has trained vectors all the same")
        self.dv = KeyedVectors(vector_size)
        documents = list(documents) if isinstance(documents, Iterator) else documents
        super().__init__(documents, corpus_file, vector_size, epochs=epochs, sg=1, **keywords)

    def __getitem__(self, tag: Any) -> Array:
        """Give the vector of a tag or else of a word, or a matrix for several."""
        if isinstance(tag, (str, *INTEGERS)):
            return self.wv[tag] if tag in self.wv.key_to_index else self.dv[tag]
        return np.array([self[each] for each in tag])

    @property
    def docvecs(self) -> KeyedVectors:
        return self.dv

    def _settings(self) -> dict[str, Any]:
        require(not self.hs, "hs=1 for Doc2Vec", "use negative sampling")
        usual = super()._settings()
        shared = ("objective", "negative_num", "noise_exponent")
        return {name: usual[name] for name in shared} | {"mode": "doc2vec"}

    def _trains_locally(self) -> bool:
        return False  # every word's vector has the mean of all taken off

    def _sentences(self, iterable: Any, file: Any) -> Iterable[Any]:
        words = None if iterable is None else (document.words for document in iterable)
        return super()._sentences(words, file)

    def build_vocab(
        self, corpus_iterable: Any = None, corpus_file: Any = None, *more: Any, **keywords: Any
    ) -> None:
        """Count the words, and give each tag a row of ``dv``. Integer tags are row numbers."""
        documents = _repeatable(corpus_iterable, corpus_file)
        super().build_vocab(None if corpus_file else documents, corpus_file, *more, **keywords)
        if not (more[0] if more else keywords.get("update")):
            self.dv = KeyedVectors(self.vector_size)
        self.corpus_count, tags = 0, dict[Any, None]()
        for document in documents:
            self.corpus_count += 1
            tags.update(dict.fromkeys(document.tags))
        last = max((tag for tag in tags if isinstance(tag, INTEGERS)), default=-1)
        keys = [*range(last + 1), *(tag for tag in tags if not isinstance(tag, INTEGERS))]
        self.dv._append([key for key in keys if key not in self.dv.key_to_index])

    def reset_from(self, other_model: Any) -> None:
        super().reset_from(other_model)
        self.dv = KeyedVectors(self.vector_size)
        self.dv._append(other_model.dv.index_to_key)

    def train(
        self, corpus_iterable: Any = None, corpus_file: Any = None, *more: Any, **keywords: Any
    ) -> tuple[int, int]:
        """Train the words, and embed these documents anew."""
        self._documents = _repeatable(corpus_iterable, corpus_file)
        try:
            documents = None if corpus_file else self._documents
            return super().train(documents, corpus_file, *more, **keywords)
        finally:
            self._documents = ()

    def _adopt(self, vectors: w2v.WordVectors, part: Excerpt | None) -> None:
        """A tag that several documents share gets the direction of their sum."""
        super()._adopt(vectors, part)
        dv, documents = self.dv, iter(self._documents)
        sums = np.zeros((len(dv) + 1, self.vector_size), np.float32)  # the last for unknown tags
        while batch := list(islice(documents, BATCH)):
            embedded = self._embed([document.words for document in batch])
            rows = [dv.key_to_index.get(tag, -1) for document in batch for tag in document.tags]
            tagged = embedded.repeat([len(document.tags) for document in batch], axis=0)
            if len(set(rows)) == len(rows):
                sums[rows] += tagged  # many times as fast, but it adds to no row twice
            else:
                np.add.at(sums, rows, tagged)
        sums = sums[:-1]
        renewed = sums.any(axis=1) & (dv._locks() != 0)
        dv._set(writable(dv._matrix))
        np.copyto(dv._matrix, unit(sums), where=renewed[:, None])

    def _embed(self, texts: list[Any]) -> Array:
        view = self.wv._by_row()  # a new one after any change
        if self._embedder is None or self._embedder[0] is not view:
            record, shared = self._record(), self.wv._is_lent
            self._embedder = view, w2v.WordVectors.from_record(record, shared=shared)
        return self._embedder[1].embed(
            words if type(words) is list else list(words) for words in texts
        )

    def infer_vector(
        self,
        doc_words: Any,
        alpha: object = None,  # these three tune gensim's descent, and there is none
        min_alpha: object = None,
        epochs: object = None,
    ) -> Array:
        """Give a text's vector. It has length 1, and is the same on every call."""
        if isinstance(doc_words, str):
            raise TypeError("doc_words must be a list of words, not one string")
        return self._embed([doc_words]).reshape(-1)

    def similarity_unseen_docs(self, doc_words1: Any, doc_words2: Any, **descent: Any) -> float:
        first, second = (self.infer_vector(words, **descent) for words in (doc_words1, doc_words2))
        return float(first @ second)

    def save_word2vec_format(
        self,
        fname: StrPath,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: StrPath | None = None,
        binary: bool = False,
    ) -> None:
        """Write the words, or the tags after ``prefix``, or both."""
        both = KeyedVectors(self.vector_size)
        if word_vec:
            both._fill(self.wv._record())
        if doctag_vec:
            both.add_vectors([f"{prefix}{tag}" for tag in self.dv.index_to_key], self.dv._matrix)
        both.save_word2vec_format(fname, fvocab, binary)


def _repeatable(iterable: Any, file: Any) -> Iterable[Any]:
    corpora.check_one(iterable, file)
    if file is not None:
        return TaggedLineDocument(file)
    return list(iterable) if isinstance(iterable, Iterator) else iterable
