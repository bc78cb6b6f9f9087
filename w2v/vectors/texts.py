"""Whole texts as queries: where they come from, their words, and the mean of those."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain
from operator import length_hint
from typing import Any
from unicodedata import category

import numpy as np

from w2v._arrays import Floats, peek
from w2v._warnings import warn
from w2v.data.rules import TextRules
from w2v.vectors import _search
from w2v.vectors.search import Search
from w2v.vectors.subwords import word_vectors
from w2v.vectors.vocabulary import Key, Vocabulary, many

Text = str | Iterable[Key]
"""A string to be split, or its words."""

BATCH = 1 << 10  # the most texts that are split at once
# In characters or words, past which a batch takes no more texts. So few words stay in the cache.
BATCH_LENGTH = 1 << 16


def texts_to_embed(given: Any, config: Mapping[str, Any], **reading: object) -> Iterable[Text]:
    """Give the texts themselves or, for paths, those that are read from the files."""
    if isinstance(given, str):
        raise TypeError(f"texts must be a list, such as [{given!r:.60}], or a pathlib.Path")
    if isinstance(given, (Mapping, Set)):  # the rows would be those of keys, or in no order
        raise TypeError(f"texts must be in order, as in a list, not a {type(given).__name__}")
    first, items = peek([given] if hasattr(given, "__fspath__") else many(given, "texts"))
    if first and hasattr(first[0], "__fspath__"):
        from w2v.data.documents import Documents

        return Documents(list(items), config, **reading)
    if name := next(filter(reading.get, reading), None):
        raise ValueError(f"{name}= applies to a file, given as a pathlib.Path")
    text = first[0] if first else None
    if isinstance(text, str) and text.endswith(".txt") and os.path.isfile(text):
        warn(f"{text!r} is embedded as a text; to read the file, pass a pathlib.Path")
    return items


def batches(texts: Iterable[Text]) -> Iterator[list[Text]]:
    batch, length = [], 0
    for text in texts:
        batch.append(text)
        length += length_hint(text)
        if length > BATCH_LENGTH or len(batch) == BATCH:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def mean_vectors(vocabulary: Vocabulary, search: Search, texts: list[Text], unit: bool) -> Floats:
    """See ``WordVectors.mean_vectors``."""
    out = np.empty((len(texts), search.stored.shape[1]), np.float32)
    empty: list[int] = []
    start = 0
    for batch in batches(texts):
        words = words_of(vocabulary, batch, start)
        table, rows = word_vectors(vocabulary, search, list(chain.from_iterable(words)))
        lengths = np.array(list(map(len, words)), np.int64)
        means = out[start : start + len(batch)]
        unknown, finite = _search.mean_rows(table, rows, lengths, unit, means)
        if not finite:
            search.check()
        empty += (start + at for at in unknown)
        start += len(batch)
    if empty:
        warn(
            f"{len(empty):,} of {len(texts):,} texts have no known word and get a zero vector, "
            f"first text {empty[0]}: {texts[empty[0]]!r:.60}"
            + (f"; {vocabulary.examples()}" if len(empty) == len(texts) else "")
        )
    return out


def words_of(vocabulary: Vocabulary, texts: list[Text], first: int) -> list[Sequence[Key]]:
    """Split texts as the training text was. ``first`` is the first one's position, for errors."""
    strings = [text for text in texts if isinstance(text, str)]
    rules = vocabulary.rules
    split = iter(rules.tokens_batch(strings) if rules else _guess_words(vocabulary, strings))
    words: list[Sequence[Key]] = []
    for position, text in enumerate(texts, first):
        if isinstance(text, str):
            words.append(next(split))
        elif isinstance(text, bytes) or not isinstance(text, (list, Iterable)):  # lists are quicker
            raise TypeError(f"text {position} is {text!r:.60}, not a string or a list of words")
        else:
            words.append(rules.join(list(text)) if rules else list(text))
    return words


def _guess_words(vocabulary: Vocabulary, texts: list[str]) -> list[list[str]]:
    """Split texts for imported vectors, whose files do not say how their text was split.

    A run between blanks counts as it is, or else without the punctuation around it, or else as
    the split "words" cuts it: ``U.S.``, ``Paris`` from ``Paris,``, and ``the`` from ``The``.
    If that too gives an unknown word, a model with n-grams composes the run in its own spelling.
    """
    runs = [text.split() for text in texts]
    known = vocabulary.rows
    repaired: dict[str, list[str]] = {}
    hard = {}
    for run in {run for run in chain.from_iterable(runs) if run not in known}:
        bare = run.strip("".join(char for char in run if category(char)[0] == "P"))
        if bare in known:
            repaired[run] = [bare]
        else:
            hard[run] = bare
    for run, words in zip(hard, TextRules().tokens_batch([*hard]) if hard else (), strict=True):
        is_composed = vocabulary.ngrams and not all(word in known for word in words)
        repaired[run] = [hard[run]] if is_composed else words
    if not repaired:
        return runs
    return [[word for run in text for word in repaired.get(run, (run,))] for text in runs]
