# How workers share the tables and still give the same bits on every run.
#
# Work goes in short rounds. Each worker marks the rows that its next chunk will touch. A row that
# one worker marked is trained in place. Of a row that several marked, each trains a private copy,
# and the changes are merged in worker order when the round ends. No row is ever written by one
# thread while another reads it, so timing cannot show in the result.
#
# Sets of rows are bitmaps, in blocks of 64 rows. A worker's copies lie in row order, so the place
# of a copy is the number of bits before its own.

cdef struct View:  # one worker's view of the table
    vf* table
    Py_ssize_t stride  # vectors from one row to the next
    Py_ssize_t width  # vectors that hold a row's numbers
    Py_ssize_t ahead  # how far ahead to prefetch: rows often come from another core's cache
    uint64_t* marked  # rows of the next chunk
    uint64_t* copied  # rows of this chunk that are in `copies`
    int32_t* before  # for each block of `copied`, the bits set in the blocks before it
    vf* copies
    uint32_t* listed  # scratch: a set of rows as a list, which can be prefetched

cdef enum:
    JITTER = 10  # times the rate: the squared change that the merge rule always lets through


cdef inline void mark(View* view, Py_ssize_t row) noexcept nogil:
    view.marked[row >> 6] |= 1ULL << (row & 63)


cdef inline bint is_marked(View* view, Py_ssize_t row) noexcept nogil:
    return view.marked[row >> 6] >> (row & 63) & 1


cdef inline vf* find_row(const View* view, Py_ssize_t row) noexcept nogil:
    """Where this worker trains `row`. The choice is unpredictable, so it is no branch."""
    cdef uint64_t bits = view.copied[row >> 6] << (63 - (row & 63))
    cdef size_t copy = <size_t>(
        view.copies + (view.before[row >> 6] + popcount(bits) - 1) * view.stride
    )
    cdef size_t original = <size_t>(view.table + row * view.stride)
    return <vf*>(original ^ ((original ^ copy) & -<size_t>(bits >> 63)))


cdef inline Py_ssize_t list_rows(uint64_t bits, Py_ssize_t block, uint32_t* out) noexcept nogil:
    cdef Py_ssize_t n = 0
    while bits:
        out[n] = 64 * block + popcount((bits - 1) & ~bits)
        bits &= bits - 1
        n += 1
    return n


cdef void find_contested(
    const View* views, int n_workers, const uint64_t* pinned, uint64_t* contested,
    Py_ssize_t start, Py_ssize_t stop,
) noexcept nogil:
    """Find, in these blocks of the bitmaps, the rows that must not be trained in place."""
    cdef uint64_t once, twice
    cdef Py_ssize_t block
    cdef int worker
    for block in range(start, stop):
        once, twice = pinned[block], 0
        for worker in range(n_workers):
            twice |= once & views[worker].marked[block]
            once |= views[worker].marked[block]
        contested[block] = twice


cdef void copy_contested(View* view, const uint64_t* contested, Py_ssize_t n_blocks) noexcept nogil:
    """Begin a round: copy the contested rows among the marked ones, and clear the marks."""
    cdef Py_ssize_t block, i, d, n = 0, stride = view.stride, width = view.width
    cdef vf* copy = view.copies
    cdef vf* row
    cdef vf* later
    for block in range(n_blocks):
        view.copied[block] = view.marked[block] & contested[block]
        view.marked[block] = 0
        view.before[block] = n
        n += list_rows(view.copied[block], block, view.listed + n)
    for i in range(n):
        row = view.table + view.listed[i] * stride
        later = view.table + view.listed[min(i + 2 * view.ahead, n - 1)] * stride
        for d in range(width):
            prefetch_to_read(later + d)
            prefetch(copy + 2 * view.ahead * stride + d)
            copy[d] = row[d]
        copy += stride


cdef inline void add_changes(
    vf* row, const vf* total, float squares, float rate, float mobility, Py_ssize_t width
) noexcept nogil:
    """The merge rule. `total` is the sum of the changes, `squares` that of their squared norms.

    Unrelated changes add up, as they would have one after another. Changes that agree are the
    same correction found several times, and their sum would overshoot. The factor
    squares / |total|^2 is 1 for orthogonal changes and gives the mean of equal ones.

    SGD keeps every row jittering with a variance in proportion to the rate. Agreement on that
    scale does no harm, and damping it would slow learning, so it is allowed for.
    """
    cdef vf norms = splat(0)
    cdef Py_ssize_t d
    for d in range(width):
        norms += total[d] * total[d]
    cdef float norm = sum_lanes(norms), allowed = squares + JITTER * rate
    cdef float factor = mobility * (allowed / max(norm, allowed, <float>1e-30))
    for d in range(width):
        row[d] += factor * total[d]


def merge_changes(
    float[:, ::1] rows, const float[:, ::1] totals, const float[::1] squares, float rate
):
    """Apply the merge rule to changes summed elsewhere. Rows are laid out as in `Tables`."""
    cdef Py_ssize_t i, width = rows.shape[1] // LANES
    with nogil:
        for i in range(rows.shape[0]):
            add_changes(<vf*>&rows[i, 0], <const vf*>&totals[i, 0], squares[i], rate, 1, width)


cdef void merge_copies(
    const View* views, int n_workers, Py_ssize_t own, Py_ssize_t n_blocks, const float* mobility,
    float rate, vf* total,
) noexcept nogil:
    """End a round, for every n_workers-th block of the bitmaps: frequent rows lie side by side."""
    cdef Py_ssize_t row, ahead, i, worker, d, n = 0, block = own, width = views.width
    cdef uint32_t* listed = views[own].listed
    cdef uint64_t bits
    cdef vf squares, change
    cdef vf* original
    cdef vf* copy
    cdef vf* later
    cdef vf* later_original
    while block < n_blocks:
        bits = 0
        for worker in range(n_workers):
            bits |= views[worker].copied[block]
        n += list_rows(bits, block, listed + n)
        block += n_workers
    for i in range(n):
        row, ahead = listed[i], listed[min(i + views.ahead, n - 1)]
        original = views.table + row * views.stride
        later_original = views.table + ahead * views.stride
        squares = splat(0)
        for d in range(width):
            prefetch(later_original + d)
            total[d] = splat(0)
        for worker in range(n_workers):
            copy = find_row(&views[worker], row)
            later = find_row(&views[worker], ahead)
            if copy != original or later != later_original:
                for d in range(width):
                    prefetch_to_read(later + d)
                    change = copy[d] - original[d]
                    total[d] += change
                    squares += change * change
        add_changes(
            original, total, sum_lanes(squares), rate, mobility[row] if mobility else 1, width
        )
