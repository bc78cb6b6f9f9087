"""The order in which an epoch visits the text, and how much of it is trained at a time.

People's files are sorted: by label, by topic, by date. Vectors trained in that order remember
it, so an epoch takes short pieces from all over the corpus instead.
"""

import math
from typing import NamedTuple

import numpy as np

from w2v._arrays import Doubles

PIECE_IDS = 256  # longer pieces mix less, and shorter ones fetch more rows for their borders
READING_PLACES = range(256, 384)  # how many places of the corpus are read at once
GOLDEN_RATIO = (math.sqrt(5) - 1) / 2

# For each number of streams, or of pairs of them, the windows between two uses of a noise word. It
# serves as many windows as a window has negatives, so that each brings just one new row into the
# cache. Windows that overlap should not share it, which costs accuracy on analogies. So the spacing
# has no factor in common with the streams, and a noise word goes from one stream to another.
NOISE_SPACING = {1: 11, 2: 7, 3: 4, 4: 3, 5: 3}
# In skip-gram, this many context words share their negatives. A noise word that met hundreds in
# a row would soon be out of their way, and no longer hold their vectors in check.
PORTION = 16

CACHED_FLOATS = 1000  # the streams times the dimension, for which a batch's rows fit the L1 cache
# Steps of one batch that share a row add up. These bound the rate times the expected number of
# steps that share a word's row, and that share the root of a Huffman tree, which all of them do.
WORD_LOAD, ROOT_LOAD = 0.0125, 0.25


def jump(n_pieces: int) -> int:
    """Choose how many pieces lie between one that is trained and the next, counting round.

    The jump is near the golden ratio of the corpus, so any few turns cover it evenly. It is also
    the inverse of a number of READING_PLACES, so after that many turns comes the piece just
    after the first. A corpus on disk is thus read in order, from each of those places on.
    """
    jumps = (pow(n, -1, n_pieces) for n in READING_PLACES if math.gcd(n, n_pieces) == 1)
    return min(jumps, key=lambda jump: abs(jump / n_pieces - GOLDEN_RATIO))


class Streams(NamedTuple):
    """How many windows are trained side by side."""

    number: int
    paired: bool  # each two of them share their negatives, and so take one step together
    few_words: bool  # so few that even two steps side by side would often share a row

    @property
    def noise_spacing(self) -> int:
        return NOISE_SPACING[self.number // 2 if self.paired else self.number]


def choose_streams(
    kept: Doubles, rate: float, dim: int, *, has_tree: bool, can_pair: bool
) -> Streams:
    """``kept`` is how often each word is trained."""
    same_word = float(np.square(kept / kept.sum()).sum())  # the chance that two draws are the same
    safe = min(WORD_LOAD / same_word, ROOT_LOAD if has_tree else math.inf) / rate
    # However wide the rows are, a pair reads fewer of them than its two windows would apart.
    cached = max(CACHED_FLOATS / dim, 2 if can_pair else 1)
    count = int(max(1, min(safe, cached, max(NOISE_SPACING))))
    paired = can_pair and count > 1
    return Streams(count - count % 2 if paired else count, paired, few_words=safe < 2)
