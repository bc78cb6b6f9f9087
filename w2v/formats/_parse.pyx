"""Turn a block of a word2vec file into words and float32 rows, without the GIL."""

from libc.float cimport FLT_MAX, FLT_MIN
from libc.stdint cimport int64_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtof
from libc.string cimport memchr, memcpy, memmove

import numpy as np

ctypedef unsigned char byte

cdef enum:
    MAX_POWER = 70
    MAX_DIGITS = 120  # a point halfway between two floats has at most 113

cdef double POWERS[2 * MAX_POWER + 1]
POWERS[:] = [float(f"1e{power}") for power in range(-MAX_POWER, MAX_POWER + 1)]


cdef inline bint is_blank(byte c) noexcept nogil:
    return c == c' ' or c == c'\t' or c == c'\r'


cdef inline bint is_digit(byte c) noexcept nogil:
    return <byte>(c - c'0') < 10


cdef float round_exactly(const byte* p, const byte* end, int64_t power) noexcept nogil:
    """Round (the digits from p to end) * 10**power.

    strtof gets them without their decimal point, the one character that depends on the locale.
    """
    cdef char text[MAX_DIGITS + 32]
    cdef int n = 1
    cdef bint inexact = False
    text[0] = c'0'
    while p < end:
        if p[0] != c'.' and (n > 1 or p[0] != c'0'):
            if n <= MAX_DIGITS:
                text[n] = p[0]
                n += 1
            else:
                inexact |= p[0] != c'0'
                power += 1
        p += 1
    snprintf(text + n, 30, "%de%d", <int>inexact, <int>max(-999, min(power - 1, 999)))
    return strtof(text, NULL)


cdef inline const byte* parse_number(const byte* p, float* out) noexcept nogil:
    """Store the float nearest to the number at p. Return its end, or NULL if there is none."""
    cdef bint negative = p[0] == c'-'
    p += negative | (p[0] == c'+')
    cdef const byte* start = p
    cdef const byte* fraction
    cdef uint64_t digits = 0, bits
    cdef int64_t power = 0, exponent = 0, count
    while is_digit(p[0]):
        digits = 10 * digits + (p[0] - c'0')
        p += 1
    count = p - start
    if p[0] == c'.':
        p += 1
        fraction = p
        while is_digit(p[0]):
            digits = 10 * digits + (p[0] - c'0')
            p += 1
        power = fraction - p
        count -= power
    if count == 0:
        return NULL
    cdef const byte* end = p
    if p[0] | 0x20 == c'e':
        p += 1 + (p[1] == c'-' or p[1] == c'+')
        if not is_digit(p[0]):
            return NULL
        while is_digit(p[0]):
            exponent = min(10 * exponent + (p[0] - c'0'), <int64_t>1 << 40)
            p += 1
        power += -exponent if end[1] == c'-' else exponent

    # The product is within 3 units of a double's last place. It therefore rounds to the right
    # float unless the 29 bits that a float drops are that close to one half.
    cdef double value = -1
    cdef float rounded
    if count > 19:  # digits has wrapped around, unless the excess is leading zeros
        fraction = start
        while fraction[0] == c'0' or fraction[0] == c'.':
            count -= fraction[0] == c'0'
            fraction += 1
    if count <= 19 and -MAX_POWER <= power <= MAX_POWER:
        value = <double>digits * POWERS[power + MAX_POWER]
    memcpy(&bits, &value, 8)
    if (FLT_MIN <= value <= FLT_MAX or value == 0) and (bits - 0x0FFFFFF8) & 0x1FFFFFFF > 16:
        rounded = <float>value
    else:
        rounded = round_exactly(start, end, power)
        if rounded > FLT_MAX:
            return NULL
    out[0] = rounded * (1 - 2 * <int>negative)  # a branch on the sign would miss half the time
    return p


