# The original's stream of negatives, included by _core.pyx.
#
# For every negative the original seeds a new Mersenne Twister (MT19937) and takes one number from
# it. That number depends on just five of the generator's 624 state words, and the seeds are
# consecutive, so a block of them is worked out side by side in loops the compiler vectorises.

from libc.math cimport pow
from libc.stdint cimport uint32_t

cdef enum:
    BLOCK = 64


cdef inline uint32_t next_state_word(uint32_t x, uint32_t i) noexcept:
    """Word i of a freshly seeded state, from word i - 1. Word 0 is the seed."""
    return 1812433253U * (x ^ (x >> 30)) + i


cdef inline uint32_t mt_output(uint32_t x0, uint32_t x1, uint32_t x397) noexcept:
    """Output n of the generator, from state words n, n + 1 and n + 397."""
    cdef uint32_t y = (x0 & 0x80000000U) | (x1 & 0x7FFFFFFFU)
    cdef uint32_t z = x397 ^ (y >> 1) ^ ((y & 1U) * 0x9908B0DFU)
    z ^= z >> 11
    z ^= (z << 7) & 0x9D2C5680U
    z ^= (z << 15) & 0xEFC60000U
    return z ^ (z >> 18)


cdef void fill_unit_draws(uint32_t seed, double* draws) noexcept:
    """The first draw on [0, 1) of the generators seeded with seed, seed + 1, ..."""
    cdef uint32_t[BLOCK] x
    cdef uint32_t i, x0, x1, x2
    cdef double low, high
    cdef int lane
    for lane in range(BLOCK):
        x[lane] = seed + lane
    for i in range(1, 398):
        for lane in range(BLOCK):
            x[lane] = next_state_word(x[lane], i)
    for lane in range(BLOCK):
        x0 = seed + lane
        x1 = next_state_word(x0, 1)
        x2 = next_state_word(x1, 2)
        low = mt_output(x0, x1, x[lane])
        high = mt_output(x1, x2, next_state_word(x[lane], 398))
        draws[lane] = min((low + high * 2.0 ** 32) / 2.0 ** 64, 1.0 - 2.0 ** -53)


def first_unit_draw(int64_t seed):
    """The first draw on [0, 1) of a generator with this seed."""
    cdef double[BLOCK] draws
    fill_unit_draws(<uint32_t>seed, draws)
    return draws[0]


@cython.final
cdef class NegativeSampler:
    """Draws words in proportion to count ** 0.75, which gives rare words more than their share."""

    cdef readonly int64_t draws  # made so far in the model's life
    cdef int64_t rand_seed
    cdef double[::1] cumulative  # word i owns the stretch from cumulative[i - 1] to cumulative[i]
    cdef int32_t[BLOCK] ahead  # the next candidates, of which the last `left` are unused
    cdef int left

    def __init__(self, const int64_t[::1] counts, int64_t rand_seed, int64_t draws):
        cdef double total = 0.0
        cdef Py_ssize_t word
        if counts.shape[0] == 0:
            raise ValueError("there are no words to draw from")
        self.rand_seed, self.draws = rand_seed, draws
        self.cumulative = np.empty(counts.shape[0])
        for word in range(counts.shape[0]):
            total += pow(<double>counts[word], 0.75)
            self.cumulative[word] = total

    cdef int32_t draw(self, int32_t centre, int32_t target) noexcept:
        """The next negative, which is neither of these two words if there is any other."""
        cdef int32_t word
        if self.left == 0:
            self.draw_ahead()
        word = self.ahead[BLOCK - self.left]
        self.left -= 1
        self.draws += 1
        if word != centre and word != target:
            return word
        # Quirk: there is no second draw; the lowest allowed id stands in.
        for word in range(<int32_t>self.cumulative.shape[0]):
            if word != centre and word != target:
                return word
        return centre

    cdef void draw_ahead(self) noexcept:
        cdef double[BLOCK] points
        cdef int32_t span = <int32_t>self.cumulative.shape[0], half
        cdef int lane
        # Quirk: the seed counts twice, and the sum wraps at 32 bits.
        fill_unit_draws(<uint32_t>(2 * self.rand_seed + self.draws), points)
        for lane in range(BLOCK):
            points[lane] *= self.cumulative[span - 1]
            self.ahead[lane] = 0
        # Bisect for the word that owns each point: all at once, so that the reads overlap.
        while span > 1:
            half = span // 2
            for lane in range(BLOCK):
                self.ahead[lane] += half * (
                    self.cumulative[self.ahead[lane] + half - 1] <= points[lane]
                )
            span -= half
        self.left = BLOCK
