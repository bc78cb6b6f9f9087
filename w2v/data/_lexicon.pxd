cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

cdef enum:
    END = -1  # the id of a sentence's end, and the length of its span
    MISSING = -2  # the id of a word that is left out
    PADDING = 16  # words are read in whole loads, so this many bytes must follow any text
    WINDOW = 512  # words looked up together


cdef struct Span:
    int64_t start
    int64_t length


cdef struct Slot:
    uint64_t head
    uint32_t tail
    int32_t id


@cython.final
cdef class Buffer:
    cdef uint8_t* data
    cdef Py_ssize_t size, capacity
    cdef int grow(self, Py_ssize_t capacity) except -1 nogil
    cdef uint8_t* extend(self, Py_ssize_t n) except NULL nogil


@cython.final
cdef class Lexicon:
    cdef object table
    cdef Slot* slots
    cdef int shift
    cdef Py_ssize_t size, n_slots
    cdef Buffer text, starts
    cdef int resize(self, int bits) except -1
    cdef const uint8_t* word(self, int32_t id, int64_t* length) noexcept nogil
    cdef Slot* probe(self, Slot key, const uint8_t* word, int64_t length) noexcept nogil
    cdef Py_ssize_t find(
        self, const uint8_t* text, const Span* spans, Py_ssize_t n, int32_t* ids, int* missing
    ) noexcept nogil
    cdef int32_t add(self, const uint8_t* word, int64_t length) except MISSING


cdef class Batch:
    cdef Lexicon lexicon
    cdef Buffer ids, new_text, new_spans, new_places
    cdef int append(self, const uint8_t* text, const Span* spans, Py_ssize_t n) except -1 nogil
