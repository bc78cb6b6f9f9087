"""Every random choice of the fast engine: order, kept words, windows, negatives, first vectors.

A choice is a hash of the seed, the epoch and the place in the corpus. So there is no generator
to share or to save, and neighbouring pieces agree about the words on their border.
"""

cimport cython

from w2v._simd.simd cimport prefetch_to_read

import numpy as np

include "../../_random.pxi"

cdef enum:
    KEEP, WINDOW, NOISE, INITIAL, ORDER, N_PURPOSES  # each has random numbers of its own
cdef enum:
    AHEAD = 64  # noise words are drawn this far ahead, so that their buckets can be prefetched
    IDS_PER_CACHE_LINE = 16


cdef inline uint64_t key_for(uint64_t seed, int64_t epoch, int purpose) noexcept nogil:
    return random_bits(random_bits(seed, 1), N_PURPOSES * epoch + purpose + 1)


@cython.final
cdef class Chunk:
    """Room for what `sampler` draws at a time."""

    def __init__(self, Sampler sampler):
        longest_piece = sampler.ids.shape[0] // (sampler.n_chunks * sampler.pieces) + 1
        n_windows = sampler.pieces * longest_piece + sampler.streams
        portions = (2 * <int64_t>sampler.margin - 1) // sampler.portion + 1
        self.words = np.empty(sampler.pieces * (longest_piece + 2 * sampler.margin) + 2, np.int32)
        self.inputs = self.words if sampler.document_ends is None else self.words.copy()
        self.noise = np.empty(n_windows * portions + sampler.negatives * sampler.spacing, np.int32)
        self.room = np.empty((2, n_windows, sizeof(Window) // 4), np.int32)
        self.windows, self.whole = <Window*>&self.room[0, 0, 0], <Window*>&self.room[1, 0, 0]

    def set_window(self, context, centre, negatives, spacing):
        """Hold just this sample."""
        cdef int n = len(context)
        np.asarray(self.words)[:n + 1] = [*context, centre]
        self.size, self.n_windows = n + 1, 1
        self.windows[0] = Window(n, n, 0, 0)
        self.noise_size = len(negatives) * spacing
        np.asarray(self.noise)[:self.noise_size] = np.repeat(negatives, spacing)


@cython.final
cdef class Sampler:
    """Cuts `ids` into `n_chunks * pieces` equal pieces, and draws chunks of `pieces` pieces each.

    Each piece lies `jump` pieces beyond the one before it, counted round and round the corpus.
    A chunk's windows are dealt into `streams`, which the kernel trains side by side.

    Word w is kept with probability keep[w + 1] / 2^31. keep[0] serves the sentence end, -1, and
    the last entry all later words, so that the table stays in the cache.
    No window needs more than `margin` words from beyond either end of a piece.

    `alias` is the noise distribution from `alias_table`. Each `portion` of a window's context
    words has negatives of its own: negative k of portion q is the chunk's noise word number
    window.noise + q * noise_streams + k * spacing. If the streams are `paired`, each two of them
    share their negatives.

    With `document_ends`, a window's one input is its document's row; see documents.pxi.
    """

    def __init__(
        self, ids, keep, alias, uint64_t seed, *, n_chunks, pieces, jump, streams, window, margin,
        shrink, negatives, portion, spacing, paired, document_ends=None
    ):
        if not 1 <= streams <= MAX_STREAMS:
            raise ValueError(f"there must be 1 to {MAX_STREAMS} streams, not {streams}")
        self.ids, self.keep, self.alias, self.seed = ids, keep, alias, seed
        self.n_chunks, self.pieces, self.jump, self.streams = n_chunks, pieces, jump, streams
        self.noise_streams = streams // 2 if paired else streams
        self.window, self.margin, self.shrink = window, margin, shrink
        self.negatives, self.portion, self.spacing = negatives, portion, spacing
        self.document_ends = document_ends

    def samples(self, epoch, number):
        """List a chunk's (centre, context words, negatives), one for each portion of a window."""
        cdef Chunk chunk = Chunk(self)
        cdef Window window
        self.draw(chunk, epoch, number)
        words, noise = np.asarray(chunk.words).tolist(), np.asarray(chunk.noise).tolist()
        inputs = np.asarray(chunk.inputs).tolist()
        samples = []
        for window in chunk.windows[:chunk.n_windows]:
            at = window.centre
            context = inputs[at - window.left:at] + inputs[at + 1:at + 1 + window.right]
            for q, start in enumerate(range(0, len(context), self.portion)):
                first = window.noise + q * self.noise_streams
                negatives = noise[first:first + self.negatives * self.spacing:self.spacing]
                samples.append((words[at], context[start:start + self.portion], negatives))
        return samples

    cdef (int64_t, int64_t) piece(self, int64_t epoch, int64_t turn) noexcept nogil:
        """Where the piece starts and stops that has this turn in the epoch."""
        cdef uint64_t n_pieces = self.n_chunks * self.pieces
        cdef uint64_t first = key_for(self.seed, epoch, ORDER) % n_pieces
        cdef int64_t piece = (first + turn * self.jump) % n_pieces
        cdef int64_t size = self.ids.shape[0] // n_pieces, longer = self.ids.shape[0] % n_pieces
        cdef int64_t start = piece * size + min(piece, longer)
        return start, start + size + (piece < longer)

    cdef void draw(self, Chunk chunk, int64_t epoch, int64_t number) noexcept nogil:
        cdef int64_t turn, at, stop
        chunk.size = chunk.n_windows = 0
        for turn in range(number * self.pieces, (number + 1) * self.pieces):
            at, stop = self.piece(epoch, turn + 1)
            while at < stop:
                prefetch_to_read(&self.ids[at])
                at += IDS_PER_CACHE_LINE
            if self.document_ends is None:
                self.add_piece(chunk, epoch, turn)
            else:
                add_document_piece(self, chunk, epoch, turn)
        self.deal_windows(chunk, random_bits(key_for(self.seed, epoch, WINDOW), number))
        self.draw_noise(
            &chunk.noise[0], chunk.noise_size, random_bits(key_for(self.seed, epoch, NOISE), number)
        )

    cdef int extend(self, int32_t* out, uint64_t key, int64_t at, int step) noexcept nogil:
        """Copy kept words from `at`, in direction `step`, to the sentence's or window's end."""
        cdef Py_ssize_t n = 0, last = self.keep.shape[0] - 1
        while 0 <= at < self.ids.shape[0] and self.ids[at] >= 0 and n < self.margin:
            out[n] = self.ids[at]
            n += random_bits(key, at) >> 33 < self.keep[min(self.ids[at] + 1, last)]
            at += step
        return n

    cdef void add_piece(self, Chunk chunk, int64_t epoch, int64_t turn) noexcept nogil:
        """Add the piece's kept words, each with a window as wide as its sentence."""
        cdef int64_t at, start, stop
        start, stop = self.piece(epoch, turn)
        cdef uint64_t key = key_for(self.seed, epoch, KEEP)
        cdef int32_t* words = &chunk.words[chunk.size]
        cdef Window* whole = chunk.whole + chunk.n_windows
        cdef const int32_t* ids = &self.ids[0]
        cdef const uint32_t* keep = &self.keep[0] + 1
        cdef int32_t word, last = self.keep.shape[0] - 2
        cdef Py_ssize_t i, kept, joined, n = 0
        cdef Py_ssize_t run = self.extend(words, key, start - 1, -1), first = chunk.size + run
        for i in range(run // 2):
            words[i], words[run - 1 - i] = words[run - 1 - i], words[i]
        words += run
        # No branches here: they could not be predicted. `run` counts the sentence's kept words.
        for at in range(start, stop):
            word = ids[at]
            words[n], whole[n].left = word, run
            kept = random_bits(key, at) >> 33 < keep[min(word, last)]
            n += kept
            run = (run + kept) & ~(word >> 31)

        joined = run > 0  # does the next kept word belong to this sentence?
        run = self.extend(words + n, key, stop, 1)
        chunk.size = first + n + run
        chunk.n_windows += n
        for i in range(n - 1, -1, -1):
            run &= -joined
            whole[i].centre, whole[i].right = first + i, run
            joined = whole[i].left > 0
            run += 1

    cdef void deal_windows(self, Chunk chunk, uint64_t key) noexcept nogil:
        """Cut the windows into streams, interleave those, and give each window size and noise.

        Windows that train side by side draw one size, so that they take equally many steps.
        """
        cdef Py_ssize_t streams = self.streams, i, s, noise = 0
        cdef Py_ssize_t length = (chunk.n_windows + streams - 1) // streams
        cdef bint paired = self.noise_streams < streams
        cdef Window* out = chunk.windows
        cdef Window window
        cdef uint64_t widest = self.window
        cdef int32_t reach = widest, most, portion = self.portion
        for i in range(chunk.n_windows, streams * length):
            chunk.whole[i] = Window(0, 0, 0, 0)
        chunk.n_windows = streams * length
        for i in range(length):
            if self.shrink:
                reach = 1 + (((random_bits(key, i) >> 32) * widest) >> 32)
            most = 0
            for s in range(streams):
                window = chunk.whole[s * length + i]
                out[s].centre, out[s].noise = window.centre, noise + (s >> paired)
                out[s].left, out[s].right = min(window.left, reach), min(window.right, reach)
                most = max(most, out[s].left + out[s].right)
            noise += self.noise_streams * ((most - 1) // portion + 1 if most > portion else 1)
            out += streams
        chunk.noise_size = noise + (self.negatives - 1) * self.spacing if self.negatives else 0

    cdef void draw_noise(self, int32_t* noise, Py_ssize_t size, uint64_t key) noexcept nogil:
        cdef const uint32_t* alias = &self.alias[0, 0]
        cdef uint64_t drawn[AHEAD]
        cdef uint64_t n_words = self.alias.shape[0], bucket, other, own
        cdef Py_ssize_t i
        for i in range(-<int>AHEAD, size):  # training has pushed the table out of the cache
            if i >= 0:
                bucket = drawn[i & (AHEAD - 1)] >> 32
                own = <uint32_t>drawn[i & (AHEAD - 1)] < alias[2 * bucket]
                other = alias[2 * bucket + 1]
                noise[i] = other ^ ((other ^ bucket) & -own)
            drawn[i & (AHEAD - 1)] = scale(random_bits(key, i + AHEAD), n_words)
            prefetch_to_read(alias + 2 * (drawn[i & (AHEAD - 1)] >> 32))


include "documents.pxi"


def fill_uniform(float[:, :] rows, Py_ssize_t first_row, uint64_t seed, float limit):
    """Draw `rows`, which start at `first_row` of their table, uniformly from (-limit, limit)."""
    cdef uint64_t key = key_for(seed, 0, INITIAL)
    cdef Py_ssize_t row, d, dim = rows.shape[1]
    cdef float unit = limit / 2147483648.0
    with nogil:
        for row in range(rows.shape[0]):
            for d in range(dim):
                rows[row, d] = unit * <int32_t>(random_bits(key, (first_row + row) * dim + d) >> 32)
