# A sketch holds each row in a byte for each number, and gives an upper bound on every score.
#
# Trained vectors lean one way, so their part along a unit centre m is kept apart as a float, and
# only the rest is rounded. A row is v = a m + v', with v' = s c + e: a step s, bytes c, and what
# rounding left over, e. A query is q = b m + q', with q' = t d + f. Both rests are square to m, so
#
#     q . v = a b + s t (c . d) + (t d) . e + f . v'
#          <= a b + s t (c . d) + |t d| |e| + |f| |v'|        (Cauchy-Schwarz)
#
# A panel is two vectors' worth of rows, one row to a lane. For every four dimensions it has a
# vector of bytes for each half, and at its end the TERMS vectors of floats of each half.

cdef enum:
    PANEL = 2 * LANES
    TERMS = 5  # s, a, |e|, |v'| and the bias
    GROUP = (LANES + 1) // 2  # queries whose sums against a panel fill half of the registers
    MOST_FOURS = 32  # of dimensions in a run, where sums have 16 bits
    DELAY = 8  # rows that wait for their exact scores while they are fetched from memory
    FLOAT_ROUNDINGS = 64  # covers the float32 arithmetic on the terms, whatever the dimension

cdef float NORM_MARGIN = 1.002  # covers the rounding of a sum of up to 2**15 squares

PANEL_ROWS = PANEL
QUICK_BYTES = LANES >= 8  # narrower vectors have no instruction for products of bytes

cdef struct Rounded:
    float step
    float along
    float error
    float rest

cdef struct Query:
    Rounded terms
    float floor
    Py_ssize_t patience  # how many more exact scores it may ask for

cdef struct Hit:
    Py_ssize_t q
    Py_ssize_t candidate
    float bound

cdef struct Waiting:  # a ring
    Hit hits[DELAY]
    size_t next


cdef float largest_of(const float* x, Py_ssize_t n) noexcept nogil:
    """Compare the bits, as compilers vectorise the maximum of integers but not that of floats."""
    cdef int32_t bits, most = 0
    cdef Py_ssize_t i
    cdef float largest
    for i in range(n):
        memcpy(&bits, x + i, 4)
        most = max(most, bits & <int32_t>0x7fffffff)
    memcpy(&largest, &most, 4)
    return largest


cdef inline Py_ssize_t run_length(Py_ssize_t n_fours) noexcept nogil:
    """Count the fours of dimensions that are summed before the sums are widened."""
    cdef Py_ssize_t n_runs = (n_fours + MOST_FOURS - 1) // MOST_FOURS if HALF_SUMS else 1
    return (n_fours + n_runs - 1) // n_runs


cdef float step_for_half_sums(const float* x, Py_ssize_t n_fours, bint is_query) noexcept nogil:
    """Give the finest step at which sums of 16 bits cannot overflow.

    A sum takes up to 64 bytes of each side. Rounding adds at most 4 to their length, so 176 keeps
    the product of the lengths below 2**15. A pair of a query's bytes adds up to at most 128, and
    128 * 255 fits too.
    """
    cdef float squares[4]
    cdef float longest = 0, pair = 0
    cdef Py_ssize_t i, j, start = 0, run = run_length(n_fours)
    while start < n_fours:
        squares[0] = squares[1] = squares[2] = squares[3] = 0
        for i in range(start, min(start + run, n_fours)):
            for j in range(4):
                squares[j] += x[4 * i + j] * x[4 * i + j]
        longest = max(longest, squares[0] + squares[1], squares[2] + squares[3])
        start += run
    if is_query:
        for i in range(2 * n_fours):
            pair = max(pair, fabsf(x[2 * i] + x[2 * i + 1]))
    return max(sqrtf(longest) / 176, pair / 127)


cdef int32_t first_sum(const int8_t* codes, Py_ssize_t n_fours) noexcept nogil:
    """Give the start of a query's sums, which cancels the 128 that makes a row's bytes unsigned."""
    cdef int32_t low = 0, high = 0
    cdef Py_ssize_t i
    for i in range(n_fours):
        low -= 128 * (codes[4 * i] + codes[4 * i + 1])
        high -= 128 * (codes[4 * i + 2] + codes[4 * i + 3])
    return <int32_t>(<uint32_t>high << 16 | <uint32_t>low & 0xffff) if HALF_SUMS else low + high


