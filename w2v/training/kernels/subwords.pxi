# Passing the words' changes on to their n-grams, and from there to the words that share those.
#
# Both directions gather: a row is written by one call alone, from rows that nobody is writing. So
# any number of threads may divide the rows among them, and give the same bits. Row i has the links
# from starts[i] to starts[i + 1]. All tables are laid out as in `Tables`.

cdef enum:
    LINKS_AHEAD = 12  # a linked row is asked for this many links before its use

SPARE_LINKS = LINKS_AHEAD  # so many entries must follow the last link


cdef inline always_inlined sum_block(
    vf* total, const vf* table, const int32_t* links, Py_ssize_t n, Py_ssize_t width,
    Py_ssize_t size,
) noexcept nogil:
    cdef vf block[8]
    cdef Py_ssize_t at, k
    for k in range(size):
        block[k] = splat(0)
    for at in range(n):
        for k in range(size):
            prefetch_to_read(table + links[at + LINKS_AHEAD] * width + k)
            block[k] += table[links[at] * width + k]
    for k in range(size):
        total[k] = block[k]


cdef inline always_inlined sum_linked(
    vf* total, const vf* table, const int32_t* links, Py_ssize_t n, Py_ssize_t width
) noexcept nogil:
    """Set `total` to the sum of n linked rows. Only blocks of constant size stay in registers."""
    cdef Py_ssize_t d = 0
    while d < width:
        if width - d >= 8:
            sum_block(total + d, table + d, links, n, width, 8)
            d += 8
        elif width - d == 7:
            sum_block(total + d, table + d, links, n, width, 7)
            d += 7
        elif width - d >= 3:
            sum_block(total + d, table + d, links, n, width, 3)
            d += 3
        else:
            sum_block(total + d, table + d, links, n, width, 1)
            d += 1


def take_changes(
    const float[:, ::1] table, const int32_t[::1] places, float[:, ::1] settled, float[::1] squares
):
    """Replace each row of `settled` by how far its place in `table` has moved from it."""
    cdef Py_ssize_t i, d, n = places.shape[0], width = table.shape[1] // LANES
    cdef const vf* words = <const vf*>&table[0, 0]
    cdef vf* change
    cdef vf norms
    with nogil:
        for i in range(n):
            change, norms = <vf*>&settled[i, 0], splat(0)
            for d in range(width):
                prefetch_to_read(words + places[min(i + 4, n - 1)] * width + d)
                change[d] = words[places[i] * width + d] - change[d]
                norms += change[d] * change[d]
            squares[i] = sum_lanes(norms)


def find_ngram_steps(
    float[:, ::1] steps, const float[::1] weights, const int64_t[::1] starts,
    const int32_t[::1] links, const float[:, ::1] changes, const float[::1] squares, float boldness,
):
    """Set each step to its weight times S, the sum of its words' changes d.

    Each d was found without knowing of the others. As in the merge rule, those that agree are the
    same correction, so S is shortened by min(1, boldness * (sum of |d|^2) / |S|^2). It may always
    be as long as the longest d.
    """
    cdef Py_ssize_t i, at, d, n = 0, n_steps = steps.shape[0], width = steps.shape[1] // LANES
    cdef int32_t[::1] moved = np.zeros(starts[n_steps] - starts[0] + LINKS_AHEAD, np.int32)
    cdef int64_t[::1] firsts = np.zeros(n_steps + 1, np.int64)
    cdef const vf* table = <const vf*>&changes[0, 0]
    cdef vf* total
    cdef vf norms
    cdef float allowed, longest, factor
    with nogil:
        for i in range(n_steps):  # most words have not occurred since the last pass
            for at in range(starts[i], starts[i + 1]):
                moved[n] = links[at]
                n += squares is None or squares[links[at]] != 0
            firsts[i + 1] = n
        for i in range(n_steps):
            total, factor = <vf*>&steps[i, 0], weights[i]
            sum_linked(total, table, &moved[firsts[i]], firsts[i + 1] - firsts[i], width)
            if squares is not None:
                allowed, longest, norms = 0, 0, splat(0)
                for at in range(firsts[i], firsts[i + 1]):
                    allowed += boldness * squares[moved[at]]
                    longest = max(longest, squares[moved[at]])
                allowed = max(allowed, longest)
                for d in range(width):
                    norms += total[d] * total[d]
                factor *= allowed / max(sum_lanes(norms), allowed, <float>1e-30)
            for d in range(width):
                total[d] *= factor


def follow_ngrams(
    float[:, ::1] table, const int32_t[::1] places, float[:, ::1] changes, const float[::1] sizes,
    const float[::1] shares, const int64_t[::1] starts, const int32_t[::1] links,
    const float[:, ::1] steps,
):
    """Add share * (sum of the word's steps - size * change) to each word's place in `table`.

    The word's row of `changes` is then replaced by that result.
    """
    cdef Py_ssize_t i, d, n = places.shape[0], width = table.shape[1] // LANES
    cdef float[::1] room = aligned_zeros(table.shape[1], np.float32)
    cdef vf* total = <vf*>&room[0]
    cdef vf* words = <vf*>&table[0, 0]
    cdef vf* word
    cdef vf* change
    with nogil:
        for i in range(n):
            word, change = words + places[i] * width, <vf*>&changes[i, 0]
            for d in range(width):
                prefetch(words + places[min(i + 1, n - 1)] * width + d)
            sum_linked(
                total, <const vf*>&steps[0, 0], &links[starts[i]], starts[i + 1] - starts[i], width
            )
            for d in range(width):
                word[d] += shares[i] * (total[d] - sizes[i] * change[d])
                change[d] = word[d]
