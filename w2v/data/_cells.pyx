"""Find and encode the cells of plain delimited text, without a Python object for each."""

cimport cython
from libc.stdint cimport int64_t, uint8_t

import numpy as np

from w2v.data._lexicon cimport PADDING, WINDOW, Batch, Lexicon, Span

cdef enum:
    QUOTE = 34
    MOST_DIGITS = 18  # any number of so many fits in 64 bits


cdef inline bint ends_line(uint8_t byte) noexcept nogil:
    return byte == c"\n" or byte == c"\r"


@cython.final
cdef class Cells:
    """Whole lines of UTF-8, and where the cells in the ``wanted`` places are.

    The text ``is_plain`` if each line is one row of ``width`` cells, and no wanted cell holds a
    quote. Only then may it be read. Anything else is for the reader in tables.py to judge.
    """

    cdef bytes text
    cdef int64_t[:, :, ::1] spans  # by wanted column and by row: a start and a length
    cdef readonly Py_ssize_t n_rows
    cdef readonly bint is_plain

    def __init__(self, bytes text, uint8_t delimiter, Py_ssize_t width, wanted):
        if not text.endswith(b"\n"):
            text += b"\n"
        self.text, self.n_rows = text + bytes(PADDING), text.count(b"\n")
        self.spans = np.empty((len(wanted), self.n_rows, 2), np.int64)
        slots = np.full(width, -1, np.int64)
        slots[wanted] = range(len(wanted))
        self.is_plain = self.find(self.text, len(text), delimiter, slots)

    cdef bint find(
        self, const uint8_t* text, int64_t size, uint8_t delimiter, const int64_t[::1] slots
    ) noexcept:
        cdef int64_t at = 0, start, stop, row, column, last = slots.shape[0] - 1
        for row in range(self.n_rows):
            for column in range(last + 1):
                while text[at] == c" ":
                    at += 1
                if text[at] == QUOTE:
                    start = at = at + 1
                    while text[at] != QUOTE or (text[at + 1] == QUOTE and slots[column] < 0):
                        if ends_line(text[at]):
                            return False
                        at += 1 + (text[at] == QUOTE)
                    stop, at = at, at + 1
                else:
                    start = at
                    while text[at] != delimiter and not ends_line(text[at]):
                        at += 1
                    stop = at
                at += column == last and text[at] == c"\r"
                if text[at] != (c"\n" if column == last else delimiter):
                    return False
                at += 1
                if slots[column] >= 0:
                    self.spans[slots[column], row, 0] = start
                    self.spans[slots[column], row, 1] = stop - start
        return at == size

    def encode(self, Py_ssize_t column, Lexicon lexicon):
        """Give the id of each cell of a wanted column, adding those that are new."""
        cdef Batch batch = Batch(lexicon)
        cdef const Span* spans = <Span*> &self.spans[column, 0, 0]
        cdef Py_ssize_t row
        for row in range(0, self.n_rows, WINDOW):
            batch.append(self.text, spans + row, min(self.n_rows - row, WINDOW))
        return batch.finish()

    def values(self, Py_ssize_t column):
        """Give a wanted column as an array if it is all digits, and else as a list of strings."""
        cdef const uint8_t* text = self.text
        cdef const Span* spans = <Span*> &self.spans[column, 0, 0]
        cdef Py_ssize_t row, at
        numbers = np.zeros(self.n_rows, np.int64)
        cdef int64_t[::1] view = numbers
        for row in range(self.n_rows):
            if not 0 < spans[row].length <= MOST_DIGITS:
                return self.strings(column)
            for at in range(spans[row].start, spans[row].start + spans[row].length):
                if not c"0" <= text[at] <= c"9":
                    return self.strings(column)
                view[row] = 10 * view[row] + (text[at] - c"0")
        return numbers

    def strings(self, Py_ssize_t column):
        cdef const Span* spans = <Span*> &self.spans[column, 0, 0]
        cdef const char* text = self.text
        cdef Py_ssize_t row
        return [
            text[spans[row].start : spans[row].start + spans[row].length].decode("utf-8")
            for row in range(self.n_rows)
        ]
