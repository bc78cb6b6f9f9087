"""Scan sentences given in Python: raw strings, token lists and integer ids."""

from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.text._lexicon import Packer
from w2v.text.rules import TextRules, one_line, to_utf8
from w2v.text.scan import BLOCK_BYTES, Scan, Text

BATCH_IDS = 1 << 16
_ARRAYS = (np.ndarray, np.memmap)  # not masked arrays, whose hidden values are no ids


def add_sentences(scan: Scan, sentences: Iterable[Any], rules: TextRules) -> None:
    """Scan raw strings, each of which is one sentence."""
    strings = (
        sentence if isinstance(sentence, str) else _refuse(position, sentence, "a string")
        for position, sentence in enumerate(sentences)
    )
    if isinstance(rules.split, str):
        scan.add_texts([Text(_joined(strings))], rules)
    else:
        add_token_lists(scan, map(rules.call, strings))


def add_token_lists(scan: Scan, sentences: Iterable[Any]) -> None:
    """Scan lists or arrays of strings and integers, taking each as it is."""
    packer = Packer(scan.lexicon)

    def store_if_full() -> None:
        if len(packer) >= BATCH_IDS:
            scan.add_ids(packer.finish())

    if _holds_integers(sentences, ndim=2) and 0 < (width := np.shape(sentences)[1]) <= BATCH_IDS:
        table: Any = sentences
        for start in range(0, len(table), BATCH_IDS // width):
            _add_integers(packer, table[start : start + BATCH_IDS // width], ends=True)
            store_if_full()
        sentences = ()
    for position, sentence in enumerate(sentences):
        if type(sentence) is not list and not _holds_integers(sentence, ndim=1):
            sentence = _as_list(position, sentence)
        try:
            if type(sentence) is list and len(sentence) <= BATCH_IDS:
                packer.add_keys(sentence)
            else:  # in pieces, so that memory stays bounded and Ctrl-C is heard
                for start in range(0, len(sentence), BATCH_IDS):
                    piece = sentence[start : start + BATCH_IDS]
                    if type(piece) is list:
                        packer.add_keys(piece)
                    else:
                        _add_integers(packer, piece[None], ends=False)
                    store_if_full()
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"sentence {position}: {error}") from None
        packer.end_sentence()
        store_if_full()
    scan.add_ids(packer.finish())


def peek(items: Iterable[Any]) -> tuple[list[Any], Iterable[Any]]:
    """Return a list of the first item, if there is one, and all the items."""
    rest = iter(items)
    first = list(islice(rest, 1))
    return first, items if isinstance(items, list | np.ndarray) else chain(first, rest)


def _holds_integers(value: object, ndim: int) -> bool:
    array: Any = value
    return type(array) in _ARRAYS and array.ndim == ndim and array.dtype.kind in "iu"


def _add_integers(packer: Packer, rows: NDArray[Any], ends: bool) -> None:
    packer.add_integers(np.ascontiguousarray(rows, np.int64), rows.dtype.kind == "u", ends)


def _as_list(position: int, sentence: Any) -> Any:
    tokens = sentence.tolist() if hasattr(sentence, "tolist") else sentence
    if isinstance(tokens, str | bytes | Mapping) or not isinstance(tokens, Iterable):
        _refuse(position, tokens, "a list of tokens")
    # A set's order changes from run to run.
    return sorted(tokens, key=repr) if isinstance(tokens, Set) else list(tokens)


def _refuse(position: int, sentence: object, expected: str) -> str:
    if sentence is None or isinstance(sentence, float) or repr(sentence) == "<NA>":
        raise ValueError(f"sentence {position} is missing ({sentence}); drop such rows first")
    raise TypeError(
        f"sentence {position} is {sentence!r:.40}, not {expected}; "
        "the sentences must be all strings or all lists of tokens"
    )


def _joined(sentences: Iterable[str]) -> Iterator[bytes]:
    lines, size = [], 0
    for sentence in sentences:
        lines.append(one_line(sentence))
        size += len(sentence) + 1
        if size >= BLOCK_BYTES:
            yield to_utf8("\n".join([*lines, ""]))
            lines, size = [], 0
    yield to_utf8("\n".join(lines))
