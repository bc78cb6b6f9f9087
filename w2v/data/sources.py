"""The kinds of input. ``as_source`` tells them apart, and each then scans itself."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property
from itertools import chain
from typing import Any

from w2v.data.files import TextFile, list_files, looks_like_a_path
from w2v.data.rules import TextRules
from w2v.data.scan import Scan, Text
from w2v.data.sentences import add_sequences, peek
from w2v.data.shares import Agree, share_of_files, share_of_sentences
from w2v.data.units import join_chunks, join_lines
from w2v.settings import Settings

_TEXT_DEFAULTS = {"split": "natural"}


class Source(ABC):
    """Sequences of keys, from anywhere."""

    paths: Sequence[str | os.PathLike[str]] = ()  # what it reads, and so no output may replace
    defaults: Mapping[str, Any] = {}  # keywords of ``train`` that suit its data

    @abstractmethod
    def scan(self, scan: Scan, rules: TextRules) -> None:
        """Add every sequence to ``scan``."""

    def share(self, index: int, n_shares: int, agree: Agree) -> "Source":
        """Return one of ``n_shares`` parts, which together hold every sequence once."""
        raise ValueError(f"a source of the kind {type(self).__name__} cannot be distributed")


class Files(Source):
    """Files, folders and standard input, as plain text or as one column of tables."""

    defaults = _TEXT_DEFAULTS

    def __init__(self, paths: Sequence[Any], settings: Settings) -> None:
        self.paths, self._settings = paths, settings
        if settings.column is not None:
            _refuse_unit(settings, "each cell of a column")

    @cached_property
    def files(self) -> list[TextFile]:
        return [TextFile(path, self._settings.encoding) for path in list_files(self.paths)]

    def scan(self, scan: Scan, rules: TextRules) -> None:
        files, column, unit = self.files, self._settings.column, self._settings.unit
        if tables := [file for file in files if column is not None or file.is_table]:
            from w2v.data.tables import read_column

            cells = chain.from_iterable(read_column(file, column) for file in tables)
            if column is not None:
                return add_sequences(scan, cells, rules)
            next(cells, None)  # raises the error that lists the columns, unless all are empty
        if isinstance(rules.split, str):
            texts = (Text(join_chunks(f.utf8_chunks(), unit), f.undecodable) for f in files)
            scan.add_texts(texts, rules)
        else:
            units = chain.from_iterable(join_lines(file.lines(), unit) for file in files)
            add_sequences(scan, units, rules)

    def share(self, index: int, n_shares: int, agree: Agree) -> "Files":
        part = Files(self.paths, self._settings)
        part.files = share_of_files(part.files, self._settings, index, n_shares, agree)
        return part


class Sentences(Source):
    """Strings, token lists or integer ids, given in Python."""

    defaults = _TEXT_DEFAULTS

    def __init__(self, sentences: Iterable[Any]) -> None:
        self._sentences = sentences

    def scan(self, scan: Scan, rules: TextRules) -> None:
        add_sequences(scan, self._sentences, rules)

    def share(self, index: int, n_shares: int, agree: Agree) -> "Sentences":
        return Sentences(share_of_sentences(self._sentences, index, n_shares, agree))


def as_source(corpus: object, settings: Settings) -> Source:
    """Tell what kind of input ``corpus`` is. Of an iterator, this reads the first item."""
    if isinstance(corpus, str | os.PathLike):
        return Files([corpus], settings)
    if not isinstance(corpus, Source):
        first, items = peek(_iterable(corpus))
        if first and isinstance(first[0], os.PathLike):
            return Files(list(items), settings)
        corpus = Sentences(_unless_names(items) if first and isinstance(first[0], str) else items)
    if settings.column is not None or settings.encoding is not None:
        option = "column" if settings.column is not None else "encoding"
        raise ValueError(f"{option}= applies to files, not to sentences given in Python")
    _refuse_unit(settings, "each sentence given in Python")
    return corpus


def _refuse_unit(settings: Settings, sequence: str) -> None:
    if settings.unit not in (None, "line"):
        raise ValueError(
            f"unit={settings.unit!r} (--unit) joins the lines of plain text files; "
            f"{sequence} is already one sequence, whatever line breaks it holds"
        )


def _iterable(corpus: object) -> Iterable[Any]:
    if hasattr(type(corpus), "columns"):  # iterating would give the columns' names
        raise TypeError("the corpus is a whole data frame; pass one column, such as frame['text']")
    if isinstance(corpus, bytes | Mapping | Set) or not isinstance(corpus, Iterable):
        raise TypeError(
            f"the corpus must be a path, or a series of paths or sentences, not {corpus!r:.40}"
        )
    return corpus


def _unless_names(strings: Iterable[Any]) -> Iterable[Any]:
    """Return the strings, unless all of them look like the names of files."""
    rest, names = iter(strings), []
    for item in rest:
        names.append(item)
        if not (isinstance(item, str | os.PathLike) and looks_like_a_path(os.fspath(item))):
            return chain(names, rest)
    raise ValueError(
        f"every string in the corpus looks like a file's name ({names[0]!r}, ...), but strings in "
        "a list are sentences; to read the files, pass a list of pathlib.Path"
    )
