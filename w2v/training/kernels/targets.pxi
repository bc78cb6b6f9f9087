# The state of one worker's pass over a chunk, and the output rows that each window is scored
# against.

cdef enum:
    NEGATIVE_SAMPLING, HIERARCHICAL_SOFTMAX, SOFTMAX  # in the order of settings.Objective

cdef struct Pass:
    View* view
    int objective
    bint few_words  # so few that the words of a window, or its negatives, are often the same
    int negatives, spacing, streams, noise_streams, portion  # the sampler's
    int first_output, n_outputs  # where the output rows lie in the table
    const int32_t* links  # Huffman tree: 2 * parent + branch for the leaves, then the inner nodes
    const int32_t* words
    const Window* windows
    int n_windows
    vf** inputs  # for each word of the chunk, its input row
    vf** outputs  # for each window, its centre's output row
    vf** noise  # for each noise word, its output row
    vf* spare  # SPARE_ROWS rows of scratch
    int max_tiles  # of one window
    Tile* tiles  # room for the targets of one window from each stream
    Step* steps  # room for a step with each of those tiles
    vf* g  # ... and for the steps' numbers
    int32_t* tally  # scratch for counting words by the last bits of their ids; zero between uses
    int32_t tally_mask
    double rate, rate_step
    Loss loss
    vf** wanted  # the rows that each batch adds to the working set
    vf** last_wanted
    int n_wanted, lead  # how many of them belong to one batch, and how many are asked for ahead
    Queue queue

cdef enum:
    PADDING_ROW = 0  # stays zero
    MEAN_ROWS = 1  # for each stream, a mean and then its error
    SPARE_ROWS = MEAN_ROWS + 2 * MAX_STREAMS


cdef inline vf* spare_row(Pass* p, int row) noexcept nogil:
    return p.spare + row * p.view.width


cdef inline int32_t centre_of(const Pass* p, Py_ssize_t w) noexcept nogil:
    return p.words[p.windows[w].centre]


cdef inline int noise_tiles(
    Pass* p, Py_ssize_t w, Py_ssize_t second, Py_ssize_t portion, Tile* tiles
) noexcept nogil:
    """The centre, then its negatives. One that is the centre itself is skipped.

    The steps' first input is from window `w`, and their second from window `second`.
    """
    cdef vf* own = p.outputs[w]
    cdef vf* other = p.outputs[second]
    cdef vf** noise = p.noise + p.windows[w].noise + portion * p.noise_streams
    cdef vf* row
    cdef Py_ssize_t t, k, target, negatives = p.negatives, spacing = p.spacing
    cdef int active
    for t in range(p.max_tiles):
        active = 0
        for k in range(TILE):
            target = t * TILE + k
            if target == 0:
                row = own
                active = BOTH_INPUTS
            elif target <= negatives:
                row = noise[(target - 1) * spacing]
                active |= ((row != own) | (row != other) << SLOTS) << k
            else:
                row = spare_row(p, PADDING_ROW)
            tiles[t].rows[k] = row
        tiles[t].rows[TILE] = tiles[t].rows[0] if t else other
        tiles[t].positive = (t == 0) * BOTH_INPUTS
        tiles[t].active = active
    return p.max_tiles


cdef inline int32_t link_above(const Pass* p, int32_t link) noexcept nogil:
    """The link of the inner node that `link` leads to."""
    return p.links[p.n_outputs + (link >> 1)]


cdef inline int path_tiles(Pass* p, Py_ssize_t w, Tile* tiles) noexcept nogil:
    """The inner nodes from the centre's leaf to the root, labelled with the branch taken."""
    cdef int32_t link = p.links[centre_of(p, w)]
    cdef int k, positive, active, t = 0
    while link >= 0:
        positive = active = 0
        for k in range(TILE):
            if link < 0:
                tiles[t].rows[k] = spare_row(p, PADDING_ROW)
                continue
            tiles[t].rows[k] = find_row(p.view, p.first_output + (link >> 1))
            positive |= (link & 1) << k
            active |= 1 << k
            link = link_above(p, link)
        tiles[t].positive, tiles[t].active = positive * BOTH_INPUTS, active * BOTH_INPUTS
        t += 1
    return t


cdef inline int target_tiles(Pass* p, Py_ssize_t w, Py_ssize_t portion, Tile* tiles) noexcept nogil:
    """List the targets for one portion of window `w`, and return how many tiles they fill."""
    if p.objective == NEGATIVE_SAMPLING:
        return noise_tiles(p, w, w, portion, tiles)
    return path_tiles(p, w, tiles)
