from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport int64_t


cdef struct Task:
    int64_t phase
    int index  # -1: none yet


cdef class Phases:
    cdef int n_threads, n_tasks, unfinished, unclaimed
    cdef int64_t phase, n_phases
    cdef int64_t* claimed  # for each task, how many times it has been handed out
    cdef bint* waiting  # for each thread
    cdef PyThread_type_lock* gates  # closed, one for each thread to wait at
    cdef PyThread_type_lock mutex

    cdef bint next(self, int thread, Task* task) noexcept nogil
    cdef void advance(self, int64_t phase) noexcept nogil