@cython.final
cdef class Rounder:
    """Turns one vector at a time into ``codes``, which are padded with zeros."""

    cdef const float* centre
    cdef Py_ssize_t dim, width
    cdef void* memory
    cdef float* rest
    cdef int8_t* codes

    def __cinit__(self, const float[::1] centre):
        """The caller keeps ``centre`` alive."""
        self.centre, self.dim = &centre[0], centre.shape[0]
        self.width = (self.dim + 15) // 16 * 16
        self.memory = allocate(5 * self.width + 64)
        self.rest = <float*>((<size_t>self.memory + 63) // 64 * 64)
        self.codes = <int8_t*>(self.rest + self.width)

    def __dealloc__(self):
        PyMem_Free(self.memory)

    cdef Rounded round(self, const float* x, bint to_unit, bint is_query) noexcept nogil:
        cdef Py_ssize_t i, dim = self.dim, width = self.width
        cdef const float* centre = self.centre
        cdef float* rest = self.rest
        cdef int8_t* codes = self.codes
        cdef double scale = inverse_length(x, dim), along = scale * dot(x, centre, dim)
        for i in range(dim):
            rest[i] = <float>(scale * x[i] - along * centre[i])
        cdef float step = max(largest_of(rest, width) / 127, <float>1e-15)
        if HALF_SUMS:
            step = max(step, step_for_half_sums(rest, (dim + 3) // 4, is_query))

        cdef float per_step = 1 / step, whole = 12582912  # adding 1.5 * 2**23 drops the fraction
        cdef vf errors = splat(0), rests = splat(0), given, code
        for i in range(width // LANES):
            given = (<vf*>rest)[i]
            code = (given * per_step + whole) - whole
            (<vf*>rest)[i] = code
            rests += given * given
            errors += (given - code * step) * (given - code * step)
        for i in range(width):
            codes[i] = <int8_t><int32_t>rest[i]
        cdef double length = 0 if scale == 0 else 1 if to_unit else 1 / scale
        return Rounded(
            <float>(length * step),
            <float>(length * along),
            <float>(length * NORM_MARGIN * sqrtf(sum_lanes(errors))),
            <float>(length * NORM_MARGIN * sqrtf(sum_lanes(rests))),
        )


def panel_size(Py_ssize_t dim):
    """Count the int32 numbers in a panel."""
    return PANEL * ((dim + 3) // 4 + TERMS)


def fill_panels(
    const float[:, ::1] matrix, const float[::1] bias, const int64_t[::1] rows, centre,
    int32_t[:, ::1] panels,
):
    """Sketch these ``rows`` of the matrix."""
    cdef Rounder rounder = Rounder(centre)
    cdef Py_ssize_t at, i, lane, half, n_fours = (matrix.shape[1] + 3) // 4
    cdef Rounded row
    cdef int32_t four
    cdef int32_t* panel
    cdef float* terms
    with nogil:
        for at in range(rows.shape[0]):
            panel, half, lane = &panels[at // PANEL, 0], at // LANES % 2, at % LANES
            terms = <float*>panel + (2 * n_fours + TERMS * half) * LANES + lane
            row = rounder.round(&matrix[rows[at], 0], bias is None, False)
            for i in range(n_fours):
                memcpy(&four, &rounder.codes[4 * i], 4)
                panel[(2 * i + half) * LANES + lane] = four ^ <int32_t>0x80808080U
            terms[0], terms[LANES] = row.step, row.along
            terms[2 * LANES], terms[3 * LANES] = row.error, row.rest
            terms[4 * LANES] = 0 if bias is None else bias[rows[at]]


cdef inline always_inlined bound_panel(
    const vi* panel, Py_ssize_t n_fours, Py_ssize_t run, const int32_t* codes,
    const Query* queries, int n, vf* bounds, uint32_t* hits,
) noexcept nogil:
    """For each of ``n`` queries, bound each row's score, and set a bit if it could matter."""
    cdef vi sums[GROUP][2]
    cdef vi totals[GROUP][2]
    cdef const vf* terms
    cdef Rounded query
    cdef vf bound
    cdef Py_ssize_t i, stop, start = 0
    cdef int q, half
    for q in range(n):
        totals[q][0] = totals[q][1] = splat_int(0)
    while start < n_fours:
        stop = min(start + run, n_fours)
        for q in range(n):
            sums[q][0] = sums[q][1] = splat_int(codes[(2 * q + 1) * n_fours + start])
        for i in range(start, stop):
            for q in range(n):
                for half in range(2):
                    sums[q][half] = add_products(
                        sums[q][half], panel[2 * i + half], codes[2 * q * n_fours + i]
                    )
        for q in range(n):
            for half in range(2):
                totals[q][half] += widen(sums[q][half])
        start = stop
    for q in range(n):
        query, hits[q] = queries[q].terms, 0
        for half in range(2):
            terms = <const vf*>panel + 2 * n_fours + TERMS * half
            bound = terms[1] * query.along + terms[2] * query.rest + terms[3] * query.error
            bound += terms[0] * to_floats(totals[q][half]) * query.step
            bounds[2 * q + half] = bound + terms[4]
            hits[q] |= above(bounds[2 * q + half], queries[q].floor) << (half * LANES)


cdef inline void settle(Best best, Query* queries, Hit hit) noexcept nogil:
    cdef Query* query = queries + hit.q
    if hit.bound > query.floor:  # which may have risen while the row waited
        best.score(hit.q, hit.candidate)
        query.patience -= 1
        query.floor = best.floor(hit.q, FLOAT_ROUNDINGS) if query.patience >= 0 else INFINITY


cdef never_inlined take_hits(
    Best best, Query* queries, Waiting* waiting, Py_ssize_t q, Py_ssize_t first, uint32_t hits,
    const float* bounds,
) noexcept nogil:
    """Start to fetch each row that was hit, and score the one that has waited longest."""
    cdef Py_ssize_t lane, line
    cdef const float* vector
    while hits:
        lane = popcount((hits - 1) & ~hits)  # the lowest bit that is set
        hits &= hits - 1
        if bounds[lane] > queries[q].floor:
            vector = &best.job.matrix[best.job.row(first + lane), 0]
            for line in range(best.dim // 16 + 2):
                prefetch_to_read(vector + 16 * line)
            settle(best, queries, waiting.hits[waiting.next])
            waiting.hits[waiting.next] = Hit(q, first + lane, bounds[lane])
            waiting.next = (waiting.next + 1) % DELAY


def offer_panels(
    Best best, const int32_t[:, ::1] panels, centre, Py_ssize_t start,
    Py_ssize_t stop, Py_ssize_t patience,
):
    """Offer the candidates from ``start``, which opens a panel, to ``stop``.

    Give up on a query that needs more than ``patience`` exact scores, and return those queries.
    """
    cdef Py_ssize_t n = best.n, n_fours = (best.dim + 3) // 4
    cdef Rounder rounder = Rounder(centre)
    # For each query, its bytes, and then the first sum of each run at the place where it starts.
    cdef int32_t[:, ::1] codes = np.empty((n, 2 * n_fours), np.int32)
    cdef int64_t[::1] room = np.empty(n * sizeof(Query) // 8, np.int64)
    cdef Query* queries = <Query*>&room[0]
    cdef uint32_t hits[GROUP]
    cdef vf bounds[2 * GROUP]
    cdef Waiting waiting
    cdef uint32_t wanted
    cdef const vi* panel
    cdef Py_ssize_t q, i, size, first = start, run = run_length(n_fours)
    with nogil:
        for q in range(n):
            queries[q].terms = rounder.round(best.askers[q].vector, best.job.bias is None, True)
            queries[q].terms.rest += queries[q].terms.error  # |t d| <= |q'| + |f|
            queries[q].floor, queries[q].patience = -INFINITY, patience
            memcpy(&codes[q, 0], &rounder.codes[0], 4 * n_fours)
            for i in range((n_fours + run - 1) // run):
                size = min(run, n_fours - i * run)
                codes[q, n_fours + i * run] = first_sum(&rounder.codes[4 * i * run], size)
        waiting.next = 0
        for i in range(DELAY):
            waiting.hits[i] = Hit(0, 0, -INFINITY)
        while first < stop:
            panel, q = <const vi*>&panels[first // PANEL, 0], 0
            wanted = <uint32_t>((<int64_t>1 << min(stop - first, PANEL)) - 1)
            while q < n:
                if q + GROUP <= n:  # each call is compiled for its own number of queries
                    size = GROUP
                    bound_panel(panel, n_fours, run, &codes[q, 0], queries + q, GROUP, bounds, hits)
                else:
                    size = 1
                    bound_panel(panel, n_fours, run, &codes[q, 0], queries + q, 1, bounds, hits)
                for i in range(size):
                    if hits[i] & wanted:
                        take_hits(
                            best, queries, &waiting, q + i, first, hits[i] & wanted,
                            <const float*>(bounds + 2 * i),
                        )
                q += size
            first += PANEL
        for i in range(DELAY):
            settle(best, queries, waiting.hits[(waiting.next + i) % DELAY])
    return [best.askers[q].number for q in range(n) if queries[q].patience < 0]
