"""Tell whether token lists have changed, in a fraction of the time that reading them takes."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_CheckExact, PyList_GET_ITEM, PyList_GET_SIZE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from w2v._simd.simd cimport prefetch_to_read

# These take borrowed pointers, since counting a reference would write to every string.
cdef extern from "Python.h":
    bint PyUnicode_CheckExact(PyObject* key)
    bint PyLong_CheckExact(PyObject* key)
    bint PyUnicode_IS_COMPACT(PyObject* key)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* key)
    int PyUnicode_KIND(PyObject* key)
    void* PyUnicode_DATA(PyObject* key)

cdef enum:
    AHEAD = 4  # sentences, whose words are asked for before they are needed

cdef uint64_t MIX = 0x9E3779B97F4A7C15ULL, STIR = 0xD6E8FEB86659FD93ULL
# From byte n on, a mask for the last n of eight bytes.
cdef const char* LAST_BYTES = b"\0\0\0\0\0\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff"


cdef inline uint64_t load(const void* address) noexcept:
    cdef uint64_t value
    memcpy(&value, address, 8)
    return value


cdef inline uint64_t mixed(uint64_t total, uint64_t value) noexcept:
    total = (total ^ value) * STIR
    return total ^ total >> 29


cdef inline uint64_t hash_of(PyObject* word) noexcept:
    """A compact string's characters follow its header, so eight bytes precede their end."""
    cdef const uint8_t* text = <const uint8_t*>PyUnicode_DATA(word)
    cdef Py_ssize_t width = PyUnicode_KIND(word), left = PyUnicode_GET_LENGTH(word) * width
    cdef uint64_t total = (8 * left + width) * MIX
    while left > 8:
        left -= 8
        total = mixed(total, load(text + left))
    return total ^ (load(text + left - 8) & load(LAST_BYTES + left))


def checksum(list sentences):
    """Give 64 bits that tell lists of strings and integers from others, or None for other input."""
    cdef uint64_t total = 0
    cdef Py_ssize_t at = 0, i
    cdef PyObject* key
    cdef int overflow = 0
    while at < len(sentences):
        if at + AHEAD < len(sentences) and PyList_CheckExact(tokens := sentences[at + AHEAD]):
            for i in range(PyList_GET_SIZE(tokens)):
                prefetch_to_read(PyList_GET_ITEM(tokens, i))
        if not PyList_CheckExact(tokens := sentences[at]):
            return None
        for i in range(PyList_GET_SIZE(tokens)):
            key = PyList_GET_ITEM(tokens, i)
            if PyUnicode_CheckExact(key) and PyUnicode_IS_COMPACT(key):
                total = mixed(total, hash_of(key))
            elif PyLong_CheckExact(key):
                total = mixed(total, PyLong_AsLongLongAndOverflow(<object>key, &overflow) * MIX + 1)
                if overflow:
                    return None
            else:
                return None
        total = total * MIX + 1
        at += 1
        if at % 1024 == 0:
            PyErr_CheckSignals()
    return total
