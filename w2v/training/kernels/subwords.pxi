# Passing the words' changes on to their n-grams, and from there to the words that share those.
#
# Both directions gather: a row is written by one call alone, from rows that nobody is writing. So
# any number of threads may divide the rows among them, and give the same bits. Row i has the links
# from starts[i] to starts[i + 1]. All tables are laid out as in `Tables`.

cdef enum:
    LINKS_AHEAD = 12  # a linked row is asked for this many links before its use

SPARE_LINKS = LINKS_AHEAD  # so many entries must follow the last link


cdef inline void add_linked(
    vf* total, const vf* table, const int32_t* links, Py_ssize_t start, Py_ssize_t stop,
    Py_ssize_t width,
) noexcept nogil:
    """Add the linked rows to `total`."""
    cdef Py_ssize_t at, d
    cdef const vf* row
    cdef const vf* later
    for at in range(start, stop):
        row, later = table + links[at] * width, table + links[at + LINKS_AHEAD] * width
        for d in range(width):
            prefetch_to_read(later + d)
            total[d] += row[d]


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
    cdef Py_ssize_t i, at, d, width = steps.shape[1] // LANES
    cdef vf* total
    cdef vf norms
    cdef float allowed, longest, factor
    with nogil:
        for i in range(steps.shape[0]):
            total, factor = <vf*>&steps[i, 0], weights[i]
            for d in range(width):
                total[d] = splat(0)
            add_linked(total, <const vf*>&changes[0, 0], &links[0], starts[i], starts[i + 1], width)
            if squares is not None:
                allowed, longest, norms = 0, 0, splat(0)
                for at in range(starts[i], starts[i + 1]):
                    allowed += boldness * squares[links[at]]
                    longest = max(longest, squares[links[at]])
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
    cdef vf* words = <vf*>&table[0, 0]
    cdef vf* word
    cdef vf* total
    with nogil:
        for i in range(n):
            word, total = words + places[i] * width, <vf*>&changes[i, 0]
            for d in range(width):
                prefetch(words + places[min(i + 1, n - 1)] * width + d)
                total[d] *= -sizes[i]
            add_linked(total, <const vf*>&steps[0, 0], &links[0], starts[i], starts[i + 1], width)
            for d in range(width):
                word[d] += shares[i] * total[d]
                total[d] = word[d]
