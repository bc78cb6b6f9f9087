# Exact search in two steps. A quick estimate of each score comes with a bound on its error. Only a
# row that could then beat the worst of a query's heap gets its exact score, and only exact scores
# enter the heap. So the answer is the same whichever way the estimates were made.

cdef double ROUNDING = 2.0**-24  # the relative error of one operation in float32
cdef double LARGEST_SQUARE = 1e76  # of a row whose products fit in float32
cdef Py_ssize_t FLOATS_AHEAD = 2048  # how far a scan prefetches
cdef float TINY_ROW = 1e28  # a row that needs so large a scale may underflow in a float32 product


def measure(const float[:, ::1] matrix, float[::1] scale):
    """Set ``scale`` to one over each row's length, or 0 for a zero row.

    Return the first row that is not finite or whose products could overflow float32, or -1.
    """
    cdef Py_ssize_t row, unusable = -1
    cdef double square
    with nogil:
        for row in range(matrix.shape[0]):
            square = dot(&matrix[row, 0], &matrix[row, 0], matrix.shape[1])
            if not square < LARGEST_SQUARE:
                unusable = row
                break
            scale[row] = <float>min(1 / sqrt(square), 1e38) if square != 0 else 0
    return unusable


cdef inline bint holds(
    const int64_t[::1] rows, Py_ssize_t start, Py_ssize_t stop, int64_t row
) noexcept nogil:
    cdef Py_ssize_t middle
    while start < stop:
        middle = (start + stop) // 2
        if rows[middle] == row:
            return True
        if rows[middle] < row:
            start = middle + 1
        else:
            stop = middle
    return False


@cython.final
cdef class Job:
    """Queries against the rows of ``matrix``, and the ``rows`` and ``scores`` found, best first.

    A score is ``length * direction . v + bias``. For cosines, v is the row scaled to length 1, and
    a query's length counts as 1. With a ``bias``, v is the row, and at most ``longest`` long.
    Candidate i is row i, or row ``listed[i]``. ``banned`` and ``starts`` are an ``Excluded``.
    """

    cdef const float[:, ::1] matrix, queries
    cdef const float[::1] bias
    cdef const int64_t[::1] listed, banned, starts
    cdef double longest
    cdef readonly object rows, scores
    cdef int64_t[:, ::1] found_rows
    cdef double[:, ::1] found_scores

    def __init__(self, matrix, bias, longest, listed, queries, banned, starts, k):
        self.matrix, self.bias, self.longest, self.listed = matrix, bias, longest, listed
        self.queries, self.banned, self.starts = queries, banned, starts
        self.found_rows = self.rows = np.empty((len(queries), k), np.int64)
        self.found_scores = self.scores = np.empty((len(queries), k))
        self.found_rows[:, :], self.found_scores[:, :] = -1, -INFINITY

    cdef inline int64_t row(self, Py_ssize_t candidate) noexcept nogil:
        return candidate if self.listed is None else self.listed[candidate]


cdef struct Asker:
    Py_ssize_t number  # among the job's queries
    const float* vector
    double square
    float length
    Heap heap


cdef void* allocate(size_t n_bytes) except NULL:
    cdef void* memory = PyMem_Calloc(n_bytes, 1)
    if not memory:
        raise MemoryError
    return memory


