"""The loops of a query that BLAS does not cover: selection, exact cosines and row means.

``search.py`` checks every shape and row number. The best candidates of one query are a heap,
``(scores, rows)``, with the worst at its root; of two equal scores the later row is the worse.
"""

from libc.math cimport INFINITY, fabsf, isfinite, sqrt
from libc.stdint cimport int64_t

import numpy as np

# Loops of a fixed length with no branch inside are the ones every compiler vectorises.
cdef enum:
    BLOCK = 32
    LANES = 8

cdef struct Heap:
    float* scores
    int64_t* rows
    Py_ssize_t size


cdef inline bint worse(float score, int64_t row, float other, int64_t other_row) noexcept nogil:
    return score < other or (score == other and row > other_row)


cdef inline void offer(Heap heap, float score, int64_t row) noexcept nogil:
    """Replace the worst candidate if this one beats it. Rows must arrive in rising order."""
    cdef Py_ssize_t at = 0, child = 1
    if not score > heap.scores[0]:
        return
    while child < heap.size:
        if child + 1 < heap.size:
            child += worse(
                heap.scores[child + 1], heap.rows[child + 1], heap.scores[child], heap.rows[child]
            )
        if not worse(heap.scores[child], heap.rows[child], score, row):
            break
        heap.scores[at], heap.rows[at] = heap.scores[child], heap.rows[child]
        at, child = child, 2 * child + 1
    heap.scores[at], heap.rows[at] = score, row


cdef inline bint holds(
    const int64_t[::1] rows, Py_ssize_t start, Py_ssize_t stop, int64_t row
) noexcept nogil:
    cdef Py_ssize_t middle
    while start < stop:
        middle = (start + stop) // 2
        if rows[middle] == row:
            return True
        if rows[middle] < row:
            start = middle + 1
        else:
            stop = middle
    return False


