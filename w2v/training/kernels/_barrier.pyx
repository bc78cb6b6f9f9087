"""A barrier for threads that meet thousands of times a second without the GIL."""

from cpython.pythread cimport PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock
from libc.stdlib cimport calloc, free


cdef extern from "pythread.h" nogil:
    int PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, int signals)

cdef enum:
    SPINS = 10000  # some 200 microseconds: waking a sleeping thread costs more than most waits
    NAP = 20000  # microseconds between looks at `broken`


cdef class Barrier:
    """One closed gate for each party, and a last lock that guards the count of arrivals."""

    def __cinit__(self, int parties):
        self.locks = <PyThread_type_lock*>calloc(parties + 1, sizeof(PyThread_type_lock))
        if not self.locks:
            raise MemoryError
        self.parties = parties
        for i in range(parties + 1):
            self.locks[i] = PyThread_allocate_lock()
            if not self.locks[i]:
                raise MemoryError
            if i < parties:
                self.take(self.locks[i])

    def __dealloc__(self):
        if self.locks:
            for i in range(self.parties + 1):
                if self.locks[i]:
                    PyThread_free_lock(self.locks[i])
            free(self.locks)

    def abort(self):
        """Release the parties that wait for one that will never come."""
        self.broken = True

    cdef bint take(self, PyThread_type_lock lock) noexcept nogil:
        cdef int tries = 0
        while not PyThread_acquire_lock_timed(lock, 0 if tries < SPINS else NAP, 0):
            if self.broken:
                return False
            tries += 1
        return True

    cdef bint wait(self, int party) noexcept nogil:
        """Return True once every party has arrived, or False if the barrier is aborted."""
        cdef int other
        cdef bint last
        if not self.take(self.locks[self.parties]):
            return False
        self.arrived = (self.arrived + 1) % self.parties
        last = self.arrived == 0
        PyThread_release_lock(self.locks[self.parties])
        if not last:
            return self.take(self.locks[party])
        for other in range(self.parties):
            if other != party:
                PyThread_release_lock(self.locks[other])
        return True
