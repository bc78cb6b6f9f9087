"""Scan sentences given in Python: raw strings, token lists and integer ids."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np

from w2v._arrays import peek
from w2v._checks import HOW_TO_CONVERT
from w2v.data._lexicon import Packer
from w2v.data.rules import TextRules, one_line, to_utf8
from w2v.data.scan import BLOCK_BYTES, Scan, Text

BATCH_IDS = 1 << 16
_ARRAYS = (np.ndarray, np.memmap)  # not masked arrays, whose hidden values are no ids


def add_sequences(scan: Scan, sequences: Iterable[Any], rules: TextRules) -> None:
    """Scan raw strings or token lists, whichever the first one is."""
    first, sequences = peek(sequences)
    if not first:
        return
    if isinstance(first[0], str):
        add_sentences(scan, sequences, rules)
    elif scan.must_be_text and isinstance(first[0], Iterable):
        raise ValueError("split= (--split) applies to text; token lists are taken as they are")
    else:
        scan.has_token_lists = True
        add_token_lists(scan, sequences)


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


def add_token_lists(scan: Scan, sentences: Any) -> None:
    """Scan lists or arrays of strings and integers, taking each as it is."""
    packer = Packer(scan.lexicon)

    def add(position: int, tokens: Any, width: int) -> None:
        """Add a list or a flat array, in which a sentence ends after every ``width`` tokens."""
        try:
            if type(tokens) is list:
                n_waiting = packer.add_keys(tokens, width > 0)
            else:
                values = np.ascontiguousarray(tokens, np.int64)
                n_waiting = packer.add_integers(values, tokens.dtype.kind == "u", width)
        except TypeError as error:
            raise TypeError(f"sentence {position}: {error}{HOW_TO_CONVERT}") from None
        except ValueError as error:
            raise ValueError(f"sentence {position}: {error}") from None
        if n_waiting >= BATCH_IDS:
            scan.add_ids(packer.finish())

    if _holds_integers(sentences, ndim=2) and 0 < (width := sentences.shape[1]) <= BATCH_IDS:
        for start in range(0, len(sentences), BATCH_IDS // width):
            add(start, sentences[start : start + BATCH_IDS // width].ravel(), width)
        sentences = ()
    for position, tokens in enumerate(sentences):
        if type(tokens) is not list and not _holds_integers(tokens, ndim=1):
            tokens = _as_list(position, tokens)
        if len(tokens) > BATCH_IDS:  # in pieces, so that memory stays bounded and Ctrl-C is heard
            last = (len(tokens) - 1) // BATCH_IDS * BATCH_IDS
            for start in range(0, last, BATCH_IDS):
                add(position, tokens[start : start + BATCH_IDS], 0)
            tokens = tokens[last:]
        add(position, tokens, len(tokens))
    scan.add_ids(packer.finish())


def _holds_integers(array: Any, ndim: int) -> bool:
    return type(array) in _ARRAYS and array.ndim == ndim and array.dtype.kind in "iu"


def _as_list(position: int, sentence: Any) -> Any:
    tokens = sentence.tolist() if hasattr(sentence, "tolist") else sentence
    if isinstance(tokens, str | bytes | Mapping) or not isinstance(tokens, Iterable):
        _refuse(position, tokens, "a list of tokens")
    # A set's order changes from run to run.
    return sorted(tokens, key=repr) if isinstance(tokens, Set) else list(tokens)


def _refuse(position: int, sentence: object, expected: str) -> str:
    if sentence is None or isinstance(sentence, float) or repr(sentence) == "<NA>":
        raise ValueError(f"sentence {position} is missing ({sentence}); drop such rows first")
    if isinstance(sentence, bytes):
        raise TypeError(f"sentence {position} is {sentence!r:.40}; decode bytes to strings first")
    raise TypeError(
        f"sentence {position} is {sentence!r:.40}, not {expected}; "
        "the sentences must be all strings or all lists of tokens"
        + ("; convert Arrow data with to_pylist()" if hasattr(sentence, "as_py") else "")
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