def keep_nearest(
    const float[:, ::1] dots, const float[::1] scale, int64_t first, const int64_t[::1] listed,
    const int64_t[::1] banned, const int64_t[::1] starts, Py_ssize_t first_query,
    float[:, ::1] scores, int64_t[:, ::1] rows,
):
    """Offer ``dots[q, i] * scale[i]`` to query ``q``'s heap, as candidate ``first + i``."""
    cdef int64_t row
    cdef Py_ssize_t q, block, start, i, n = dots.shape[1]
    cdef const float* dot
    cdef const float* factor = &scale[0]
    cdef float floor
    cdef int hits
    cdef Heap heap
    with nogil:
        for q in range(dots.shape[0]):
            heap = Heap(&scores[q, 0], &rows[q, 0], scores.shape[1])
            dot = &dots[q, 0]
            for block in range((n + BLOCK - 1) // BLOCK):
                start = block * BLOCK
                if start + BLOCK <= n:  # nearly every block has nothing to offer
                    floor, hits = heap.scores[0], 0
                    for i in range(BLOCK):
                        hits += dot[start + i] * factor[start + i] > floor
                    if not hits:
                        continue
                for i in range(start, min(start + BLOCK, n)):
                    if dot[i] * factor[i] > heap.scores[0]:
                        row = first + i if listed is None else listed[first + i]
                        if not holds(banned, 0, starts[0], row) and not holds(
                            banned, starts[first_query + q], starts[first_query + q + 1], row
                        ):
                            offer(heap, dot[i] * factor[i], row)


cdef inline float cos_add(float a, float b, float c) noexcept nogil:
    return b - a + c


cdef inline float cos_mul(float a, float b, float c) noexcept nogil:
    """Give ``b * c / a``, with each cosine mapped to [0, 1]."""
    cdef float one = 1, half = 0.5, epsilon = 1e-6
    return (one + b) * half * ((one + c) * half) / (fabsf(one + a) * half + epsilon)


def keep_analogies(
    const float[:, ::1] cosines, const int64_t[:, ::1] questions, bint multiply, int64_t first,
    float[:, ::1] scores, int64_t[:, ::1] rows,
):
    """Offer each candidate to the heap of each question ``(a, b, c)``: rows of ``cosines``."""
    cdef Py_ssize_t q, block, start, i, n = cosines.shape[1]
    cdef const float* a
    cdef const float* b
    cdef const float* c
    cdef float floor
    cdef int hits
    cdef Heap heap
    with nogil:
        for q in range(questions.shape[0]):
            heap = Heap(&scores[q, 0], &rows[q, 0], scores.shape[1])
            a = &cosines[questions[q, 0], 0]
            b = &cosines[questions[q, 1], 0]
            c = &cosines[questions[q, 2], 0]
            for block in range((n + BLOCK - 1) // BLOCK):
                start = block * BLOCK
                if start + BLOCK <= n:
                    floor, hits = heap.scores[0], 0
                    if multiply:
                        for i in range(BLOCK):
                            hits += cos_mul(a[start + i], b[start + i], c[start + i]) > floor
                    else:
                        for i in range(BLOCK):
                            hits += cos_add(a[start + i], b[start + i], c[start + i]) > floor
                    if not hits:
                        continue
                for i in range(start, min(start + BLOCK, n)):
                    if multiply:
                        offer(heap, cos_mul(a[i], b[i], c[i]), first + i)
                    else:
                        offer(heap, cos_add(a[i], b[i], c[i]), first + i)


cdef inline double dot(const float* x, const float* y, Py_ssize_t dim) noexcept nogil:
    """Sum in float64, where no product of two float32 numbers overflows or vanishes."""
    cdef double lanes[LANES]
    cdef double total = 0
    cdef Py_ssize_t block, i
    for i in range(LANES):
        lanes[i] = 0
    for block in range(dim // LANES):
        for i in range(LANES):
            lanes[i] += <double>x[block * LANES + i] * y[block * LANES + i]
    for i in range(dim - dim % LANES, dim):
        total += <double>x[i] * y[i]
    for i in range(LANES):
        total += lanes[i]
    return total


cdef inline double inverse_length(const float* x, Py_ssize_t dim) noexcept nogil:
    cdef double square = dot(x, x, dim)
    return 1 / sqrt(square) if square != 0 else 0


cdef inline double cosine_of(const float* x, const float* y, Py_ssize_t dim) noexcept nogil:
    cdef double lengths = sqrt(dot(x, x, dim) * dot(y, y, dim))
    cdef double value = dot(x, y, dim) / lengths if lengths != 0 else 0
    return 1 if value > 1 else -1 if value < -1 else value


def unit(const float[:, ::1] vectors):
    """Return each row scaled to length 1. Zero stays zero."""
    result = np.empty((vectors.shape[0], vectors.shape[1]), np.float32)
    cdef float[:, ::1] out = result
    cdef Py_ssize_t row, i
    cdef double weight
    for row in range(vectors.shape[0]):
        weight = inverse_length(&vectors[row, 0], vectors.shape[1])
        for i in range(vectors.shape[1]):
            out[row, i] = <float>(weight * vectors[row, i])
    return result


def cosine(const float[::1] x, const float[::1] y):
    """Return a value in [-1, 1], and 0 if either vector is zero."""
    return cosine_of(&x[0], &y[0], x.shape[0])


def exact_scores(
    const float[:, ::1] queries, const float[:, ::1] matrix, const float[::1] bias,
    const int64_t[:, ::1] rows, double[:, ::1] out,
):
    """Set ``out[q, i]`` to the score of ``matrix[rows[q, i]]`` for ``queries[q]``."""
    cdef Py_ssize_t q, i, row, dim = matrix.shape[1]
    with nogil:
        for q in range(rows.shape[0]):
            for i in range(rows.shape[1]):
                row = rows[q, i]
                if row < 0:
                    out[q, i] = -INFINITY
                elif bias is None:
                    out[q, i] = cosine_of(&queries[q, 0], &matrix[row, 0], dim)
                else:
                    out[q, i] = dot(&queries[q, 0], &matrix[row, 0], dim) + bias[row]


def mean_rows(
    const float[:, ::1] matrix, const int64_t[::1] rows, const int64_t[::1] lengths, bint to_unit,
    float[:, ::1] out,
):
    """Set ``out[t]`` to the mean of the next ``lengths[t]`` rows, skipping each -1.

    Return every ``t`` that had no row, and whether all is finite.
    """
    cdef Py_ssize_t t, i, at, known, start = 0, dim = matrix.shape[1]
    cdef const float* vector
    cdef double weight
    cdef double[::1] total = np.empty(dim)
    cdef bint finite = True
    empty = []
    for t in range(lengths.shape[0]):
        known = 0
        total[:] = 0
        for at in range(start, start + lengths[t]):
            if rows[at] >= 0:
                known += 1
                vector = &matrix[rows[at], 0]
                weight = inverse_length(vector, dim) if to_unit else 1
                for i in range(dim):
                    total[i] += weight * vector[i]
        weight = 1 / <double>max(known, 1)
        for i in range(dim):
            out[t, i] = <float>(weight * total[i])
            finite &= isfinite(out[t, i]) != 0
        if not known:
            empty.append(t)
        start += lengths[t]
    return empty, finite
