"""Random walks over a graph in compressed rows.

Each walk has random numbers of its own, so it is the same whichever thread or rank makes it.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from w2v.data._lexicon cimport END

import numpy as np

include "../../_random.pxi"

cdef enum:
    ABREAST = 32  # walks that step in turn, so that their cache misses overlap
    SPARE_TRIES = 16


cdef inline uint64_t draw(uint64_t* state) noexcept nogil:
    state[0] += GOLDEN
    return random_bits(state[0], 0)


cdef inline double draw_below(uint64_t* state, double limit) noexcept nogil:
    return <int64_t> (draw(state) >> 11) * (1.0 / 9007199254740992.0) * limit  # 53 bits


def accumulate(const int64_t[::1] starts, double[::1] weights):
    """Replace each node's weights by their running totals."""
    cdef int64_t node, edge
    with nogil:
        for node in range(starts.shape[0] - 1):
            for edge in range(starts[node] + 1, starts[node + 1]):
                weights[edge] += weights[edge - 1]


@cython.final
cdef class Walker:
    """Node v leads to `targets[starts[v]:starts[v + 1]]`, which are sorted and all differ.

    `totals` are their weights from `accumulate`, or None. After a step from t, an edge's weight is
    multiplied by 1 / p if it leads back to t, by 1 if it leads where t also does, else by 1 / q.
    """

    cdef const int64_t[::1] starts
    cdef const int32_t[::1] targets
    cdef const double[::1] totals
    cdef bint is_weighted, is_biased
    cdef double back, near, far  # the three factors, scaled so that the greatest is 1
    cdef uint64_t key

    def __init__(self, starts, targets, totals, double p, double q, uint64_t seed):
        self.starts, self.targets, self.totals = starts, targets, totals
        self.is_weighted, self.is_biased = totals is not None, p != 1 or q != 1
        self.near = min(p, 1.0, q)
        self.back, self.far = self.near / p, self.near / q
        self.key = random_bits(seed, 2)  # training takes output 1

    def walk(self, int64_t first, int64_t stop, Py_ssize_t length, const int32_t[::1] ids):
        """Return the walks from number `first` to `stop`, each followed by a sentence's end.

        Walk i starts at node i modulo the number of nodes. Node v is written as `ids[v]`.
        """
        result = np.empty((stop - first) * (length + 1), np.int32)
        cdef int32_t[::1] out = result
        cdef int32_t[:, ::1] paths = np.empty((min(stop - first, ABREAST), length), np.int32)
        cdef Py_ssize_t n, i, step, size = 0
        with nogil:
            while first < stop:
                n = min(stop - first, ABREAST)
                self.walk_abreast(first, n, length, &paths[0, 0])
                for i in range(n):
                    for step in range(length):
                        if paths[i, step] == END:
                            break
                        out[size] = ids[paths[i, step]]
                        size += 1
                    out[size] = END
                    size += 1
                first += n
        return result[:size]

    cdef void walk_abreast(
        self, int64_t first, Py_ssize_t n, Py_ssize_t length, int32_t* paths
    ) noexcept nogil:
        """Fill a row of `paths` for each of n walks. Beyond a dead end, a row holds END."""
        cdef uint64_t[ABREAST] states
        cdef int64_t[ABREAST] lows, degrees
        cdef Py_ssize_t i, step
        cdef int32_t node
        cdef int32_t* at
        for i in range(n):
            states[i] = random_bits(self.key, first + i)
            paths[i * length] = (first + i) % (self.starts.shape[0] - 1)
        for step in range(1, length):
            for i in range(n):
                node = paths[i * length + step - 1]
                lows[i] = self.starts[max(node, 0)]
                degrees[i] = self.starts[node + 1] - lows[i]  # 0 for END, which is -1
            for i in range(n):
                at = &paths[i * length + step]
                if degrees[i] == 0:
                    at[0] = END
                elif self.is_biased and step > 1:
                    at[0] = self.choose(lows[i], degrees[i], (at - 2)[0], &states[i])
                else:
                    at[0] = self.propose(lows[i], degrees[i], &states[i])

    cdef inline int32_t propose(self, int64_t low, int64_t degree, uint64_t* state) noexcept nogil:
        """Follow one of the `degree` edges that begin at `low`, by weight alone."""
        if not self.is_weighted:
            return self.targets[low + (scale(draw(state), degree) >> 32)]
        cdef double point = draw_below(state, self.totals[low + degree - 1])
        cdef int64_t half
        while degree > 1:
            half = degree >> 1
            low += half * (self.totals[low + half - 1] <= point)
            degree -= half
        return self.targets[low]

    cdef int32_t choose(
        self, int64_t low, int64_t degree, int32_t previous, uint64_t* state
    ) noexcept nogil:
        """Propose by weight, and accept with the edge's factor as the probability."""
        cdef double chance, total = 0
        cdef int64_t edge
        cdef int32_t node = previous
        for _ in range(degree + SPARE_TRIES):
            node, chance = self.propose(low, degree, state), draw_below(state, 1)
            if node != previous and (chance < self.near) == (chance < self.far):
                if chance < self.near:  # near or far makes no difference, which saves the search
                    return node
            elif chance < self.factor(previous, node):
                return node
        # With an extreme p or q, nearly every try may fail. Weighing all the edges gives the same
        # distribution, and costs about as much as the tries so far.
        for edge in range(low, low + degree):
            total += self.weight(low, edge) * self.factor(previous, self.targets[edge])
        total = draw_below(state, total)
        for edge in range(low, low + degree):
            node = self.targets[edge]
            total -= self.weight(low, edge) * self.factor(previous, node)
            if total < 0:
                break
        return node

    cdef inline double weight(self, int64_t low, int64_t edge) noexcept nogil:
        if not self.is_weighted:
            return 1
        return self.totals[edge] - (self.totals[edge - 1] if edge > low else 0)

    cdef inline double factor(self, int32_t previous, int32_t node) noexcept nogil:
        if node == previous:
            return self.back
        cdef int64_t half, low = self.starts[previous], size = self.starts[previous + 1] - low
        while size > 1:
            half = size >> 1
            low += half * (self.targets[low + half] <= node)
            size -= half
        return self.near if self.targets[low] == node else self.far
