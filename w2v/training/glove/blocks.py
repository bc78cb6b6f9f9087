"""The cells of the co-occurrence matrix, arranged so that threads never share a row.

A word's group is its id modulo a power of two. In round r, group g meets group g XOR r, and the
cells between those two are one thread's task. No group has two tasks in a round, so the result
does not depend on which thread is faster.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from w2v._arrays import Floats, Int32s, Int64s
from w2v._machine import parallel_map
from w2v.data.corpus import Corpus
from w2v.settings import Settings
from w2v.training.glove import counting
from w2v.training.glove._counts import make_cells
from w2v.training.kernels import _sampler

# Each round brings every row into the cache once, so groups are few.
MIN_GROUPS, MAX_GROUPS = 16, 256
# Long stretches with the same contexts cost accuracy on analogies. Four bands, with the steps in
# a new order each epoch, do as well as shuffling single cells.
MIN_BANDS = 4
# A small corpus gets fewer of both, or Python's share of the time would dominate.
MIN_BLOCK_IDS, MIN_BAND_CELLS = 256, 1 << 15
BAND_CELLS, BAND_WORK = 1 << 20, 1 << 27  # these bound a task's memory, and its time


class Blocks:
    """Each group's rows are shuffled and cut into bands, and each band by its contexts' groups.

    A row's cells in one block stay together, so its vectors stay in the cache.
    """

    def __init__(
        self, corpus: Corpus, settings: Settings, weight_exponent: float, workers: int, threads: int
    ) -> None:
        groups = 1
        while groups < min(max(MIN_GROUPS, 2 * workers), MAX_GROUPS):
            if groups**2 * MIN_BLOCK_IDS > len(corpus.ids):
                break
            groups *= 2
        self._groups, self._seed = groups, settings.rand_seed
        words, firsts = _shuffled_groups(len(corpus.counts), groups, settings.rand_seed)
        matrix = counting.count(corpus, settings.window_size, words, threads)
        largest = int(np.diff(matrix.starts[firsts]).max())
        self._bands = max(
            min(MIN_BANDS, largest // MIN_BAND_CELLS),
            1 + largest // min(BAND_CELLS, BAND_WORK // settings.embed_dim),
        )
        self.steps = groups * self._bands
        self._edges: list[list[int]] = []  # for each group and band, where its blocks start
        self._weighting = settings.x_max, weight_exponent
        self.cells = counting.stored(self._arrange(matrix, firsts, threads), 4)

    def order(self, epoch: int) -> list[int]:
        """List the steps in the order that this epoch takes them."""
        keys = _random_keys(self.steps, self._seed, 1 + epoch)
        return [int(step) for step in np.argsort(keys, kind="stable")]

    def tasks(self, step: int) -> list[list[Int32s]]:
        """List the step's tasks, which share no word. Each is one or two blocks of cells."""
        round_, band = divmod(step, self._bands)
        if round_ == 0:  # each group meets itself
            return [[self._block(g, band, g)] for g in range(self._groups)]
        pairs = [(g, g ^ round_) for g in range(self._groups) if g < g ^ round_]
        return [[self._block(a, band, b), self._block(b, band, a)] for a, b in pairs]

    def _block(self, word_group: int, band: int, context_group: int) -> Int32s:
        edges = self._edges[word_group * self._bands + band]
        return self.cells[edges[context_group] : edges[context_group + 1]]

    def _arrange(self, matrix: counting.Matrix, firsts: Int64s, threads: int) -> Iterator[Int32s]:
        def band(rows: slice) -> tuple[Int32s, Int64s]:
            words, starts = matrix.words[rows], matrix.starts[rows.start :]
            return make_cells(words, starts, matrix.entries, self._groups, *self._weighting)

        bands = [
            slice(start, stop)
            for first, last in pairwise(firsts)
            for start, stop in pairwise(
                first + counting.cut(matrix.starts[first : last + 1], self._bands)
            )
        ]
        size = 0
        for cells, edges in parallel_map(band, bands, min(threads, len(bands))):
            self._edges.append((size + edges).tolist())
            size += len(cells)
            yield cells


def _random_keys(size: int, seed: int, stream: int) -> Floats:
    """NumPy's generators may change between its versions; the sampler's hash does not."""
    keys = np.empty((size, 1), np.float32)
    _sampler.fill_uniform(keys, 0, ((1 + stream) << 32) + seed % 2**32, 1)
    return keys[:, 0]


def _shuffled_groups(vocab_size: int, groups: int, seed: int) -> tuple[Int32s, Int64s]:
    """Return the ids group by group, in a random order within each, and where groups start."""
    group = np.arange(vocab_size) % groups
    words = np.lexsort((_random_keys(vocab_size, seed, 0), group))
    firsts = np.searchsorted(group[words], np.arange(groups + 1))
    return words.astype(np.int32), firsts.astype(np.int64)
