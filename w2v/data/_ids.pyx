"""Passes over one chunk of provisional ids: count, renumber, and find and join pairs."""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

from w2v.data._lexicon cimport END, MISSING, WINDOW

import numpy as np

cdef enum:
    FULL = 0xFFFF  # a bucket of the sketch that may hold a phrase

DROPPED = MISSING


def count(const int32_t[::1] ids, int64_t[::1] counts, int32_t[::1] order, Py_ssize_t n_seen):
    """Add to ``counts``, list first appearances in ``order``, and return the new ``n_seen``."""
    cdef Py_ssize_t i
    cdef int32_t id
    with nogil:
        for i in range(ids.shape[0]):
            id = ids[i]
            if id != END:
                if counts[id] == 0:
                    order[n_seen] = id
                    n_seen += 1
                counts[id] += 1
    return n_seen


def renumber(int32_t[::1] ids, const int32_t[::1] new_ids):
    """Replace id i by ``new_ids[i + 1]`` in place, and return how many ids remain.

    Dropped words go, and so does an end that follows an end.
    """
    cdef Py_ssize_t i, n_kept = 0, n = 0
    cdef int32_t id, previous = 0
    with nogil:
        for i in range(ids.shape[0]):
            id = new_ids[ids[i] + 1]
            ids[n_kept] = id
            n_kept += id != MISSING
        for i in range(n_kept):
            id = ids[i]
            ids[n] = id
            n += (id & previous) >= 0  # false only if both are negative, and so ends
            previous = id
    return n


cdef inline uint64_t bucket_of(const int32_t* pair, uint64_t n_buckets) noexcept nogil:
    cdef uint64_t h = (<uint64_t> pair[0] << 32 | <uint64_t> pair[1]) * 0x9E3779B97F4A7C15ULL
    return ((h ^ h >> 32) * 0xD6E8FEB86659FD93ULL >> 32) * n_buckets >> 32


cdef struct Possible:
    Py_ssize_t[WINDOW] places
    float[WINDOW] needs
    Py_ssize_t n


cdef void find_possible(
    const int32_t[::1] ids, Py_ssize_t start, const float[:, ::1] words, Possible* found
) noexcept nogil:
    """List the pairs in one window whose words are both frequent enough to make a phrase.

    Row i + 1 of ``words`` holds word i's count and factor. A pair needs the product of its factors.
    """
    cdef Py_ssize_t i, n = 0
    cdef const float* a
    cdef const float* b
    cdef float need
    for i in range(start, min(start + WINDOW, ids.shape[0] - 1)):
        a, b = &words[ids[i] + 1, 0], &words[ids[i + 1] + 1, 0]
        need = a[1] * b[1]
        found.places[n], found.needs[n] = i, need
        n += <int> (need < a[0]) & <int> (need < b[0])
    found.n = n


def sketch_pairs(
    const int32_t[::1] ids, const float[:, ::1] words, float least, uint16_t[::1] sketch
):
    """Add to each pair's bucket its share of the count it needs, rounding up."""
    cdef Possible found
    cdef Py_ssize_t window, i
    cdef uint16_t* bucket
    cdef float need
    with nogil:
        for window in range(ids.shape[0] // WINDOW + 1):
            find_possible(ids, window * WINDOW, words, &found)
            for i in range(found.n):
                bucket = &sketch[bucket_of(&ids[found.places[i]], sketch.shape[0])]
                need = max(found.needs[i], least)
                bucket[0] = min(bucket[0] + <int> (<float> FULL / need) + 1, <int> FULL)


def likely_pairs(const int32_t[::1] ids, const float[:, ::1] words, const uint16_t[::1] sketch):
    """Return each occurrence of a pair whose bucket is full, as first << 32 | second."""
    result = np.empty(ids.shape[0] + 1, np.int64)
    cdef int64_t[::1] pairs = result
    cdef Possible found
    cdef Py_ssize_t window, i, n = 0
    cdef const int32_t* pair
    with nogil:
        for window in range(ids.shape[0] // WINDOW + 1):
            find_possible(ids, window * WINDOW, words, &found)
            for i in range(found.n):
                pair = &ids[found.places[i]]
                pairs[n] = <int64_t> pair[0] << 32 | pair[1]
                n += sketch[bucket_of(pair, sketch.shape[0])] == FULL
    return result[:n].copy()


def join_pairs(
    int32_t[::1] ids,
    const uint64_t[::1] masks,
    const int64_t[::1] starts,
    const int32_t[::1] seconds,
    const int32_t[::1] joined,
):
    """Join pairs in place from the left. Return how many ids were written and how many read.

    The words that make a phrase after word i are ``seconds[starts[i + 1]:starts[i + 2]]``, sorted.
    For each, ``masks[i + 1]`` has bit (id mod 64) set, which saves most searches.
    The last id is not read unless it ends a phrase, since it may begin one with the next chunk.
    """
    cdef Py_ssize_t i = 0, n = 0, low, size, half
    cdef int32_t id
    with nogil:
        while i < ids.shape[0] - 1:
            id = ids[i]
            i += 1
            if masks[id + 1] >> (ids[i] & 63) & 1:
                low = starts[id + 1]
                size = starts[id + 2] - low
                while size > 1:
                    half = size >> 1
                    low += half * (seconds[low + half] <= ids[i])
                    size -= half
                if seconds[low] == ids[i]:
                    id = joined[low]
                    i += 1
            ids[n] = id
            n += 1
    return n, i