cdef inline const byte* parse_vector(const byte* p, float* row, Py_ssize_t dim) noexcept nogil:
    """Return the line feed after exactly dim numbers, each behind blanks, or else NULL."""
    cdef Py_ssize_t column
    for column in range(dim):
        if not is_blank(p[0]):
            return NULL
        p += 1
        while is_blank(p[0]):
            p += 1
        p = parse_number(p, row + column)
        if p == NULL:
            return NULL
    while is_blank(p[0]):
        p += 1
    return p if p[0] == c'\n' else NULL


cdef const byte* find_word_end(const byte* line, Py_ssize_t dim) noexcept nogil:
    """Step back over the line's last dim fields, for words that hold blanks or are blank."""
    cdef const byte* p = line
    while p[0] != c'\n':
        p += 1
    for _ in range(dim):
        while p > line and is_blank((p - 1)[0]):
            p -= 1
        while p > line and not is_blank((p - 1)[0]):
            p -= 1
        if p == line:
            return NULL
    cdef const byte* separator = p - 1
    while p > line and is_blank((p - 1)[0]):
        p -= 1
    return p if p > line else separator


def text_rows(const byte[::1] block, Py_ssize_t dim):
    """Parse whole lines up to the first bad one.

    Returns the words, each ended by a line feed; their rows; and the bytes and lines used.
    """
    cdef Py_ssize_t size = block.shape[0]
    if size == 0 or block[size - 1] != c'\n' or dim < 1:  # the line feed stops every scan
        raise ValueError("expected whole lines and a positive dimension")
    values = np.empty((size // (2 * dim) + 1, dim), np.float32)
    cdef float[:, ::1] matrix = values
    cdef byte[::1] words = np.empty(size, np.uint8)
    cdef Py_ssize_t rows = 0, lines = 0, n_bytes = 0
    cdef const byte* line = &block[0]
    cdef const byte* end = line + size
    cdef const byte* word
    cdef const byte* word_end
    cdef const byte* line_end
    with nogil:
        while line < end:
            word = line
            while is_blank(word[0]):
                word += 1
            line_end = word
            if word[0] != c'\n':
                word_end = word
                while not is_blank(word_end[0]) and word_end[0] != c'\n':
                    word_end += 1
                line_end = parse_vector(word_end, &matrix[rows, 0], dim)
                if line_end == NULL:
                    word_end = find_word_end(line, dim)
                    if word_end == NULL:
                        break
                    line_end = parse_vector(word_end, &matrix[rows, 0], dim)
                    if line_end == NULL:
                        break
                    if word_end <= word:
                        word = line
                memcpy(&words[n_bytes], word, word_end - word)
                n_bytes += word_end - word + 1
                words[n_bytes - 1] = c'\n'
                rows += 1
            line = line_end + 1
            lines += 1
    return (<char*>&words[0])[:n_bytes], values[:rows], line - &block[0], lines


def binary_rows(byte[::1] block, Py_ssize_t dim):
    """Parse records up to one that is incomplete or has a line feed inside its word.

    Their vectors move to the front of the block. Returns the words, each ended by a line feed;
    the number of rows; and the bytes used.
    """
    if dim < 1:
        raise ValueError("expected a positive dimension")
    cdef Py_ssize_t size = block.shape[0]
    cdef byte[::1] words = np.empty(size + 1, np.uint8)
    cdef Py_ssize_t rows = 0, n_bytes = 0, used = 0, length
    cdef const byte* space
    with nogil:
        while used < size:
            if block[used] == c'\n':
                used += 1
                continue
            space = <const byte*>memchr(&block[used], c' ', size - used)
            if space == NULL:
                break
            length = space - &block[used]
            if used + length + 1 + 4 * dim > size or memchr(&block[used], c'\n', length):
                break
            memcpy(&words[n_bytes], &block[used], length)
            n_bytes += length + 1
            words[n_bytes - 1] = c'\n'
            memmove(&block[rows * 4 * dim], space + 1, 4 * dim)
            rows += 1
            used += length + 1 + 4 * dim
    return (<char*>&words[0])[:n_bytes], rows, used
