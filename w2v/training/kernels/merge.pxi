# Merging the workers' copies of a row, always in worker order. Each row is merged by one worker.

cdef enum:
    JITTER = 10  # times the rate: the squared change that the merge rule always lets through
    ROWS_AHEAD = 8  # a rank asks for a row this many rows before it needs it

# The brief copies of each row are chained together. A copy is named by its place among those of
# all workers, counted from 1, so that 0 can end a chain.
cdef struct Chains:
    vf* copies  # one unused row, and then room for `capacity` of each worker's
    Py_ssize_t capacity
    uint32_t* first  # for each row of the table
    uint32_t* next  # for each copy
    uint32_t* rows  # those that have a chain

cdef struct Link:  # a place on the way through all chains
    const uint32_t* row
    uint32_t copy


cdef inline void add_changes(
    vf* row, vf* total, float squares, float rate, float mobility, Py_ssize_t width
) noexcept nogil:
    """The merge rule. `total` is the sum of the changes, `squares` that of their squared norms.

    Unrelated changes add up, as they would have one after another. Changes that agree are the
    same correction found several times, and their sum would overshoot. The factor
    squares / |total|^2 is 1 for orthogonal changes and gives the mean of equal ones.

    SGD keeps every row jittering with a variance in proportion to the rate. Agreement on that
    scale does no harm, and damping it would slow learning, so it is allowed for.

    `total` is left zero, ready for the next row.
    """
    cdef vf norms = splat(0)
    cdef Py_ssize_t d
    for d in range(width):
        norms += total[d] * total[d]
    cdef float norm = sum_lanes(norms), allowed = squares + JITTER * rate
    cdef float factor = mobility * (allowed / max(norm, allowed, <float>1e-30))
    for d in range(width):
        row[d] += factor * total[d]
        total[d] = splat(0)


cdef inline vf count_change(
    vf* total, const vf* row, const vf* copy, const vf* later_row, const vf* later_copy,
    Py_ssize_t width,
) noexcept nogil:
    """Add the copy's change to `total`, and return its squares. Meanwhile fetch a later pair."""
    cdef vf change, squares = splat(0)
    cdef Py_ssize_t d
    for d in range(width):
        prefetch(later_row + d)
        prefetch_to_read(later_copy + d)
        change = copy[d] - row[d]
        total[d] += change
        squares += change * change
    return squares


def find_changes(
    const float[:, ::1] table, const uint32_t[::1] rows, const float[:, ::1] agreed,
    float[:, ::1] changes, float[::1] squares,
):
    """For a rank: add to `changes` how far these rows of its table are from the `agreed` ones."""
    cdef Py_ssize_t i, later, n = rows.shape[0], width = table.shape[1] // LANES
    with nogil:
        for i in range(n):
            later = min(i + ROWS_AHEAD, n - 1)
            squares[i] = sum_lanes(count_change(
                <vf*>&changes[i, 0], <const vf*>&agreed[i, 0], <const vf*>&table[rows[i], 0],
                <const vf*>&agreed[later, 0], <const vf*>&table[rows[later], 0], width,
            ))


def merge_changes(
    float[:, ::1] table, const uint32_t[::1] rows, float[:, ::1] agreed, float[:, ::1] totals,
    const float[::1] squares, float rate,
):
    """Merge the sums of all ranks' changes into `agreed`, and put the result in the table."""
    cdef Py_ssize_t i, d, width = table.shape[1] // LANES
    with nogil:
        for i in range(rows.shape[0]):
            add_changes(<vf*>&agreed[i, 0], <vf*>&totals[i, 0], squares[i], rate, 1, width)
            for d in range(width):
                (<vf*>&table[rows[i], 0])[d] = (<vf*>&agreed[i, 0])[d]


