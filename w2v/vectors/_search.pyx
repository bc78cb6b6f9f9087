"""The small loops of a query: lookups, directions, exact cosines, and the means of texts.

The callers check every shape and row number.
"""

from libc.math cimport isfinite
from libc.stdint cimport int64_t

import numpy as np

include "cosine.pxi"


def unit(const float[:, ::1] vectors):
    """Return each row scaled to length 1. Zero stays zero."""
    result = np.empty((vectors.shape[0], vectors.shape[1]), np.float32)
    cdef float[:, ::1] out = result
    cdef Py_ssize_t row
    for row in range(vectors.shape[0]):
        to_unit_length(&vectors[row, 0], &out[row, 0], vectors.shape[1])
    return result


def direction(const float[::1] vector):
    """Do as ``unit`` for one vector."""
    result = np.empty(vector.shape[0], np.float32)
    cdef float[::1] out = result
    to_unit_length(&vector[0], &out[0], vector.shape[0])
    return result


def cosine(const float[::1] x, const float[::1] y):
    """Return a value in [-1, 1], and 0 if either vector is zero."""
    return cosine_of(&x[0], dot(&x[0], &x[0], x.shape[0]), &y[0], x.shape[0])


def look_up(dict rows, words):
    """Return each word's row or -1, and the places and spellings of the unknown strings."""
    result = np.empty(len(words), np.int64)
    cdef int64_t[::1] out = result
    cdef Py_ssize_t at
    places, unknown = [], []
    for at in range(out.shape[0]):
        word = words[at]
        out[at] = rows.get(word, -1)
        if out[at] < 0 and isinstance(word, str):
            places.append(at)
            unknown.append(word)
    return result, places, unknown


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


def centred_means(
    const float[:, ::1] matrix, const int64_t[::1] rows, const int64_t[::1] lengths,
    const float[::1] weights, const float[::1] centre, double step, double[:, ::1] out,
):
    """Do as ``mean_rows``, but sum ``weights[row] * (the row's direction - centre)``.

    Zero rows are skipped too. Each sum is scaled to length 1, and rounded to multiples of ``step``.
    """
    cdef Py_ssize_t t, i, at, start = 0, dim = matrix.shape[1]
    cdef const float* vector
    cdef double* total
    cdef double scale, mass, square
    # A sum this large has no finer bits than `step`, so adding it and taking it away rounds.
    cdef double rounder = step * 3 * 2.0**51
    cdef bint finite = True
    empty = []
    for t in range(lengths.shape[0]):
        total, mass, square = &out[t, 0], 0, 0
        out[t, :] = 0
        for at in range(start, start + lengths[t]):
            if rows[at] >= 0:
                vector = &matrix[rows[at], 0]
                scale = weights[rows[at]] * inverse_length(vector, dim)
                mass += weights[rows[at]] if scale != 0 else 0
                for i in range(dim):
                    total[i] += scale * vector[i]
        for i in range(dim):
            total[i] -= mass * centre[i]
            square += total[i] * total[i]
        scale = 1 / sqrt(square) if square != 0 else 0
        for i in range(dim):
            total[i] = (scale * total[i] + rounder) - rounder
        finite &= isfinite(square) != 0
        if mass == 0:
            empty.append(t)
        start += lengths[t]
    return empty, finite
