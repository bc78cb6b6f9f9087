"""The kinds of input. ``as_source`` tells them apart, and each then scans itself."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from itertools import chain
from typing import Any

from w2v._arrays import peek
from w2v._checks import is_frame
from w2v._warnings import warn
from w2v.data import kinds
from w2v.data.corpus import Corpus
from w2v.data.files import (
    TextFile,
    WrongKind,
    expand,
    list_files,
    looks_like_a_path,
    warn_of_skipped,
)
from w2v.data.rules import TextRules
from w2v.data.scan import Scan, Text
from w2v.data.sentences import add_sequences
from w2v.data.shares import Agree, share_of_files, share_of_sentences
from w2v.data.units import join_chunks, join_lines
from w2v.settings import DEFAULT_SPLIT, Settings

_TEXT_DEFAULTS = {"split": DEFAULT_SPLIT}
_FILE_SETTINGS = ("column", "encoding", "skip_bad_lines")
_LISTED_FILES = 10  # the most that a warning lists


class Source(ABC):
    """Sequences of keys, from anywhere."""

    paths: Sequence[str | os.PathLike[str]] = ()  # what it reads, and so no output may replace
    defaults: Mapping[str, Any] = {}  # keywords of ``train`` that suit its data
    maker = ""  # the function that made it, if it holds keys such as nodes, and no text
    metadata: Mapping[str, Any] = {}  # what the model should remember about its data
    has_phrases = True  # whether neighbouring keys may be joined, as words may and items may not
    is_log: bool = False  # of events, with which start_from is updated by averaging

    @abstractmethod
    def scan(self, scan: Scan, rules: TextRules) -> None:
        """Add every sequence to ``scan``."""

    def encoded(self, known: Sequence[str | int]) -> Corpus | None:
        """Give a corpus that is at hand already with just these keys, which saves the scan."""
        return None

    def tuned(self, n_tokens: int) -> dict[str, Any]:
        """Give the defaults that go by size. Another mode or objective takes only ``min_count``."""
        return {}

    def share(self, index: int, n_shares: int, agree: Agree) -> "Source":
        """Return one of ``n_shares`` parts, which together hold every sequence once."""
        name = self.maker or type(self).__name__
        raise ValueError(f"{name} cannot be distributed; give train the files or sentences instead")


class Files(Source):
    """Files, folders and standard input, as plain text or as one column of tables.

    ``unit`` is a model's own, which applies to plain text unless ``settings`` has another.
    """

    defaults = _TEXT_DEFAULTS

    def __init__(self, paths: Sequence[Any], settings: Settings, unit: str | None = None) -> None:
        if settings.column is not None:
            _refuse_unit(settings, "each cell of a column")
        else:
            settings = settings.replace(unit=settings.unit or unit)
        self._given, self._settings = paths, settings
        self.paths = [match for path in paths for match in expand(path)]
        self._is_share = False
        self._left_out: dict[str, WrongKind] = {}

    @cached_property
    def files(self) -> list[TextFile]:
        listed, settings = list(list_files(self._given)), self._settings
        self._found = {each.path for each in listed if each.is_found}
        for path, _, misfit in listed:
            if misfit:
                self._left_out[path] = WrongKind(f"{path} is {misfit}", misfit)
        skips = bool(settings.skip_bad_lines)
        return [TextFile(each.path, settings.encoding, skips) for each in listed if not each.misfit]

    def scan(self, scan: Scan, rules: TextRules) -> None:
        files, column, unit = self.files, self._settings.column, self._settings.unit
        if column is None:  # a table is then an error, which should not wait for all the rest
            files = sorted(files, key=lambda file: not file.path.endswith(kinds.TABLE_SUFFIXES))
        if column is None and isinstance(rules.split, str):
            chunks = (self._read(file, self._chunks) for file in files)
            scan.add_texts(map(Text, chunks, (file.undecodable for file in files)), rules)
        else:
            sequences = (self._read(f, lambda f: join_lines(f.prose_lines(), unit)) for f in files)
            add_sequences(scan, chain.from_iterable(sequences), rules)
        self._report()

    def _read(self, file: TextFile, as_text: Callable[[TextFile], Iterable[Any]]) -> Iterator[Any]:
        """Yield a file's text or cells. One that was only found, and is no corpus, is left out."""
        column, is_found = self._settings.column, file.path in self._found
        try:
            with file.open(or_parquet=True):
                if column is not None:
                    file.expect_rows("text")
                elif file.kind.way_out:
                    raise file.wrong_kind("text")
                if column is None and file.kind not in kinds.TABLES:
                    yield from as_text(file)
                else:
                    from w2v.data.tables import read_column

                    yield from read_column(file, column)
        except WrongKind as error:
            if not is_found:
                raise
            self._left_out[file.name] = WrongKind(str(error), error.what)  # without its frames
        except ValueError as error:
            if is_found and column is None and file.kind in kinds.TABLES and len(self.files) > 1:
                raise ValueError(f"{error}; or give only text files, as 'texts/*.txt'") from None
            raise

    def _chunks(self, file: TextFile) -> Iterable[bytes]:
        is_first = file is self.files[0] and not (file.span and file.span.start)
        if is_first and not self._settings.split and kinds.looks_like_records(file.opening()):
            warn(
                f"{file.name} looks like a list of edges or events, but is learnt as text. Read "
                "edges with w2v.walks (--graph), and a log with w2v.sessions (--by, --item); if "
                "it is text, name its split= (--split)"
            )
        return join_chunks(file.utf8_chunks(), self._settings.unit)

    def _report(self) -> None:
        left_out = self._left_out
        if not self._is_share and all(file.name in left_out for file in self.files):
            raise ValueError(f"no file of the corpus can be read: {[*left_out.values()][-1]}")
        if left_out:
            listed = [f"{name} ({error.what})" for name, error in sorted(left_out.items())]
            more = ", ..." * (len(listed) > _LISTED_FILES)
            warn(f"left out {len(listed):,} file(s): {', '.join(listed[:_LISTED_FILES])}{more}")
        warn_of_skipped(self.files)

    def share(self, index: int, n_shares: int, agree: Agree) -> "Files":
        part = Files(self._given, self._settings)
        part._is_share = True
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


