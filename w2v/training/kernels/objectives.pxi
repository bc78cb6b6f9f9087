# One pass over a chunk, for each mode and objective.
#
# As in word2vec.c, a window's context words are the inputs and its centre is what they predict.
# Skip-gram scores each context word by itself, CBOW their mean.

cdef enum:
    NEGATIVE_SAMPLING, HIERARCHICAL_SOFTMAX, SOFTMAX  # in the order of config.Objective

cdef enum:
    BATCH = 12  # steps taken together; many more, scored from the same rows, would overshoot
    WINDOWS = 4  # the same for CBOW

cdef struct Pass:
    View* view
    int objective, vocab_size, negatives, spacing
    int batch  # at most BATCH
    const int32_t* links  # Huffman tree: 2 * parent + branch for the leaves, then the inner nodes
    const int32_t* left
    const int32_t* right
    const int32_t* words
    int first, stop
    vf** inputs  # for each word of the chunk, its input row
    vf** outputs  # ... and its output row
    vf** noise  # for each noise word, its output row
    vf* spare  # SPARE_ROWS rows of scratch
    Tile* tiles  # one centre's targets
    int max_tiles
    Step* steps  # room for BATCH + max_tiles
    vf* g  # ... and for their numbers
    double rate, rate_step
    Loss loss
    vf** wanted  # the three rows that each centre adds to the working set
    Queue queue

cdef enum:
    PADDING_ROW = 0  # stays zero
    MEAN_ROWS = 1
    ERROR_ROWS = MEAN_ROWS + WINDOWS
    SPARE_ROWS = ERROR_ROWS + WINDOWS


cdef inline vf* spare_row(Pass* p, int row) noexcept nogil:
    return p.spare + row * p.view.stride


cdef inline Inputs context_of(Pass* p, Py_ssize_t centre) noexcept nogil:
    cdef Inputs context
    context.hole = p.left[centre]
    context.rows = p.inputs + centre - context.hole
    context.n = context.hole + p.right[centre]
    return context


cdef inline float rate_at(Pass* p, Py_ssize_t centre) noexcept nogil:
    return p.rate + p.rate_step * (centre - p.first)


cdef inline void look_ahead(Pass* p, Py_ssize_t centre) noexcept nogil:
    """Let the queue run from `ahead` to twice as many centres beyond this one."""
    cdef Py_ssize_t done = centre - p.first, n = p.stop - p.first, ahead = p.view.ahead
    p.queue.next = max(p.queue.next, p.wanted + 3 * min(done + ahead, n))
    p.queue.last = p.wanted + 3 * min(done + 2 * ahead, n)


cdef inline int noise_tiles(Pass* p, Py_ssize_t centre, Tile* tiles) noexcept nogil:
    """The centre, then its negatives. One that is the centre itself is skipped."""
    cdef vf* own = p.outputs[centre]
    cdef vf** noise = p.noise + centre - p.first
    cdef vf* row
    cdef Py_ssize_t t, k, target
    cdef int active
    for t in range(p.max_tiles):
        active = 0
        for k in range(TILE):
            target = t * TILE + k
            if target == 0:
                row = own
                active = 1
            elif target <= p.negatives:
                row = noise[(target - 1) * p.spacing]
                active |= (row != own) << k
            else:
                row = spare_row(p, PADDING_ROW)
            tiles[t].rows[k] = row
        tiles[t].positive = t == 0
        tiles[t].active = active
    return p.max_tiles


cdef inline int path_tiles(Pass* p, Py_ssize_t centre, Tile* tiles) noexcept nogil:
    """The inner nodes from the centre's leaf to the root, labelled with the branch taken."""
    cdef int32_t link = p.links[p.words[centre]]
    cdef Py_ssize_t node
    cdef int k, t = 0
    while link >= 0:
        tiles[t].positive = tiles[t].active = 0
        for k in range(TILE):
            if link < 0:
                tiles[t].rows[k] = spare_row(p, PADDING_ROW)
                continue
            node = p.vocab_size + (link >> 1)
            tiles[t].rows[k] = find_row(p.view, node)
            tiles[t].positive |= (link & 1) << k
            tiles[t].active |= 1 << k
            link = p.links[node]
        t += 1
    return t


cdef inline int target_tiles(Pass* p, Py_ssize_t centre, Tile* tiles) noexcept nogil:
    if p.objective == NEGATIVE_SAMPLING:
        return noise_tiles(p, centre, tiles)
    return path_tiles(p, centre, tiles)


cdef void skip_gram_batch(Pass* p, Py_ssize_t n_steps, float rate) noexcept nogil:
    logistic_steps(p.steps, n_steps, 2, p.view.width, rate, p.g, &p.loss, &p.queue)


