"""The loops that count co-occurrences, one row of the matrix at a time.

The matrix is symmetric, so the row of a word holds only contexts with no greater id. Rows travel
as their lengths and their entries; an entry is a context and the bits of a float32 count.
"""

cimport cython
from libc.math cimport exp, log
from libc.stdint cimport int32_t, int64_t

from w2v._simd.simd cimport prefetch_to_read

import numpy as np

cdef enum:
    AHEAD = 6  # occurrences between asking for a window and reading it


cdef struct Entry:
    int32_t context
    float count

cdef struct Cell:
    int32_t word, context
    float log_count, weight


cdef struct Row:  # a dense row that lists which of its sums are not zero
    double* sums
    int32_t* contexts
    Py_ssize_t size


cdef inline void add(Row* row, int32_t context, double count) noexcept nogil:
    row.contexts[row.size] = context
    row.size += row.sums[context] == 0
    row.sums[context] += count


@cython.final
cdef class Rows:
    """Collects the rows of `words`, which have at most `capacity` entries in all."""

    cdef const int32_t[::1] words
    cdef double[::1] sums
    cdef int32_t[::1] contexts
    cdef int32_t[:, ::1] entries
    cdef int64_t[::1] lengths
    cdef Py_ssize_t size

    def __init__(self, words, Py_ssize_t vocab_size, Py_ssize_t capacity):
        self.words, self.lengths = words, np.empty(len(words), np.int64)
        # Loops without branches write one item ahead.
        self.sums, self.contexts = np.zeros(vocab_size), np.empty(vocab_size + 1, np.int32)
        self.entries = np.empty((capacity + 1, 2), np.int32)

    cdef void finish(self, Py_ssize_t index, Row row) noexcept nogil:
        """Move the row of words[index] to the entries, and leave its sums at zero."""
        cdef Entry* out = <Entry*>&self.entries[self.size, 0]
        cdef int32_t context, word = self.words[index]
        cdef Py_ssize_t k, n = 0
        for k in range(row.size):
            context = row.contexts[k]
            out[n] = Entry(context, <float>row.sums[context])
            n += context <= word
            row.sums[context] = 0
        self.lengths[index] = n
        self.size += n

    cdef tuple result(self):
        return np.asarray(self.lengths), np.asarray(self.entries)[:self.size]

    def count(
        self, const int32_t[::1] ids, Py_ssize_t offset, const int32_t[::1] places,
        const int64_t[::1] starts, const double[::1] by_distance,
    ):
        """Sum the windows around each word, which occurs at offset + places[starts[i]:...]."""
        cdef Row row = Row(&self.sums[0], &self.contexts[0], 0)
        cdef Py_ssize_t i, k, d, at, reach = by_distance.shape[0]
        cdef Py_ssize_t last = starts[self.words.shape[0]] - 1
        cdef const int32_t* centre
        with nogil:
            for i in range(self.words.shape[0]):
                row.size = 0
                for k in range(starts[i], starts[i + 1]):
                    at = offset + places[min(k + AHEAD, last)]
                    prefetch_to_read(&ids[max(at - 8, 0)])
                    prefetch_to_read(&ids[min(at + 8, ids.shape[0] - 1)])
                    at = offset + places[k]
                    centre = &ids[at]
                    for d in range(min(reach, at)):
                        if centre[-1 - d] < 0:
                            break
                        add(&row, centre[-1 - d], by_distance[d])
                    for d in range(min(reach, ids.shape[0] - 1 - at)):
                        if centre[1 + d] < 0:
                            break
                        add(&row, centre[1 + d], by_distance[d])
                self.finish(i, row)
        return self.result()

    def merge(
        self, const int32_t[:, ::1] first, const int64_t[::1] first_starts,
        const int32_t[:, ::1] second, const int64_t[::1] second_starts,
    ):
        """Sum the rows of two matrices."""
        cdef Row row = Row(&self.sums[0], &self.contexts[0], 0)
        cdef Py_ssize_t i, k
        with nogil:
            for i in range(self.words.shape[0]):
                row.size = 0
                for k in range(first_starts[i], first_starts[i + 1]):
                    add(&row, first[k, 0], (<const Entry*>&first[k, 0]).count)
                for k in range(second_starts[i], second_starts[i + 1]):
                    add(&row, second[k, 0], (<const Entry*>&second[k, 0]).count)
                self.finish(i, row)
        return self.result()


def find_places(const int32_t[::1] ids, const int32_t[::1] words):
    """Return (places, starts): words[i] occurs in `ids` at places[starts[i]:starts[i + 1]]."""
    cdef int64_t[::1] cursors = np.zeros(words.shape[0], np.int64)
    cdef int64_t[::1] starts = np.zeros(words.shape[0] + 1, np.int64)
    cdef int32_t[::1] places = np.empty(ids.shape[0], np.int32)
    cdef Py_ssize_t i
    with nogil:
        for i in range(ids.shape[0]):
            if ids[i] >= 0:
                cursors[ids[i]] += 1
        for i in range(words.shape[0]):
            starts[i + 1] = starts[i] + cursors[words[i]]
            cursors[words[i]] = starts[i]
        for i in range(ids.shape[0]):
            if ids[i] >= 0:
                places[cursors[ids[i]]] = i
                cursors[ids[i]] += 1
    return np.asarray(places), np.asarray(starts)


def make_cells(
    const int32_t[::1] words, const int64_t[::1] starts, const int32_t[:, ::1] entries,
    int groups, double x_max, double exponent,
):
    """Turn rows into cells, sorted by context % groups, which is a power of two.

    Return the cells, and where each group starts.
    """
    cdef Py_ssize_t i, k, group, first = starts[0], last = starts[words.shape[0]]
    cdef int32_t[:, ::1] cells = np.empty((last - first, 4), np.int32)
    cdef int64_t[::1] edges = np.zeros(groups + 2, np.int64)
    cdef double log_count, weight, log_max = log(x_max)
    cdef Entry entry
    with nogil:
        for k in range(first, last):
            edges[(entries[k, 0] & (groups - 1)) + 2] += 1
        for group in range(groups):
            edges[group + 2] += edges[group + 1]
        for i in range(words.shape[0]):
            for k in range(starts[i], starts[i + 1]):
                entry = (<const Entry*>&entries[k, 0])[0]
                log_count = log(entry.count)
                weight = exp(exponent * min(log_count - log_max, 0))
                group = entry.context & (groups - 1)
                (<Cell*>&cells[edges[group + 1], 0])[0] = Cell(
                    words[i], entry.context, <float>log_count, <float>weight
                )
                edges[group + 1] += 1
    return np.asarray(cells), np.asarray(edges)[:groups + 1]
