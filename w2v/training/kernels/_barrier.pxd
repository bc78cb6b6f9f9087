from cpython.pythread cimport PyThread_type_lock


cdef class Barrier:
    cdef readonly int parties
    cdef int arrived
    cdef bint broken
    cdef PyThread_type_lock* locks

    cdef bint take(self, PyThread_type_lock lock) noexcept nogil
    cdef bint wait(self, int party) noexcept nogil