cdef never_inlined merge_lasting(
    const View* views, int n_workers, const uint32_t* rows, Py_ssize_t n, float rate, vf* total
) noexcept nogil:
    """Merge the lasting copies of these rows. `total` is a row of zeros."""
    cdef Py_ssize_t i, worker, later, width = views.width, stride = views.stride
    cdef vf squares
    cdef vf* row
    for i in range(n):
        row, squares = views.table + rows[i] * stride, splat(0)
        later = rows[min(i + 1 + 2 * views.ahead // n_workers, n - 1)]
        for worker in range(n_workers):
            squares += count_change(
                total, row, copy_of(&views[worker].lasting, rows[i], stride),
                views.table + later * stride, copy_of(&views[worker].lasting, later, stride), width,
            )
        add_changes(row, total, sum_lanes(squares), rate, 1, width)


cdef inline Py_ssize_t first_to_merge(
    const View* views, int n_workers, int worker, Py_ssize_t n_blocks
) noexcept nogil:
    """Cut the table where the first worker's brief copies divide evenly, as will the others'."""
    if worker == 0:
        return 0
    if worker == n_workers or not views.n_brief:
        return 64 * n_blocks
    return views.listed[views.n_brief * worker // n_workers]


cdef inline Py_ssize_t chain_copies(
    const View* views, int n_workers, Chains chains, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Chain the brief copies of these rows. Returns how many rows have any."""
    cdef const View* view
    cdef Py_ssize_t worker, i, copy, first, n = 0
    cdef uint32_t row
    for worker in range(n_workers - 1, -1, -1):
        view = views + worker
        first = count_up_to(&view.brief, start - 1) if start else 0
        for i in range(first, count_up_to(&view.brief, stop - 1)):
            row, copy = view.listed[i], 1 + worker * chains.capacity + i
            chains.rows[n] = row  # written over unless it is new, which is faster than a branch
            n += chains.first[row] == 0
            chains.next[copy], chains.first[row] = chains.first[row], copy
    return n


cdef inline void follow(Link* link, const Chains* chains, const uint32_t* last) noexcept nogil:
    """Go on to the row's next copy, or else to the next row's first, but not past `last`.

    This runs ahead of the merge, to say what to prefetch. It uses no branch, since the lengths of
    the chains cannot be predicted.
    """
    cdef uint32_t copy = chains.next[link.copy]
    link.row += (copy == 0) & (link.row < last)
    link.copy = copy | chains.first[link.row[0]] & -<uint32_t>(copy == 0)


cdef never_inlined merge_brief(
    const View* views, int n_workers, int own, Py_ssize_t n_blocks, Chains chains,
    const float* mobility, float rate, vf* total,
) noexcept nogil:
    """Merge the brief copies in this worker's part of the table. `total` is a row of zeros."""
    cdef Py_ssize_t start = first_to_merge(views, n_workers, own, n_blocks)
    cdef Py_ssize_t stop = first_to_merge(views, n_workers, own + 1, n_blocks)
    chains.rows += start + own  # each worker has room for all its rows, and one more
    cdef Py_ssize_t n = chain_copies(views, n_workers, chains, start, stop) if start < stop else 0
    if n == 0:
        return
    cdef Py_ssize_t row, copy, width = views.width, stride = views.stride
    cdef vf squares
    cdef vf* table = views.table
    cdef Link later = Link(chains.rows, chains.first[chains.rows[0]])
    for _ in range(2 * views.ahead):
        follow(&later, &chains, chains.rows + n - 1)
    for row in chains.rows[:n]:
        copy, squares = chains.first[row], splat(0)
        while copy:
            follow(&later, &chains, chains.rows + n - 1)
            squares += count_change(
                total, table + row * stride, chains.copies + copy * stride,
                table + later.row[0] * stride, chains.copies + later.copy * stride, width,
            )
            copy = chains.next[copy]
        chains.first[row] = 0
        add_changes(
            table + row * stride, total, sum_lanes(squares), rate,
            mobility[row] if mobility else 1, width,
        )
