# How workers share the tables and still give the same bits on every run.
#
# Work goes in short rounds. Each worker marks the rows that its next chunk will touch. A row that
# one worker marked is trained in place. Of a row that several marked, each trains a brief copy,
# which is merged when the round ends. Frequent rows would be copied in most rounds, so each worker
# keeps lasting copies of those, which are merged when a schedule says so. No row is ever written by
# one thread while another reads it, so timing cannot show in the result.

# A set of rows is a bitmap, in blocks of 64 rows. Copies of them lie in row order, so the place of
# a copy is the number of bits before its own.
cdef struct Block:
    uint64_t bits
    Py_ssize_t before  # the bits set in the blocks before this one

cdef struct Copies:
    Block* blocks
    vf* rows

cdef struct View:  # one worker's view of the table
    vf* table
    Py_ssize_t stride  # vectors from one row to the next
    Py_ssize_t width  # vectors that hold a row's numbers
    Py_ssize_t ahead  # how far ahead to prefetch: rows often come from another core's cache
    uint64_t* marked  # rows of the next chunk
    Copies lasting, brief
    uint32_t* listed  # the rows of the brief copies
    Py_ssize_t n_brief
    vf* total  # scratch for a merge


cdef inline void mark(View* view, Py_ssize_t row) noexcept nogil:
    view.marked[row >> 6] |= 1ULL << (row & 63)


cdef inline bint is_marked(View* view, Py_ssize_t row) noexcept nogil:
    return view.marked[row >> 6] >> (row & 63) & 1


cdef inline uint64_t bits_up_to(const Copies* copies, Py_ssize_t row) noexcept nogil:
    """The bits of the row's block as far as its own, which becomes the highest."""
    return copies.blocks[row >> 6].bits << (63 - (row & 63))


cdef inline Py_ssize_t count_up_to(const Copies* copies, Py_ssize_t row) noexcept nogil:
    """Count the copies of this row and of those before it."""
    return copies.blocks[row >> 6].before + popcount(bits_up_to(copies, row))


cdef inline vf* copy_of(const Copies* copies, Py_ssize_t row, Py_ssize_t stride) noexcept nogil:
    return copies.rows + (count_up_to(copies, row) - 1) * stride


cdef inline vf* copy_or(
    const Copies* copies, Py_ssize_t row, Py_ssize_t stride, vf* otherwise
) noexcept nogil:
    """The copy of `row`, if there is one. That is unpredictable, so the choice is no branch."""
    cdef size_t copy = <size_t>copy_of(copies, row, stride), other = <size_t>otherwise
    return <vf*>(other ^ ((other ^ copy) & -<size_t>(bits_up_to(copies, row) >> 63)))


cdef inline vf* find_row(const View* view, Py_ssize_t row) noexcept nogil:
    """Where this worker trains `row`."""
    cdef vf* found = view.table + row * view.stride
    if view.n_brief:
        found = copy_or(&view.brief, row, view.stride, found)
    if view.lasting.rows:
        found = copy_or(&view.lasting, row, view.stride, found)
    return found


cdef never_inlined find_contested(
    const View* views, int n_workers, const uint64_t* pinned, uint64_t* contested,
    Py_ssize_t start, Py_ssize_t stop,
) noexcept nogil:
    """Find, in these blocks of the bitmaps, the rows that need brief copies."""
    cdef uint64_t once, twice
    cdef Py_ssize_t block
    cdef int worker
    for block in range(start, stop):
        once, twice = pinned[block], 0
        for worker in range(n_workers):
            twice |= once & views[worker].marked[block]
            once |= views[worker].marked[block]
        contested[block] = twice & ~views.lasting.blocks[block].bits


cdef never_inlined copy_rows(
    const View* view, Copies copies, const uint32_t* rows, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i, d, later, stride = view.stride, width = view.width
    cdef vf* table = view.table
    cdef vf* row
    cdef vf* copy
    cdef vf* later_copy
    for i in range(n):
        later = rows[min(i + 2 * view.ahead, n - 1)]
        row, copy = table + rows[i] * stride, copy_of(&copies, rows[i], stride)
        later_copy = copy_of(&copies, later, stride)
        for d in range(width):
            prefetch_to_read(table + later * stride + d)
            prefetch(later_copy + d)
            copy[d] = row[d]


cdef never_inlined copy_contested(
    View* view, const uint64_t* contested, Py_ssize_t n_blocks
) noexcept nogil:
    """Begin a round: copy the contested rows among the marked ones, and clear the marks."""
    cdef Py_ssize_t block, n = 0
    cdef uint64_t bits
    for block in range(n_blocks):
        bits, view.marked[block] = view.marked[block] & contested[block], 0
        view.brief.blocks[block] = Block(bits, n)
        while bits:
            view.listed[n] = 64 * block + popcount((bits - 1) & ~bits)
            bits &= bits - 1
            n += 1
    view.n_brief = n
    copy_rows(view, view.brief, view.listed, n)
