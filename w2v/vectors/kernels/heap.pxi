# The best candidates of one query are a heap with the worst at its root. It starts full of row -1
# with a score of minus infinity. Of two equal scores, the later row is the worse.

cdef enum:
    BLOCK = 32  # loops of a fixed length with no branch inside are what every compiler vectorises

cdef struct Heap:
    double* scores
    int64_t* rows
    Py_ssize_t size


cdef inline bint worse(double score, int64_t row, double other, int64_t other_row) noexcept nogil:
    return (score < other) | ((score == other) & (row > other_row))


cdef inline void replace_worst(Heap heap, double score, int64_t row) noexcept nogil:
    cdef Py_ssize_t at = 0, child = 1
    while child < heap.size:
        if child + 1 < heap.size:
            child += worse(
                heap.scores[child + 1], heap.rows[child + 1], heap.scores[child], heap.rows[child]
            )
        if not worse(heap.scores[child], heap.rows[child], score, row):
            break
        heap.scores[at], heap.rows[at] = heap.scores[child], heap.rows[child]
        at, child = child, 2 * child + 1
    heap.scores[at], heap.rows[at] = score, row


cdef inline void offer(Heap heap, double score, int64_t row) noexcept nogil:
    """Keep this candidate if it beats the worst. Rows must arrive in rising order."""
    if score > heap.scores[0]:
        replace_worst(heap, score, row)


cdef void sort_heap(Heap heap) noexcept nogil:
    """Turn it into a list, best first."""
    cdef Py_ssize_t last
    cdef double score
    cdef int64_t row
    for last in range(heap.size - 1, 0, -1):
        score, row = heap.scores[last], heap.rows[last]
        heap.scores[last], heap.rows[last] = heap.scores[0], heap.rows[0]
        replace_worst(Heap(heap.scores, heap.rows, last), score, row)


cdef void merge_sorted(Heap fresh, double* scores, int64_t* rows) noexcept nogil:
    """Keep the best of two sorted lists of one size, in the second."""
    cdef Py_ssize_t at, n_new = 0, n_old = 0
    while n_new + n_old < fresh.size:
        if worse(scores[n_old], rows[n_old], fresh.scores[n_new], fresh.rows[n_new]):
            n_new += 1
        else:
            n_old += 1
    while n_new:  # from the back, so that nothing is overwritten before it moves
        at = n_new + n_old - 1
        if n_old and worse(
            scores[n_old - 1], rows[n_old - 1], fresh.scores[n_new - 1], fresh.rows[n_new - 1]
        ):
            n_old -= 1
            scores[at], rows[at] = scores[n_old], rows[n_old]
        else:
            n_new -= 1
            scores[at], rows[at] = fresh.scores[n_new], fresh.rows[n_new]


def sort_heaps(double[:, ::1] scores, int64_t[:, ::1] rows):
    cdef Py_ssize_t q
    for q in range(scores.shape[0]):
        sort_heap(Heap(&scores[q, 0], &rows[q, 0], scores.shape[1]))
