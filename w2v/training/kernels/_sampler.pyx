"""Every random choice of the fast engine: kept words, windows, negatives, initial vectors.

A choice is a hash of the seed, the epoch and the place in the corpus. So there is no generator
to share or to save, and two threads agree about the words on the border between their chunks.
"""

cimport cython

from w2v.training.kernels.simd cimport prefetch_to_read

import numpy as np

cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15ULL
cdef enum:
    KEEP, WINDOW, NOISE, INITIAL  # independent streams
cdef enum:
    MAX_SPACING = 64
    AHEAD = 64


cdef inline uint64_t random_bits(uint64_t key, uint64_t index) noexcept nogil:
    """Output `index` of the SplitMix64 generator that starts at `key`."""
    cdef uint64_t z = key + index * GOLDEN
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline uint64_t stream(uint64_t seed, int64_t epoch, int purpose) noexcept nogil:
    return random_bits(random_bits(seed, 1), 4 * epoch + purpose + 1)


cdef inline uint64_t scale(uint64_t bits, uint64_t n) noexcept nogil:
    """Map 64 random bits to [0, n), as a number with 32 bits of fraction."""
    return (bits >> 32) * n + (((bits & 0xFFFFFFFFULL) * n) >> 32)


@cython.final
cdef class Chunk:
    """Room for what `sampler` draws from `capacity` ids."""

    def __init__(self, Sampler sampler, Py_ssize_t capacity):
        self.words, self.left, self.right = np.empty(
            (3, capacity + 2 * sampler.margin + 2), np.int32
        )
        self.noise = np.empty(capacity + sampler.negatives * sampler.spacing, np.int32)

    def set_window(self, context, centre, negatives, spacing):
        """Hold just this sample."""
        cdef int n = len(context)
        np.asarray(self.words)[:n + 1] = [*context, centre]
        self.first, self.stop, self.size = n, n + 1, n + 1
        self.left[n], self.right[n] = n, 0
        self.noise_size = len(negatives) * spacing
        np.asarray(self.noise)[:self.noise_size] = np.repeat(negatives, spacing)


@cython.final
cdef class Sampler:
    """Turns stretches of `ids` into chunks.

    Word w is kept with probability keep[w + 1] / 2^31. keep[0] serves the sentence end, -1, and
    the last entry all later words, so that the table stays in the cache.
    `alias` is the noise distribution from `alias_table`. No window needs more than `margin`
    words from beyond either end of a chunk.
    """

    def __init__(self, ids, keep, alias, uint64_t seed, window, margin, shrink, negatives):
        self.ids, self.keep, self.alias = ids, keep, alias
        self.seed, self.window, self.shrink, self.negatives = seed, window, shrink, negatives
        self.margin = margin
        # Each noise word serves as many centres as a centre has negatives, so a centre brings
        # just one new row into the cache. Those centres lie too far apart to share a context
        # word: reusing negatives between overlapping windows costs accuracy on analogies.
        self.spacing = min(2 * window + 1, MAX_SPACING)

    def samples(self, epoch, start, stop):
        """List (centre, context words, negatives) for ids[start:stop], as training sees them."""
        cdef Chunk chunk = Chunk(self, stop - start)
        self.draw(chunk, epoch, start, stop)
        words, noise = np.asarray(chunk.words).tolist(), np.asarray(chunk.noise).tolist()
        return [
            (
                words[i],
                words[i - chunk.left[i]:i] + words[i + 1:i + 1 + chunk.right[i]],
                [noise[i - chunk.first + k * self.spacing] for k in range(self.negatives)],
            )
            for i in range(chunk.first, chunk.stop)
        ]

    cdef int extend(self, int32_t* out, uint64_t key, int64_t at, int step) noexcept nogil:
        """Copy kept words from `at`, in direction `step`, to the sentence's or window's end."""
        cdef Py_ssize_t n = 0, last = self.keep.shape[0] - 1
        while 0 <= at < self.ids.shape[0] and self.ids[at] >= 0 and n < self.margin:
            out[n] = self.ids[at]
            n += random_bits(key, at) >> 33 < self.keep[min(self.ids[at] + 1, last)]
            at += step
        return n

    cdef void draw(self, Chunk chunk, int64_t epoch, int64_t start, int64_t stop) noexcept nogil:
        cdef int32_t* words = &chunk.words[0]
        cdef int32_t* left = &chunk.left[0]
        cdef int32_t* right = &chunk.right[0]
        cdef const int32_t* ids = &self.ids[0]
        cdef const uint32_t* keep = &self.keep[0] + 1
        cdef uint64_t key = stream(self.seed, epoch, KEEP)
        cdef uint64_t window = self.window
        cdef int64_t at
        cdef int32_t word, last = self.keep.shape[0] - 2
        cdef Py_ssize_t i, n, run, reach, joined
        cdef bint shrink = self.shrink

        n = chunk.first = self.extend(words, key, start - 1, -1)
        for i in range(n // 2):
            words[i], words[n - 1 - i] = words[n - 1 - i], words[i]
        # No branches here: they could not be predicted. `run` counts the sentence's kept words.
        run = n
        for at in range(start, stop):
            prefetch_to_read(ids + at + 256)
            word = ids[at]
            words[n], left[n] = word, run
            i = random_bits(key, at) >> 33 < keep[min(word, last)]
            n += i
            run = (run + i) & ~(word >> 31)
        chunk.stop = n
        chunk.size = n + self.extend(words + n, key, stop, 1)

        key = stream(self.seed, epoch, WINDOW) + <uint64_t>start * GOLDEN
        joined = run > 0  # does the next kept word belong to this sentence?
        run = chunk.size - n - 1
        for i in range(n - 1, chunk.first - 1, -1):
            run = (run + 1) & -joined
            joined = left[i] > 0
            reach = window
            if shrink:
                reach = 1 + (((random_bits(key, i - chunk.first) >> 32) * window) >> 32)
            left[i], right[i] = min(left[i], reach), min(run, reach)

        chunk.noise_size = 0
        if self.negatives:
            chunk.noise_size = n - chunk.first + (self.negatives - 1) * self.spacing
        self.draw_noise(
            &chunk.noise[0], chunk.noise_size, random_bits(stream(self.seed, epoch, NOISE), start)
        )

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


def fill_uniform(float[:, :] rows, Py_ssize_t first_row, uint64_t seed, float limit):
    """Draw `rows`, which start at `first_row` of their table, uniformly from (-limit, limit)."""
    cdef uint64_t key = stream(seed, 0, INITIAL)
    cdef Py_ssize_t row, d, dim = rows.shape[1]
    cdef float unit = limit / 2147483648.0
    with nogil:
        for row in range(rows.shape[0]):
            for d in range(dim):
                rows[row, d] = unit * <int32_t>(random_bits(key, (first_row + row) * dim + d) >> 32)
