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


cdef struct Walk:
    uint64_t state  # of its random numbers
    int64_t low, degree  # the first of the edges that it may take, and their number
    int32_t previous, node  # where it was before the present node, and where it would go next
    double factor, chance  # it goes there if the chance is below the factor


cdef inline uint64_t draw(Walk* walk) noexcept nogil:
    walk.state += GOLDEN
    return random_bits(walk.state, 0)


cdef inline double draw_below(Walk* walk, double limit) noexcept nogil:
    return <int64_t> (draw(walk) >> 11) * (1.0 / 9007199254740992.0) * limit  # 53 bits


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
        cdef Walk[ABREAST] walks
        cdef Walk* moving[ABREAST]
        cdef Walk* walk
        cdef Py_ssize_t i, step, n_moving
        for i in range(n):
            walks[i].state = random_bits(self.key, first + i)
            walks[i].node = paths[i * length] = (first + i) % (self.starts.shape[0] - 1)
        for step in range(1, length):
            n_moving = 0
            for i in range(n):
                walk = moving[n_moving] = &walks[i]
                walk.low = self.starts[max(walk.node, 0)]
                walk.degree = self.starts[walk.node + 1] - walk.low  # 0 for END, which is -1
                walk.previous, walk.node = paths[i * length + max(step - 2, 0)], END
                n_moving += walk.degree > 0
            if self.is_biased and step > 1:
                self.step_with_bias(moving, n_moving)
            else:
                for i in range(n_moving):
                    self.propose(moving[i])
            for i in range(n):
                paths[i * length + step] = walks[i].node

    cdef inline void propose(self, Walk* walk) noexcept nogil:
        self.follow(walk, walk.low, walk.degree)

    cdef inline void follow(self, Walk* walk, int64_t low, int64_t size) noexcept nogil:
        """Follow one of so many edges from `low` on, drawn by weight alone."""
        cdef int64_t half
        cdef double point
        if self.is_weighted:
            point = self.weight_before(walk, low)
            point += draw_below(walk, self.totals[low + size - 1] - point)
            while size > 1:
                half = size >> 1
                low += half * (self.totals[low + half - 1] <= point)
                size -= half
        else:
            low += scale(draw(walk), size) >> 32
        walk.node = self.targets[low]

    cdef void step_with_bias(self, Walk** waiting, Py_ssize_t n) noexcept nogil:
        """Propose edges until each walk has accepted one, with its factor as the probability."""
        cdef Walk* unsure[ABREAST]
        cdef Walk* walk
        cdef Py_ssize_t i, n_unsure, n_left, tries = 0
        while n:
            n_unsure = n_left = 0
            for i in range(n):
                walk = unsure[n_unsure] = waiting[i]
                self.propose(walk)
                walk.chance = draw_below(walk, 1)
                walk.factor = self.back if walk.node == walk.previous else self.far
                # The search is needed only if the chance falls between the other two factors.
                n_unsure += (walk.chance < self.near) != (walk.chance < self.far)
            self.find_factors(unsure, n_unsure)
            tries += 1
            for i in range(n):
                walk = waiting[n_left] = waiting[i]
                if tries > SPARE_TRIES and self.has_tried_enough(walk, tries - SPARE_TRIES):
                    self.weigh_all(walk)
                else:
                    n_left += walk.chance >= walk.factor
            n = n_left

    cdef void find_factors(self, Walk** walks, Py_ssize_t n) noexcept nogil:
        """Seek each walk's node among the targets of its previous one, halving all in turn."""
        cdef int64_t[ABREAST] lows, sizes
        cdef int64_t half, largest = 0
        cdef Py_ssize_t i
        cdef Walk* walk
        for i in range(n):
            lows[i] = self.starts[walks[i].previous]
            sizes[i] = self.starts[walks[i].previous + 1] - lows[i]
            largest = max(largest, sizes[i])
        while largest > 1:
            largest -= largest >> 1
            for i in range(n):
                half = sizes[i] >> 1
                lows[i] += half * (self.targets[lows[i] + half] <= walks[i].node)
                sizes[i] -= half
        for i in range(n):
            walk = walks[i]
            walk.factor = self.near if self.targets[lows[i]] == walk.node else self.far
            if walk.node == walk.previous:
                walk.factor = self.back

    cdef inline bint has_tried_enough(self, Walk* walk, int64_t tries) noexcept nogil:
        """Tell whether the walk is still waiting, and its tries cost as much as `weigh_all`."""
        cdef int64_t before = self.starts[walk.previous + 1] - self.starts[walk.previous]
        return walk.chance >= walk.factor and tries >= min(walk.degree, before)

    cdef void weigh_all(self, Walk* walk) noexcept nogil:
        """Draw from the odds of all the edges, as an extreme p or q may make nearly every try fail.

        The far edges between two others are weighed as one run. So the cost goes by the lesser of
        the two nodes' degrees, and a hub is cheap to leave.
        """
        cdef int64_t stop, edge = walk.low, end = walk.low + walk.degree
        cdef int64_t home = self.seek(edge, end, walk.previous), kept = edge, kept_stop = end
        cdef double odds, total = 0
        if home < end and self.targets[home] != walk.previous:
            home = end  # no edge leads back
        while edge < end:
            stop = self.next_near(walk.previous, edge, home if edge <= home else end)
            odds = self.far if stop > edge else self.back if edge == home else self.near
            stop = max(stop, edge + 1)
            odds *= self.weight_before(walk, stop) - self.weight_before(walk, edge)
            total += odds
            if draw_below(walk, total) < odds:  # in the end, each run is kept by its share
                kept, kept_stop = edge, stop
            edge = stop
        self.follow(walk, kept, kept_stop - kept)

    cdef int64_t next_near(self, int32_t node, int64_t edge, int64_t stop) noexcept nogil:
        """Give the first edge from `edge` on that leads where `node` also does, or else `stop`."""
        cdef int64_t other = self.starts[node], others_end = self.starts[node + 1]
        while edge < stop:
            other = self.seek(other, others_end, self.targets[edge])
            if other == others_end:
                break
            if self.targets[other] == self.targets[edge]:
                return edge
            edge = self.seek(edge, stop, self.targets[other])
        return stop

    cdef inline int64_t seek(self, int64_t low, int64_t high, int32_t node) noexcept nogil:
        """Give the first of these edges whose target is `node` or greater, or else `high`."""
        cdef int64_t middle
        while low < high:
            middle = (low + high) >> 1
            if self.targets[middle] < node:
                low = middle + 1
            else:
                high = middle
        return low

    cdef inline double weight_before(self, Walk* walk, int64_t edge) noexcept nogil:
        """Sum the weights of the walk's edges that come before this one."""
        if self.is_weighted and edge > walk.low:
            return self.totals[edge - 1]
        return edge - walk.low
