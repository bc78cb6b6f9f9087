"""The loops over character n-grams: hashing them as fastText does, and adding up their rows.

Word i is ``text[bounds[i] + 1 : bounds[i + 1]]``, and its n-grams are those from ``starts[i]`` to
``starts[i + 1]``. ``ngrams.py`` checks every shape and row number.
"""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcpy

import numpy as np


cdef extern from "simd.h" nogil:
    void prefetch_to_read(const void* address)

cdef enum:
    ENTRY_TAIL = 10  # after a word in a fastText file: a zero byte, its count and its kind
    LINE = 16  # floats in a cache line
    AHEAD = 8  # rows between asking for one and using it


cdef inline bint continues(uint8_t byte) noexcept nogil:
    return byte & 0xC0 == 0x80


def hash_ngrams(const uint8_t[::1] text, const int64_t[::1] bounds, int shortest, int longest):
    """Return the hashes of each word's n-grams, and ``starts``."""
    cdef Py_ssize_t w, first, end, n, size, found = 0, n_words = bounds.shape[0] - 1
    cdef uint32_t value
    n_bytes = bounds[n_words] - bounds[0] + n_words + 2
    hashes, starts = np.empty(n_bytes * (longest - shortest + 1), np.uint32), np.zeros_like(bounds)
    cdef uint32_t[::1] out = hashes
    cdef int64_t[::1] start = starts
    cdef uint8_t[::1] word = np.empty(n_bytes, np.uint8)
    with nogil:
        for w in range(n_words):
            size = bounds[w + 1] - bounds[w] + 1
            memcpy(&word[0], &text[bounds[w]], size - 1)
            word[0], word[size - 1] = ord("<"), ord(">")
            for first in range(size - 1):  # a lone ">" is no n-gram
                if continues(word[first]):
                    continue
                value, end, n = 2166136261U, first, 0
                while end < size and n < longest:
                    # FNV-1a, but with fastText's quirk: the byte is taken as signed.
                    value = (value ^ <uint32_t><int8_t>word[end]) * 16777619U
                    end += 1
                    if end == size or not continues(word[end]):
                        n += 1
                        if n >= shortest and (n > 1 or (first > 0 and end < size)):
                            out[found] = value
                            found += 1
            start[w + 1] = found
    return hashes[:found], starts


cdef inline bint is_among(uint32_t value, const uint32_t[::1] ordered) noexcept nogil:
    cdef Py_ssize_t half, at = 0, n = ordered.shape[0]
    while n > 1:
        half = n // 2
        at += half * (ordered[at + half] <= value)
        n -= half
    return ordered[at] == value


def find_rows(
    const uint32_t[::1] hashes, const int64_t[::1] starts, const int32_t[::1] row_of_bucket,
    const uint32_t[::1] known,
):
    """Return each n-gram's row or -1, and which words have an n-gram whose hash is ``known``."""
    rows, found = np.empty(hashes.shape[0], np.int32), np.zeros(starts.shape[0] - 1, bool)
    cdef int32_t[::1] row = rows
    cdef uint8_t[::1] is_found = found.view(np.uint8)
    cdef uint32_t n_buckets = row_of_bucket.shape[0]
    cdef Py_ssize_t w, i
    with nogil:
        for i in range(hashes.shape[0]):
            row[i] = row_of_bucket[hashes[i] % n_buckets]
        for w in range(is_found.shape[0]):
            for i in range(starts[w], starts[w + 1]):
                if row[i] >= 0 and is_among(hashes[i], known):
                    is_found[w] = True
                    break
    return rows, found


def add_rows(
    const uint8_t[:, ::1] table, const int32_t[::1] rows, const int64_t[::1] starts,
    float[:, ::1] out,
):
    """Add each word's rows to its row of ``out``, skipping each -1.

    ``table`` comes as bytes, since the floats of a mapped fastText file are not aligned.
    """
    cdef Py_ssize_t w, i, d, k, n = 0, at = 0, dim = out.shape[1]
    cdef int32_t[::1] used = np.zeros(rows.shape[0] + AHEAD + 1, np.int32)
    cdef int64_t[::1] stops = np.empty(out.shape[0], np.int64)
    cdef float line[LINE]
    cdef float* total
    cdef const uint8_t* row
    cdef const uint8_t* later
    with nogil:
        for w in range(out.shape[0]):
            for i in range(starts[w], starts[w + 1]):
                used[n] = max(rows[i], 0)
                n += rows[i] >= 0
            stops[w] = n
        for w in range(out.shape[0]):
            total = &out[w, 0]
            while at < stops[w]:
                row, later = &table[used[at], 0], &table[used[at + AHEAD], 0]
                for d in range(dim // LINE):
                    prefetch_to_read(later + d * sizeof(line))
                    memcpy(line, row + d * sizeof(line), sizeof(line))
                    for k in range(LINE):
                        total[d * LINE + k] += line[k]
                prefetch_to_read(later + 4 * dim - 1)
                for d in range(dim - dim % LINE, dim):
                    memcpy(line, row + 4 * d, 4)
                    total[d] += line[0]
                at += 1


def split_entries(const uint8_t[::1] data, Py_ssize_t most):
    """Take up to ``most`` whole entries of a fastText dictionary from the start of ``data``.

    Return their words, each with its zero byte, and the other nine bytes of each.
    """
    cdef bytearray words = bytearray(data.shape[0]), tails = bytearray(data.shape[0])
    cdef char* word = words
    cdef char* tail = tails
    cdef const uint8_t* zero
    cdef Py_ssize_t size, n = 0, at = 0, written = 0
    while n < most and at + ENTRY_TAIL <= data.shape[0]:
        zero = <const uint8_t*>memchr(&data[at], 0, data.shape[0] - at - ENTRY_TAIL + 1)
        if not zero:
            break
        size = zero - &data[at]
        memcpy(word + written, &data[at], size + 1)
        memcpy(tail + n * (ENTRY_TAIL - 1), zero + 1, ENTRY_TAIL - 1)
        n, at, written = n + 1, at + size + ENTRY_TAIL, written + size + 1
    return words[:written], tails[: n * (ENTRY_TAIL - 1)]