def unit_of(config: Mapping[str, Any]) -> str | None:
    """Give what makes a document for a doc2vec model. To the others, a unit only ends windows."""
    return config.get("unit") if config.get("mode") == "doc2vec" else None


def as_source(corpus: object, settings: Settings, unit: str | None = None) -> Source:
    """Tell what kind of input ``corpus`` is. Of an iterator, this reads the first item."""
    if unit and settings.unit == unit:  # a model's own unit stays in its config after any update
        settings = settings.replace(unit=None)
    if isinstance(corpus, str | os.PathLike):
        return Files([corpus], settings, unit)
    if isinstance(corpus, Source) and corpus.maker:
        _refuse_text_settings(settings, corpus.maker)
    if not isinstance(corpus, Source):
        first, items = peek(_iterable(corpus))
        if first and isinstance(first[0], os.PathLike):
            return Files(list(items), settings, unit)
        corpus = Sentences(_unless_names(items) if first and isinstance(first[0], str) else items)
    for option in _FILE_SETTINGS:
        if getattr(settings, option) not in (None, False):
            raise ValueError(f"{option}= applies to files, not to sentences given in Python")
    _refuse_unit(settings, "each sentence given in Python")
    return corpus


def _refuse_text_settings(settings: Settings, maker: str) -> None:
    # These values stand in the result's config, which may be passed back.
    harmless: dict[str, object] = {"unit": "line", "column": None}
    if settings.start_from is None:  # an update's config has the old model's
        harmless |= {"split": "whitespace", "phrases": 0}
    for name, value in harmless.items():
        if getattr(settings, name) not in (None, value):
            raise ValueError(f"{name}= (--{name}) applies to text, but {maker} gives whole keys")
    for name in ("encoding", "skip_bad_lines"):
        if getattr(settings, name):
            raise ValueError(f"{maker} reads the files, so pass {name}= to it")


def _refuse_unit(settings: Settings, sequence: str) -> None:
    if settings.unit not in (None, "line"):
        raise ValueError(
            f"unit={settings.unit!r} (--unit) joins the lines of plain text files; "
            f"{sequence} is already one sequence, whatever line breaks it holds"
        )


def _iterable(corpus: object) -> Iterable[Any]:
    if is_frame(corpus):  # iterating would give the columns' names
        raise TypeError(
            "the corpus is a whole data frame; pass one column, such as frame['text'], or for a "
            "log of events w2v.sessions(frame, by=..., item=...), or for edges w2v.walks(frame)"
        )
    if hasattr(corpus, "is_multigraph") or hasattr(corpus, "tocoo"):
        raise TypeError("the corpus is a graph or a sparse matrix; train on w2v.walks(graph)")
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
