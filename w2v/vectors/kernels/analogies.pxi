# The answers to analogies, from each candidate's cosines to the three words of a question.

cdef inline float cos_add(float a, float b, float c) noexcept nogil:
    return b - a + c


cdef inline float cos_mul(float a, float b, float c) noexcept nogil:
    """Give ``b * c / a``, with each cosine mapped to [0, 1]."""
    cdef float one = 1, half = 0.5, epsilon = 1e-6
    return (one + b) * half * ((one + c) * half) / (fabsf(one + a) * half + epsilon)


def keep_analogies(
    const float[:, ::1] cosines, const int64_t[:, ::1] questions, bint multiply, int64_t first,
    double[:, ::1] scores, int64_t[:, ::1] rows,
):
    """Offer each candidate to the heap of each question ``(a, b, c)``: rows of ``cosines``."""
    cdef Py_ssize_t q, block, start, i, n = cosines.shape[1]
    cdef const float* a
    cdef const float* b
    cdef const float* c
    cdef float floor
    cdef int hits
    cdef Heap heap
    with nogil:
        for q in range(questions.shape[0]):
            heap = Heap(&scores[q, 0], &rows[q, 0], scores.shape[1])
            a = &cosines[questions[q, 0], 0]
            b = &cosines[questions[q, 1], 0]
            c = &cosines[questions[q, 2], 0]
            for block in range((n + BLOCK - 1) // BLOCK):
                start = block * BLOCK
                if start + BLOCK <= n:
                    floor, hits = <float>heap.scores[0], 0
                    if multiply:
                        for i in range(BLOCK):
                            hits += cos_mul(a[start + i], b[start + i], c[start + i]) > floor
                    else:
                        for i in range(BLOCK):
                            hits += cos_add(a[start + i], b[start + i], c[start + i]) > floor
                    if not hits:
                        continue
                for i in range(start, min(start + BLOCK, n)):
                    if multiply:
                        offer(heap, cos_mul(a[i], b[i], c[i]), first + i)
                    else:
                        offer(heap, cos_add(a[i], b[i], c[i]), first + i)
