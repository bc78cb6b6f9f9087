"""Find collocations in the encoded corpus, and join them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from w2v._arrays import Int32s
from w2v._machine import parallel_map
from w2v.data import _ids
from w2v.data._lexicon import Packer
from w2v.data.rules import Pair, phrase
from w2v.data.scan import Scan, choose_vocabulary

MIN_NPMI = 0.5
MIN_PAIR_COUNT = 5
_LOAD = 0.25  # the sum that an average bucket gets, so that few reach 1 by chance
_MIN_BUCKETS, _MAX_BUCKETS = 1024, 1 << 31


def find_phrases(scan: Scan, min_count: int) -> tuple[Pair, ...]:
    """Return the frequent pairs whose normalised PMI reaches ``MIN_NPMI``, commonest first.

    ln(p(ab) / p(a)p(b)) / -ln p(ab) >= t means p(ab) >= (p(a)p(b)) ** (1 / (1 + t)), so the count
    that a pair needs is the product of one factor for each word. A first pass adds 1 / need to a
    hashed bucket for each occurrence, and a second counts only the pairs whose bucket reached 1.
    The result is exact, and memory follows the vocabulary rather than the number of distinct pairs.
    """
    least = max(min_count, MIN_PAIR_COUNT)
    counts = np.where(scan.counts >= least, scan.counts, 0)
    if not counts.any():
        return ()
    total = float(scan.counts.sum())
    factors = np.sqrt(total) * (counts / total) ** (1 / (1 + MIN_NPMI))
    words = np.zeros((len(counts) + 1, 2), np.float32)  # row 0 is the sentence's end
    words[1:, 0], words[1:, 1] = counts, 0.999 * factors  # rounding must never lose a pair
    expected_sum = (counts / np.maximum(factors**2, least)).sum()
    sketch = np.zeros(min(int(expected_sum / _LOAD) + _MIN_BUCKETS, _MAX_BUCKETS), np.uint16)
    for chunk in scan.store.chunks(overlap=1):
        _ids.sketch_pairs(chunk, words, least, sketch)

    tally = Scan()
    packer = Packer(tally.lexicon)
    for likely in parallel_map(
        lambda ids: _ids.likely_pairs(ids, words, sketch), scan.store.chunks(1), scan.threads
    ):
        packer.add_integers(likely, False, 0)
        tally.count(packer.finish())
    frequent = choose_vocabulary(tally.counts, tally.order, least)
    pairs = np.stack(np.divmod(np.array(tally.lexicon.keys(frequent), np.int64), 1 << 32), axis=1)
    pairs = pairs[tally.counts[frequent] >= factors[pairs].prod(axis=1)]
    keys = scan.lexicon.keys(pairs.astype(np.int32).ravel())
    names = [key for key in keys if isinstance(key, str)]
    if len(names) < len(keys):
        raise ValueError(
            "phrases= (--phrases) joins words, not integer ids; pass the ids as strings"
        )
    return tuple(zip(names[::2], names[1::2], strict=True))


def join_phrases(scan: Scan, pairs: Sequence[Pair]) -> None:
    """Join from the left, as ``TextRules.tokens`` does for later text."""
    if not pairs:
        return
    keys = (key for a, b in pairs for key in (a, b, phrase(a, b)))
    firsts, seconds, joined = scan.lexicon.encode(keys).reshape(-1, 3).T
    masks = np.zeros(len(scan.lexicon) + 1, np.uint64)
    np.bitwise_or.at(masks, firsts + 1, np.uint64(1) << (seconds % 64).astype(np.uint64))
    order = np.lexsort((seconds, firsts))
    starts = np.cumsum(np.bincount(firsts + 2, minlength=len(scan.lexicon) + 2), dtype=np.int64)
    seconds, joined = seconds[order], joined[order]

    def rewritten(chunks: Iterable[Int32s]) -> Iterator[Int32s]:
        rest: Int32s = np.empty(0, np.int32)
        for chunk in chunks:
            ids = np.concatenate([rest, chunk])
            n_written, n_read = _ids.join_pairs(ids, masks, starts, seconds, joined)
            rest = ids[n_read:]
            yield ids[:n_written]
        yield rest

    scan.rewrite(rewritten(scan.store.chunks()))
