"""Tell the kinds of input apart, and scan each in its own way."""

import os
from collections.abc import Iterable, Mapping, Set
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from w2v.data.files import TextFile, list_files, looks_like_a_path
from w2v.data.rules import TextRules
from w2v.data.scan import Scan
from w2v.data.sentences import add_sentences, add_token_lists

if TYPE_CHECKING:
    from w2v.data.shares import Share


def scan_source(
    scan: Scan,
    source: object,
    rules: TextRules,
    column: str | None = None,
    encoding: str | None = None,
    allow_tokens: bool = True,
    share: "Share | None" = None,
) -> bool:
    """Add all of ``source`` to ``scan``. Return whether it held token lists rather than text."""
    paths, sentences = _paths_or_sentences(source)
    if paths:
        files = [TextFile(path, encoding) for path in list_files(paths)]
        if share:
            files = share.of_files(files, column)
        sentences = _scan_plain_or_read(scan, files, column, rules)
    elif column is not None or encoding is not None:
        option = "column" if column is not None else "encoding"
        raise ValueError(f"{option}= applies to files, not to sentences given in Python")
    elif share:
        sentences = share.of_sentences(sentences)
    first, sentences = _peek(sentences)
    if not first:
        return False
    if isinstance(first[0], str):
        add_sentences(scan, sentences, rules)
        return False
    if not allow_tokens and isinstance(first[0], Iterable):
        raise ValueError("split= (--split) applies to text; token lists are taken as they are")
    add_token_lists(scan, sentences)
    return True


def _peek(items: Iterable[Any]) -> tuple[list[Any], Iterable[Any]]:
    """Return a list of the first item, if there is one, and all the items."""
    rest = iter(items)
    first = list(islice(rest, 1))
    return first, items if isinstance(items, np.ndarray) else chain(first, rest)


def _paths_or_sentences(source: Any) -> tuple[list[Any], Iterable[Any]]:
    if isinstance(source, str | os.PathLike):
        return [source], ()
    if hasattr(type(source), "columns"):  # iterating would give the columns' names
        raise TypeError("the corpus is a whole data frame; pass one column, such as frame['text']")
    if isinstance(source, bytes | Mapping | Set) or not isinstance(source, Iterable):
        raise TypeError(
            f"the corpus must be a path, or a series of paths or sentences, not {source!r:.40}"
        )
    first, items = _peek(source)
    if first and isinstance(first[0], os.PathLike):
        return list(items), ()
    if not first or not isinstance(first[0], str):
        return [], items
    rest, names = iter(items), []
    for item in rest:
        names.append(item)
        if not (isinstance(item, str | os.PathLike) and looks_like_a_path(os.fspath(item))):
            return [], chain(names, rest)
    raise ValueError(
        f"every string in the corpus looks like a file's name ({names[0]!r}, ...), but strings in "
        "a list are sentences; to read the files, pass a list of pathlib.Path"
    )


def _scan_plain_or_read(
    scan: Scan, files: list[TextFile], column: str | None, rules: TextRules
) -> Iterable[Any]:
    """Scan plain text at once, or else return the files' sentences."""
    tables = [file for file in files if column is not None or file.is_table]
    if tables:
        from w2v.data.tables import read_column

        cells = chain.from_iterable(read_column(file, column) for file in tables)
        if column is not None:
            return cells
        next(cells, None)  # raises the error that lists the columns, unless the tables are empty
    if not isinstance(rules.split, str):
        return chain.from_iterable(file.lines() for file in files)
    scan.add_texts((file.text() for file in files), rules)
    return ()
