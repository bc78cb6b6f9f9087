# Ctrl-C for _core.pyx, where with extreme settings a single sample can take minutes.

from cpython.exc cimport PyErr_CheckSignals

cdef enum:
    ROW_OVERHEAD = 100  # using a row at all takes about as long as this many of its numbers
    WORK_BETWEEN_CHECKS = 50_000_000  # numbers: a few hundredths of a second

cdef Py_ssize_t work_since_check = 0


cdef inline void allow_interrupt(Py_ssize_t row_length):
    """Count the work on one row. Now and then, let Ctrl-C and other threads through."""
    global work_since_check
    work_since_check += row_length + ROW_OVERHEAD
    if work_since_check > WORK_BETWEEN_CHECKS:
        work_since_check = 0
        with nogil:
            pass
        PyErr_CheckSignals()