@cython.final
cdef class Best:
    """One thread's heaps, for ``some`` of a job's queries."""

    cdef Job job
    cdef Py_ssize_t n, dim
    cdef Asker* askers  # with their heaps behind them, since arrays would slow a small search

    def __cinit__(self, Job job, some):
        cdef Py_ssize_t q, i, k = job.found_rows.shape[1]
        cdef Asker* asker
        self.job, self.n, self.dim = job, len(some), job.matrix.shape[1]
        self.askers = <Asker*>allocate(self.n * (sizeof(Asker) + 16 * k))
        cdef double* scores = <double*>(self.askers + self.n)
        cdef int64_t* rows = <int64_t*>(scores + self.n * k)
        for i in range(self.n * k):
            scores[i], rows[i] = -INFINITY, -1
        for q in range(self.n):
            asker = self.askers + q
            asker.number, asker.heap = some[q], Heap(scores + q * k, rows + q * k, k)
            asker.vector = &job.queries[asker.number, 0]
            asker.square = dot(asker.vector, asker.vector, self.dim)
            asker.length = asker.square != 0 if job.bias is None else <float>sqrt(asker.square)

    def __dealloc__(self):
        PyMem_Free(self.askers)

    def directions(self):
        """Give the queries, scaled to length 1."""
        result = np.empty((self.n, self.dim), np.float32)
        cdef float[:, ::1] out = result
        cdef Py_ssize_t q
        for q in range(self.n):
            to_unit_length(self.askers[q].vector, &out[q, 0], self.dim)
        return result

    def report(self):
        """Merge the heaps into the job's answers, to which other threads add other rows."""
        cdef Py_ssize_t q
        with nogil:
            for q in range(self.n):
                sort_heap(self.askers[q].heap)
        for q in range(self.n):  # with the GIL as the lock
            merge_sorted(
                self.askers[q].heap, &self.job.found_scores[self.askers[q].number, 0],
                &self.job.found_rows[self.askers[q].number, 0],
            )

    cdef inline float floor(self, Py_ssize_t q, Py_ssize_t roundings) noexcept nogil:
        """Give what an estimate must exceed to matter, if it suffered so many roundings."""
        cdef double worst = self.askers[q].heap.scores[0]
        cdef double size = self.job.longest * self.askers[q].length
        return <float>(worst - ROUNDING * (roundings * size + 4 * fabs(worst)))

    cdef void score(self, Py_ssize_t q, Py_ssize_t candidate) noexcept nogil:
        """Offer a candidate to a query's heap, with its exact score."""
        cdef Asker* asker = self.askers + q
        cdef int64_t row = self.job.row(candidate)
        cdef const int64_t* starts = &self.job.starts[0]
        cdef double score
        if holds(self.job.banned, 0, starts[0], row):
            return
        if self.job.bias is None:
            score = cosine_of(asker.vector, asker.square, &self.job.matrix[row, 0], self.dim)
        else:
            score = dot(asker.vector, &self.job.matrix[row, 0], self.dim) + self.job.bias[row]
        if score > asker.heap.scores[0]:
            if not holds(self.job.banned, starts[asker.number], starts[asker.number + 1], row):
                replace_worst(asker.heap, score, row)

    def offer_products(self, const float[:, ::1] dots, const float[::1] terms, Py_ssize_t first):
        """Offer the candidates from ``first`` on, given their products with the unit queries.

        ``terms`` holds each one's bias or, for cosines, its scale. In whatever order BLAS sums, a
        product of dim terms is within dim roundings of the truth.
        """
        cdef Py_ssize_t q, block, start, i, n = dots.shape[1], roundings = self.dim + 16
        cdef bint biased = self.job.bias is not None
        cdef const float* product
        cdef const float* term = &terms[0]
        cdef float floor, length
        cdef int hits
        with nogil:
            for q in range(dots.shape[0]):
                product, length = &dots[q, 0], self.askers[q].length
                floor = self.floor(q, roundings)
                for block in range((n + BLOCK - 1) // BLOCK):
                    start = block * BLOCK
                    if start + BLOCK <= n:  # nearly every block has nothing to offer
                        hits = 0
                        for i in range(BLOCK):
                            hits += matters(
                                product[start + i], term[start + i], length, floor, biased
                            )
                        if not hits:
                            continue
                    for i in range(start, min(start + BLOCK, n)):
                        if matters(product[i], term[i], length, floor, biased):
                            self.score(q, first + i)
                            floor = self.floor(q, roundings)

    def offer_rows(self, const float[:, ::1] directions, Py_ssize_t start, Py_ssize_t stop):
        """Offer these candidates by their cosines, with nothing known of them beforehand.

        Return the first row that ``measure`` would refuse, or -1. Rows go LANES at a time, and
        must be at least so long.
        """
        cdef Py_ssize_t q, i, n, dim = self.dim, unusable = -1
        cdef const float* rows[LANES]
        cdef vf sums[LANES]
        cdef vf squares, products, last
        cdef float lengths[LANES]
        cdef float floor
        for i in range(LANES):
            (<float*>&last)[i] = i >= LANES - dim % LANES
        with nogil:
            while start < stop and unusable < 0:
                n = min(LANES, stop - start)
                for i in range(LANES):
                    rows[i] = &self.job.matrix[self.job.row(start + min(i, n - 1)), 0]
                    sums[i] = lane_products(rows[i], rows[i], dim, last)
                squares = sum_each(sums)
                memcpy(lengths, &squares, sizeof(vf))
                for i in range(n):
                    if 1e-20 < lengths[i] < 1e30:
                        lengths[i] = sqrtf(lengths[i])
                    elif dot(rows[i], rows[i], dim) < LARGEST_SQUARE:
                        lengths[i] = NAN  # float32 may have failed, so the row gets an exact score
                    elif unusable < 0:
                        unusable = self.job.row(start + i)
                for q in range(self.n):
                    for i in range(LANES):
                        sums[i] = lane_products(rows[i], &directions[q, 0], dim, last)
                    products, floor = sum_each(sums), self.floor(q, 2 * dim + 16)
                    for i in range(n):
                        if not (<float*>&products)[i] <= lengths[i] * floor:
                            self.score(q, start + i)
                start += n
        return unusable


cdef inline vf lane_products(
    const float* x, const float* y, Py_ssize_t dim, vf last
) noexcept nogil:
    """Give lanes that sum to ``x . y``. ``last`` is 1 in as many final lanes as are left over."""
    cdef vf a, b, sums
    cdef Py_ssize_t i
    memcpy(&a, x + dim - LANES, sizeof(vf))  # rows are not aligned
    memcpy(&b, y + dim - LANES, sizeof(vf))
    sums = last * a * b
    for i in range(dim // LANES):
        memcpy(&a, x + i * LANES, sizeof(vf))
        memcpy(&b, y + i * LANES, sizeof(vf))
        prefetch_to_read(x + i * LANES + FLOATS_AHEAD)
        sums += a * b
    return sums


cdef inline bint matters(
    float product, float term, float length, float floor, bint biased
) noexcept nogil:
    if biased:
        return length * product + term > floor
    return (product * term > floor) | (term > TINY_ROW)