cdef void skip_gram_pass(Pass* p) noexcept nogil:
    cdef Inputs context
    cdef Step* step
    cdef Py_ssize_t centre, t, i, n_tiles, both, n_steps = 0
    for centre in range(p.first, p.stop):
        context = context_of(p, centre)
        n_tiles = target_tiles(p, centre, p.tiles)
        for t in range(n_tiles):
            for i in range(0, context.n, 2):
                both = i + 1 < context.n  # if not, the second input is the first, and inactive
                step = p.steps + n_steps
                step.first = input_row(context, i)
                step.second = input_row(context, i + both)
                step.tile = p.tiles[t]
                step.tile.positive = p.tiles[t].positive | p.tiles[t].positive << SLOTS
                step.tile.active = p.tiles[t].active | p.tiles[t].active * both << SLOTS
                n_steps += 1
                if n_steps == p.batch:
                    look_ahead(p, centre)
                    skip_gram_batch(p, n_steps, rate_at(p, centre))
                    n_steps = 0
    skip_gram_batch(p, n_steps, rate_at(p, p.stop - 1))


cdef void cbow_pass(Pass* p) noexcept nogil:
    cdef Inputs contexts[WINDOWS]
    cdef vf* mean
    cdef Py_ssize_t centre = p.first, width = p.view.width, t, w, n_windows, n_steps
    while centre < p.stop:
        n_windows = n_steps = 0
        look_ahead(p, centre)
        while centre < p.stop and n_windows < WINDOWS and n_steps < p.batch:
            contexts[n_windows] = context_of(p, centre)
            if contexts[n_windows].n:
                mean = spare_row(p, MEAN_ROWS + n_windows)
                mean_of(contexts[n_windows], mean, width, next_wanted(&p.queue))
                for t in range(target_tiles(p, centre, p.tiles)):
                    p.steps[n_steps].first = mean
                    p.steps[n_steps].second = spare_row(p, ERROR_ROWS + n_windows)
                    p.steps[n_steps].tile = p.tiles[t]
                    n_steps += 1
                n_windows += 1
            centre += 1
        logistic_steps(p.steps, n_steps, 1, width, rate_at(p, centre - 1), p.g, &p.loss, &p.queue)
        for w in range(n_windows):
            spread(spare_row(p, ERROR_ROWS + w), contexts[w], width, next_wanted(&p.queue))


cdef double softmax_step(Pass* p, Inputs context, int target, float rate) noexcept nogil:
    """The mean of `context` predicts `target` among all words. Returns the loss."""
    cdef Py_ssize_t t, k, width = p.view.width, size = vectors_for(SLOTS)
    cdef vf* mean = spare_row(p, MEAN_ROWS)
    cdef float* numbers = <float*>p.g
    cdef float* chosen = numbers + target // TILE * size * LANES + target % TILE
    cdef vf total = splat(0)
    mean_of(context, mean, width, mean)
    for t in range(p.max_tiles):
        score(p.steps + t, 1, width, p.g + t * size, mean)
    cdef float top = chosen[0]
    for t in range(p.max_tiles):
        for k in range(popcount(p.steps[t].tile.active)):
            top = max(top, numbers[t * size * LANES + k])
    cdef double margin = top - chosen[0]
    for t in range(p.max_tiles):
        for k in range(size):
            p.g[t * size + k] = by_bits(
                p.steps[t].tile.active >> k * LANES,
                power_of_two(clamp(LOG2_E * (p.g[t * size + k] - top), 60)),
                splat(0),
            )
            total += p.g[t * size + k]
    # g = rate * (one-hot target - probabilities)
    cdef float norm = sum_lanes(total)
    for k in range(p.max_tiles * size):
        p.g[k] *= -rate / norm
    chosen[0] += rate
    for t in range(p.max_tiles):
        update(p.steps + t, 1, width, p.g + t * size, mean)
    spread(spare_row(p, ERROR_ROWS), context, width, mean)
    return margin + log(norm)


cdef double softmax_pass(Pass* p, bint cbow) noexcept nogil:
    cdef Inputs context, one
    cdef Step* step
    cdef vf* row
    cdef Py_ssize_t centre, word, i
    cdef double loss = 0
    for word in range(p.max_tiles * TILE):
        step = p.steps + word // TILE
        step.first, step.second = spare_row(p, MEAN_ROWS), spare_row(p, ERROR_ROWS)
        step.tile.rows[word % TILE] = spare_row(p, PADDING_ROW)
        if word < p.vocab_size:
            step.tile.rows[word % TILE] = find_row(p.view, p.vocab_size + word)
            step.tile.active = (2 << word % TILE) - 1
    one.rows, one.n, one.hole = &row, 1, 1
    for centre in range(p.first, p.stop):
        context = context_of(p, centre)
        if not cbow:
            for i in range(context.n):
                row = input_row(context, i)
                loss += softmax_step(p, one, p.words[centre], rate_at(p, centre))
        elif context.n:
            loss += softmax_step(p, context, p.words[centre], rate_at(p, centre))
    return loss
