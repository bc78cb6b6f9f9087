"""Hands out tasks to threads, thousands of times a second and without the GIL."""

cimport cython
from cpython.pythread cimport (
    NOWAIT_LOCK, WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock,
)
from libc.stdlib cimport calloc, free

cdef enum:
    SPINS = 5000  # some 150 microseconds: waking a sleeping thread costs more than most waits


cdef void take(PyThread_type_lock lock) noexcept nogil:
    cdef int tries = 0
    while not PyThread_acquire_lock(lock, NOWAIT_LOCK if tries < SPINS else WAIT_LOCK):
        tries += 1


cdef PyThread_type_lock new_lock() except NULL:
    cdef PyThread_type_lock lock = PyThread_allocate_lock()
    if not lock:
        raise MemoryError
    return lock


@cython.final
cdef class Phases:
    """Every phase has the same tasks, and begins when the phase before it is finished.

    A thread prefers its own share of the tasks, whose data is in its cache, and then takes any
    that are left. So on a busy machine nobody waits for a thread that is not running, unless
    it was stopped in the middle of a task.
    """

    def __cinit__(self, int64_t n_phases, int n_tasks, int n_threads):
        self.claimed = <int64_t*>calloc(n_tasks, sizeof(int64_t))
        self.waiting = <bint*>calloc(n_threads, sizeof(bint))
        self.gates = <PyThread_type_lock*>calloc(n_threads, sizeof(PyThread_type_lock))
        if not (self.claimed and self.waiting and self.gates):
            raise MemoryError
        self.n_phases = n_phases
        self.n_tasks = self.unfinished = self.unclaimed = n_tasks
        self.mutex = new_lock()
        while self.n_threads < n_threads:
            self.gates[self.n_threads] = new_lock()
            take(self.gates[self.n_threads])
            self.n_threads += 1

    def __dealloc__(self):
        for thread in range(self.n_threads):
            PyThread_free_lock(self.gates[thread])
        if self.mutex:
            PyThread_free_lock(self.mutex)
        free(self.claimed)
        free(self.waiting)
        free(self.gates)

    def cancel(self):
        """Hand out no more tasks."""
        take(self.mutex)
        self.advance(self.n_phases)
        PyThread_release_lock(self.mutex)

    cdef void advance(self, int64_t phase) noexcept nogil:
        cdef int thread
        self.phase = phase
        self.unfinished = self.unclaimed = self.n_tasks
        for thread in range(self.n_threads):
            if self.waiting[thread]:
                self.waiting[thread] = False
                PyThread_release_lock(self.gates[thread])

    cdef bint next(self, int thread, Task* task) noexcept nogil:
        """Report `task` as finished and wait for another. Returns False after the last."""
        take(self.mutex)
        if task.index >= 0 and self.phase < self.n_phases:
            self.unfinished -= 1
            if self.unfinished == 0:
                self.advance(self.phase + 1)
        while self.unclaimed == 0:
            self.waiting[thread] = True
            PyThread_release_lock(self.mutex)
            take(self.gates[thread])
            take(self.mutex)
        task.phase = self.phase
        if task.phase < self.n_phases:
            task.index = thread * self.n_tasks // self.n_threads
            while self.claimed[task.index] > task.phase:
                task.index = (task.index + 1) % self.n_tasks
            self.claimed[task.index] += 1
            self.unclaimed -= 1
        PyThread_release_lock(self.mutex)
        return task.phase < self.n_phases
