from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport int64_t


cdef struct Task:
    int64_t phase
    int index  # -1: none yet

cdef struct Counter:
    int64_t value
    char padding[120]  # so that no two counters share a cache line


cdef class Phases:
    cdef int n_threads, n_tasks
    cdef int64_t n_phases
    cdef Counter* counters  # the room for those below
    cdef Counter* phase
    cdef Counter* finished  # tasks, over all phases
    cdef Counter* claimed  # for each task, how many times it has been handed out
    cdef Counter* asleep  # for each thread, 1 from when it lies down until somebody wakes it
    cdef PyThread_type_lock* gates  # closed, one for each thread to sleep at

    cdef bint next(self, int thread, Task* task) noexcept nogil
    cdef void advance(self, int64_t by) noexcept nogil
    cdef void wait(self, int thread, int64_t phase) noexcept nogil
