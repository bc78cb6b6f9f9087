"""Print float32 rows as short decimals that read back exactly, without the GIL."""

from libc.math cimport fabs
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

import math

import numpy as np

cdef enum:
    NUMBER_BYTES = 16  # the longest number, -0.000123456789, and the separator
    SLACK_BYTES = 32  # for copies of a fixed size that run past the end of a number

# For each float exponent: the power of ten whose multiples are tried, its inverse, and half the
# gap between floats in that unit. The gap is 1 to 10 units, so it holds a whole number of units
# and at most one multiple of ten.
cdef int POWERS[256]
cdef double SCALES[256]
cdef double REACH[256]
cdef char QUADS[40000]  # "0000" to "9999"


cdef void fill_tables():
    for exponent in range(256):
        gap = 2.0 ** (max(exponent, 1) - 150)
        power = math.floor(math.log10(gap))
        POWERS[exponent] = power
        SCALES[exponent] = float(f"1e{-power}")
        # The margin covers the rounding of these doubles, and of readers that go through one.
        REACH[exponent] = gap * SCALES[exponent] / 2 - 1e-6
    cdef int i
    for i in range(10000):
        QUADS[4 * i] = c'0' + i // 1000
        QUADS[4 * i + 1] = c'0' + i // 100 % 10
        QUADS[4 * i + 2] = c'0' + i // 10 % 10
        QUADS[4 * i + 3] = c'0' + i % 10


fill_tables()


cdef inline char* print_number(float value, char* out) noexcept nogil:
    cdef uint32_t bits
    memcpy(&bits, &value, 4)
    out[0] = c'-'
    out += bits >> 31
    if bits << 1 == 0:
        memcpy(out, b"0.0", 3)
        return out + 3
    cdef int exponent = bits >> 23 & 0xFF
    if bits << 9 == 0:  # below a power of two, floats lie twice as close
        exponent -= 1
    cdef double scaled = fabs(value) * SCALES[exponent]
    cdef uint32_t tens = <uint32_t>(scaled * 0.1 + 0.5)
    cdef uint32_t ones = <uint32_t>(scaled + 0.5)
    cdef uint32_t shorter = fabs(10.0 * tens - scaled) < REACH[exponent]
    cdef uint32_t number = ones + shorter * (tens - ones)
    cdef int power = POWERS[exponent] + <int>shorter
    while number % 10 == 0:
        number //= 10
        power += 1

    cdef char padded[9 + 16]
    padded[0] = c'0' + number // 100000000U
    memcpy(padded + 1, QUADS + 4 * (number // 10000 % 10000), 4)
    memcpy(padded + 5, QUADS + 4 * (number % 10000), 4)
    cdef int count = 9
    cdef uint64_t bound = 10
    if number >= 100000:
        count -= (number < 100000000U) + (number < 10000000) + (number < 1000000)
    else:
        count = 1
        while number >= bound:
            count += 1
            bound *= 10
    cdef const char* digits = padded + 9 - count
    cdef int point = count + power  # how many digits stand before the decimal point

    if -3 <= point <= 0:
        memcpy(out, b"0.000000", 8)
        memcpy(out + 2 - point, digits, 16)
        return out + 2 - point + count
    if 0 < point < count:
        memcpy(out, digits, 16)
        out[point] = c'.'
        memcpy(out + point + 1, digits + point, 16)
        return out + count + 1
    memcpy(out, digits, 16)
    if count <= point <= 9:
        memcpy(out + count, b"00000000", 8)
        memcpy(out + point, b".0", 2)
        return out + point + 2
    out[1] = c'.'
    memcpy(out + 2, digits + 1, 16)
    out += count + (count > 1)
    out[0] = c'e'
    out[1] = c'+' if point > 0 else c'-'
    memcpy(out + 2, QUADS + 4 * abs(point - 1) + 2, 2)
    return out + 4


def print_rows(list words, const float[:, ::1] matrix, str format):
    """Return the lines of a text, GloVe or projector file, or the records of a binary one."""
    cdef Py_ssize_t rows = matrix.shape[0], dim = matrix.shape[1], row, column
    if len(words) != rows or rows == 0 or dim == 0:
        raise ValueError("expected one word for each row, and some rows")
    cdef bint binary = format == "binary", labelled = format != "projector"
    cdef char separator = c' ' if labelled else c'\t'
    cdef bytes joined = b"".join(words)
    cdef Py_ssize_t[::1] lengths = np.fromiter(map(len, words), np.intp, rows)
    cdef Py_ssize_t row_bytes = 2 + dim * (4 if binary else NUMBER_BYTES)
    result = np.empty(len(joined) + rows * row_bytes + SLACK_BYTES, np.uint8)
    cdef unsigned char[::1] buffer = result
    cdef const char* word = joined
    cdef char* out = <char*>&buffer[0]
    with nogil:
        for row in range(rows):
            if labelled:
                memcpy(out, word, lengths[row])
                word += lengths[row]
                out += lengths[row]
                out[0] = separator
                out += 1
            if binary:
                memcpy(out, &matrix[row, 0], 4 * dim)
                out += 4 * dim
            else:
                out = print_number(matrix[row, 0], out)
                for column in range(1, dim):
                    out[0] = separator
                    out = print_number(matrix[row, column], out + 1)
            out[0] = c'\n'
            out += 1
    return result[:out - <char*>&buffer[0]].data
