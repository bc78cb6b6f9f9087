"""A corpus that has been read and counted, to look at and to train on any number of times."""

from collections.abc import Iterable, Sequence
from contextlib import closing

import numpy as np

from w2v._machine import usable_cores
from w2v.data.corpus import SENTENCE_END, Corpus
from w2v.data.rules import TextRules
from w2v.data.scan import Scan, choose_vocabulary
from w2v.data.sources import Source, as_source
from w2v.settings import Settings


class Tokens(Source):
    """``words`` and ``counts`` are the vocabulary's. The totals count every word that was read."""

    maker = "w2v.tokens"

    def __init__(self, corpus: object, min_count: int, words: list[str | int] | None) -> None:
        source, known = as_source(corpus, Settings()), words or []
        scan = Scan(known, usable_cores())
        with closing(scan.store):
            source.scan(scan, TextRules("whitespace"))
            self.n_tokens = int(scan.counts.sum())
            ends = (ids == SENTENCE_END for ids in scan.store.chunks(overlap=1))
            self.n_sentences = sum(int(np.count_nonzero(at[1:] > at[:-1])) for at in ends)
            size = None if words is None else len(known)
            chosen = choose_vocabulary(scan.counts, scan.order, min_count, size, len(known))
            self.counts, self.words = scan.counts[chosen], words or scan.lexicon.keys(chosen)
            self.corpus = Corpus(scan.renumber(chosen), self.counts, self.words)
        self.paths, self.defaults, self.metadata = source.paths, {}, source.metadata

    def __repr__(self) -> str:
        return f"<{self.n_tokens:,} tokens in {self.n_sentences:,} sentences>"

    def encoded(self, known: Sequence[str | int]) -> Corpus | None:
        return self.corpus if known == self.words and self.counts.any() else None

    def scan(self, scan: Scan, rules: TextRules) -> None:
        scan.has_token_lists = True
        # SENTENCE_END is -1, and so picks the last entry.
        new_ids = np.append(scan.lexicon.encode(self.words), np.int32(SENTENCE_END))
        for rows in self.corpus.blocks():
            scan.add_ids(new_ids[self.corpus.ids[rows]])


def tokens(
    corpus: object, *, min_count: int = 1, words: Iterable[str | int] | None = None
) -> Tokens:
    """Read and count a corpus of token lists, or of text whose words lie between blanks.

    Args:
        corpus: Anything that ``train`` takes.
        min_count: Leave out rarer words. The rest are listed by falling count.
        words: Keep just these, in this order, whatever their counts.
    """
    if isinstance(words, str):
        raise TypeError(f"words must be a list, such as [{words!r:.60}]")
    least = Settings(min_count=min_count).min_count or 1
    return Tokens(corpus, least, None if words is None else list(words))
