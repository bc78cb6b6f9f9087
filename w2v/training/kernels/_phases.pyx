"""Hands out tasks to threads, thousands of times a second and without the GIL.

It takes no lock to do so, since with many cores they would spend much of a round queueing for it.
"""

cimport cython
from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock,
)
from libc.stdlib cimport calloc, free

from w2v._simd.simd cimport atomic_add, atomic_read, atomic_swap_if, relax

cdef enum:
    SPINS = 8000  # some 150 microseconds: waking a sleeping thread costs more than most waits


@cython.final
cdef class Phases:
    """Every phase has the same tasks, and begins when the phase before it is finished.

    A thread prefers its own share of the tasks, whose data is in its cache, and then takes any
    that are left. So on a busy machine nobody waits for a thread that is not running, unless
    it was stopped in the middle of a task.
    """

    def __cinit__(self, int64_t n_phases, int n_tasks, int n_threads):
        self.counters = <Counter*>calloc(2 + n_tasks + n_threads, sizeof(Counter))
        self.gates = <PyThread_type_lock*>calloc(n_threads, sizeof(PyThread_type_lock))
        if not (self.counters and self.gates):
            raise MemoryError
        self.phase, self.finished = self.counters, self.counters + 1
        self.claimed, self.asleep = self.counters + 2, self.counters + 2 + n_tasks
        self.n_phases, self.n_tasks = n_phases, n_tasks
        while self.n_threads < n_threads:
            self.gates[self.n_threads] = PyThread_allocate_lock()
            if not self.gates[self.n_threads]:
                raise MemoryError
            PyThread_acquire_lock(self.gates[self.n_threads], WAIT_LOCK)
            self.n_threads += 1

    def __dealloc__(self):
        for thread in range(self.n_threads):
            PyThread_free_lock(self.gates[thread])
        free(self.counters)
        free(self.gates)

    def cancel(self):
        """Hand out no more tasks."""
        self.advance(self.n_phases)

    cdef void advance(self, int64_t by) noexcept nogil:
        """End the phase, and wake the threads that sleep. Only one waker can clear each mark."""
        cdef int thread
        atomic_add(&self.phase.value, by)
        for thread in range(self.n_threads):
            if atomic_swap_if(&self.asleep[thread].value, 1, 0):
                PyThread_release_lock(self.gates[thread])

    cdef void wait(self, int thread, int64_t phase) noexcept nogil:
        """Return when `phase` is over, or sooner if woken by the end of an earlier one."""
        cdef int64_t* asleep = &self.asleep[thread].value
        for _ in range(SPINS):
            if atomic_read(&self.phase.value) != phase:
                return
            relax()
        atomic_add(asleep, 1)
        # If the phase ended just before that mark was set, nobody will open the gate, so take the
        # mark back. If it is gone already, the gate is being opened, and must be shut again.
        if atomic_read(&self.phase.value) == phase or not atomic_swap_if(asleep, 1, 0):
            PyThread_acquire_lock(self.gates[thread], WAIT_LOCK)

    cdef bint next(self, int thread, Task* task) noexcept nogil:
        """Report `task` as finished and wait for another. Returns False after the last."""
        cdef int i, own = thread * self.n_tasks // self.n_threads
        if task.index >= 0 and atomic_add(&self.finished.value, 1) % self.n_tasks == 0:
            self.advance(1)
        while True:
            task.phase = atomic_read(&self.phase.value)
            if task.phase >= self.n_phases:
                return False
            for i in range(self.n_tasks):
                task.index = (own + i) % self.n_tasks
                if atomic_swap_if(&self.claimed[task.index].value, task.phase, task.phase + 1):
                    return True
            self.wait(thread, task.phase)
