"""Read any kind of input into a Corpus."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from w2v._checks import whole_number
from w2v.data.corpus import Corpus
from w2v.data.rules import Split, TextRules
from w2v.data.scan import Scan, choose_vocabulary, default_min_count
from w2v.data.sources import scan_source

if TYPE_CHECKING:
    from w2v.data.shares import Share


def read_corpus(
    source: str | os.PathLike[str] | Iterable[Any],
    *,
    split: Split | None = None,
    column: str | None = None,
    encoding: str | None = None,
    phrases: int | None = None,
    min_count: int | None = 5,
    max_vocab_size: int | None = None,
    threads: int = 1,
    rules: TextRules | None = None,
    known: Sequence[str | int] = (),
    progress: bool = False,
    share: "Share | None" = None,
) -> tuple[Corpus, TextRules]:
    """Read ``source`` once, and return it as ids with the rules that made its keys.

    Args:
        source: A file, a folder, "-" for standard input, ``Path``s, or an iterable of sentences.
        phrases: The number of passes that join pairs of words; True is one.
        min_count: None chooses by the corpus's size. The rules returned hold the value used.
        max_vocab_size: A cap on all words, though known words are never dropped.
        rules: A saved model's rules, applied as they are.
        known: Keys that take the first ids, in this order, whatever their counts.
        share: Read only this part of ``source``. The words and counts are still those of all.
    """
    passes = whole_number("phrases", 1 if phrases is True else phrases or 0, 0)
    if min_count is not None:
        min_count = whole_number("min_count", min_count, 1)
    if max_vocab_size is not None:
        max_vocab_size = whole_number("max_vocab_size", max_vocab_size, 1)
    threads = whole_number("threads", threads, 1)
    if rules is not None and passes:
        raise ValueError("phrases= (--phrases) cannot be used: the saved model's own phrases apply")
    if not isinstance(column, str | None):
        raise TypeError(f"column must be a column's name, not {column!r}")
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise ValueError(f"there is no text encoding named {encoding!r}") from None
    chosen = rules.with_split(split) if rules else TextRules("words" if split is None else split)
    chosen.segment("")  # a missing extra fails now

    with _progress(progress) as on_ids, closing((scan := Scan(known, threads, on_ids)).store):
        allow_tokens = split is None or rules is not None
        has_tokens = scan_source(scan, source, chosen, column, encoding, allow_tokens, share)
        _join_saved_phrases(scan, chosen)
        if share:
            has_tokens, min_count = share.pool(scan, has_tokens, min_count, len(known))
        if has_tokens:
            chosen = rules or TextRules("whitespace")
        if not len(scan.order):
            raise ValueError("the corpus has no words")
        min_count = min_count or default_min_count(int(scan.counts.sum()))
        chosen = replace(_with_phrases(scan, chosen, passes, min_count), min_count=min_count)
        return _encode(scan, min_count, max_vocab_size, len(known)), chosen


def _join_saved_phrases(scan: Scan, rules: TextRules) -> None:
    for pairs in rules.phrases:
        from w2v.data.phrases import join_phrases

        join_phrases(scan, pairs)


def _with_phrases(scan: Scan, rules: TextRules, passes: int, min_count: int) -> TextRules:
    if not passes:
        return rules
    from w2v.data.phrases import find_phrases, join_phrases

    for _ in range(passes):
        if not (pairs := find_phrases(scan, min_count)):
            break
        join_phrases(scan, pairs)
        rules = replace(rules, phrases=(*rules.phrases, pairs))
    return rules


def _encode(scan: Scan, min_count: int, max_vocab_size: int | None, n_known: int) -> Corpus:
    chosen = choose_vocabulary(scan.counts, scan.order, min_count, max_vocab_size, n_known)
    counts = scan.counts[chosen]
    if not counts.any():
        highest = scan.counts.max()
        if highest >= min_count:
            raise ValueError(
                f"max_vocab_size={max_vocab_size} (--max-vocab-size) leaves no room for a new word"
            )
        raise ValueError(
            f"no word occurs min_count={min_count} times (the highest count is {highest}); "
            "lower min_count (--min-count)"
        )
    ids = scan.renumber(chosen)
    n_sentences = len(ids) - counts.sum()
    if n_sentences > max(0.95 * counts.sum(), 1):
        warnings.warn(
            "nearly every sentence has only one word of the vocabulary, and so no context; "
            "a sentence is a whole line or string, or a list of separate tokens",
            stacklevel=4,
        )
    return Corpus(ids, counts, scan.lexicon.keys(chosen))


@contextmanager
def _progress(show: bool) -> Iterator[Callable[[int], object]]:
    if not show:
        yield lambda n: None
        return
    from tqdm import tqdm

    with tqdm(desc="reading", unit=" words", unit_scale=True, leave=False, delay=0.5) as bar:
        yield bar.update
