"""gensim's classes for files of sentences, and how any of its corpora reaches ``w2v.tokens``."""

import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from typing import Any

import w2v
from w2v._arrays import peek
from w2v._streams import open_stream
from w2v._warnings import warn
from w2v.data.tokens import Tokens
from w2v.gensim._checksum import checksum

MAX_SENTENCE_LENGTH = 10_000


def split_lines(source: Any) -> Iterator[list[str]]:
    """Yield the words of each line of a path, or of an open file from its start."""
    is_open = hasattr(source, "read")
    if is_open:
        source.seek(0)
    with nullcontext(source) if is_open else open_stream(source) as file:
        for line in file if is_open else BufferedReader(file):
            yield (line if isinstance(line, str) else line.decode()).removeprefix("\ufeff").split()


class LineSentence:
    """The lines of a file, split at blanks, and cut into pieces of ``max_sentence_length``."""

    def __init__(
        self, source: Any, max_sentence_length: int = MAX_SENTENCE_LENGTH, limit: int | None = None
    ) -> None:
        self.source, self.max_sentence_length, self.limit = source, max_sentence_length, limit

    def _files(self) -> list[Any]:
        return [self.source]

    def __iter__(self) -> Iterator[list[str]]:
        length = self.max_sentence_length
        for file in self._files():
            for words in islice(split_lines(file), self.limit):
                if 0 < len(words) <= length:
                    yield words
                else:
                    yield from (words[at : at + length] for at in range(0, len(words), length))


class PathLineSentences(LineSentence):
    """The same for one file, or for those of a folder in order of name."""

    def _files(self) -> list[Any]:
        return sorted(Path(self.source).iterdir()) if os.path.isdir(self.source) else [self.source]


class Text8Corpus(LineSentence):
    """A file of one long line."""

    def __init__(self, fname: Any, max_sentence_length: int = MAX_SENTENCE_LENGTH) -> None:
        super().__init__(fname, max_sentence_length)


def check_one(iterable: Any, file: Any) -> None:
    if (iterable is None) == (file is None):
        raise TypeError("pass either corpus_iterable or corpus_file, and not both")
    if file is not None and not (isinstance(file, str | os.PathLike) and os.path.exists(file)):
        raise TypeError(f"corpus_file must be the path of a file, not {file!r:.60}")
    if isinstance(iterable, str | bytes):
        raise TypeError("the sentences are one string; pass lists of words, or a corpus_file=")


def _paths(iterable: Any, file: Any) -> list[Path] | None:
    """List the corpus's files if w2v can read them itself, which is many times as fast."""
    if file is not None:
        return [Path(file)]
    if type(iterable) in (LineSentence, PathLineSentences, Text8Corpus):
        files = iterable._files()
        is_whole = iterable.limit is None and iterable.max_sentence_length >= MAX_SENTENCE_LENGTH
        if is_whole and all(isinstance(file, str | os.PathLike) for file in files):
            return list(map(Path, files))
    return None


def sentences_of(iterable: Any, file: Any) -> Iterable[Any]:
    """Give a list of paths, or else an iterator of sentences."""
    if (paths := _paths(iterable, file)) is not None:
        return paths
    first, sentences = peek(iter(iterable))
    if first and isinstance(first[0], str):
        warn("each sentence should be a list of words; of a string, the letters count as words")
        return map(list, sentences)
    return sentences


def read(sentences: Iterable[Any], **keywords: Any) -> Tokens:
    """Give ``w2v.tokens``, but take as lines of words even a file that looks like a table."""
    try:
        return w2v.tokens(sentences, **keywords)
    except ValueError:
        if not isinstance(sentences, list):
            raise
    return w2v.tokens(chain.from_iterable(map(split_lines, sentences)), **keywords)


def fingerprint(iterable: Any, file: Any) -> object:
    """Tell files or token lists from the same after a change. Other corpora get None."""
    if (paths := _paths(iterable, file)) is None:
        return checksum(iterable) if type(iterable) is list else None
    found = ((path, path.stat()) for path in paths)
    return [(path, info.st_ino, info.st_size, info.st_ctime_ns) for path, info in found]
