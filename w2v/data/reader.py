"""Read any kind of input into a Corpus."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from w2v._progress import progress_bar
from w2v._warnings import warn
from w2v.data.corpus import Corpus
from w2v.data.phrases import find_phrases, join_phrases
from w2v.data.rules import TextRules
from w2v.data.scan import Scan, choose_vocabulary, default_min_count
from w2v.data.sources import Source, as_source
from w2v.settings import DEFAULT_SPLIT, TEXT, Settings

NEARLY_ALL = 0.95  # of the words; if so many are a sentence each, the input was misread


def read_corpus(
    source: object,
    *,
    rules: TextRules | None = None,
    known: Sequence[str | int] = (),
    pool: Callable[[Scan, Callable[[int], int]], int] | None = None,
    **keywords: Any,
) -> tuple[Corpus, TextRules]:
    """Read ``source`` once, and return it as ids with the rules that made its keys.

    Args:
        source: A ``Source``, or anything that ``as_source`` makes one of.
        rules: A saved model's rules, applied as they are.
        known: Keys that take the first ids, in this order, whatever their counts.
        pool: For a source that is a share of a larger text. ``pool(scan, choose)`` gives the
            scan the counts of all that text, and returns ``choose`` of its length: the min_count.
        keywords: The text settings of ``w2v.train``, and ``threads`` and ``progress``.
    """
    given = Settings(**keywords)
    source = source if isinstance(source, Source) else as_source(source, given)
    settings = Settings(**{**source.defaults, **given.of(TEXT)})
    chosen = _old_rules(rules, given) if rules else TextRules(settings.split)
    chosen.segment("")  # a missing extra fails now

    def choose_min_count(n_tokens: int) -> int:
        tuned = source.tuned(n_tokens).get("min_count")
        return settings.min_count or tuned or default_min_count(n_tokens)

    if not chosen.phrases and (ready := source.encoded(known)):
        return ready, rules or TextRules("whitespace")
    with progress_bar(bool(given.progress), desc="reading", leave=False, delay=0.5) as advance:
        scan = Scan(known, given.threads or 1, advance)
        # The config of a model of text may be used for token lists, if its split is a usual one.
        scan.must_be_text = given.split not in (None, DEFAULT_SPLIT, "whitespace") and not rules
        with closing(scan.store):
            source.scan(scan, chosen)
            for pairs in chosen.phrases if source.has_phrases else ():
                join_phrases(scan, pairs)
            min_count = pool(scan, choose_min_count) if pool else None
            if not len(scan.order):
                raise ValueError("the corpus has no words")
            min_count = min_count or choose_min_count(int(scan.counts.sum()))
            if scan.has_token_lists:
                chosen = rules or TextRules("whitespace")
            for _ in range(0 if rules else given.phrases or 0):
                if not (pairs := find_phrases(scan, min_count)):
                    break
                join_phrases(scan, pairs)
                chosen = replace(chosen, phrases=(*chosen.phrases, pairs))
            corpus = _encode(scan, min_count, settings.max_vocab_size)
            return corpus, replace(chosen, min_count=min_count)


def _old_rules(rules: TextRules, given: Settings) -> TextRules:
    """An update keeps the old split and phrases, so that the old words keep their meaning."""
    if given.phrases not in (None, 0, len(rules.phrases)):
        raise ValueError(
            "phrases= (--phrases) is only for a new model: an update keeps start_from's own "
            "phrases, or its lack of them, so that the old words keep their meaning"
        )
    if given.split == DEFAULT_SPLIT != rules.split:  # as another model's config has it, unasked
        warn(f"an update keeps start_from's own split, so split={DEFAULT_SPLIT!r} is not used")
        return rules
    return rules.with_split(given.split)


def _encode(scan: Scan, min_count: int, max_vocab_size: int | None) -> Corpus:
    chosen = choose_vocabulary(scan.counts, scan.order, min_count, max_vocab_size, scan.n_known)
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
    if n_sentences > max(NEARLY_ALL * counts.sum(), 1):
        warn(
            "nearly every sentence has only one word of the vocabulary, and so no context; "
            "a sentence is a whole line or string, or a list of separate tokens"
        )
    return Corpus(ids, counts, scan.lexicon.keys(chosen))
