# One pass over a chunk, for each mode.
#
# As in word2vec.c, a window's context words are the inputs and its centre is what they predict.
# Skip-gram scores each context word by itself, CBOW their mean.
#
# Steps that are taken together are all scored before any of them changes a row. Neighbours in
# the text would often make the same correction, and together overshoot. So a batch has one window
# from each of the chunk's streams, which lie far apart, and each stream trains as plain SGD does.

cdef float SAFE_LOAD = 0.25  # of rate * context words * tiles; below it, CBOW does not overshoot


cdef inline float rate_at(Pass* p, Py_ssize_t w) noexcept nogil:
    return p.rate + p.rate_step * w


cdef inline void look_ahead(Pass* p, Py_ssize_t w) noexcept nogil:
    """Let the queue run from `ahead` to twice as many windows beyond this one."""
    cdef Py_ssize_t n = p.n_windows, ahead = max(p.view.ahead, p.streams)
    p.queue.next = max(p.queue.next, p.wanted + 3 * min(w + ahead, n))
    p.queue.last = p.wanted + 3 * min(w + 2 * ahead, n)


# Inlined, the batches would have too few registers left for their rows' addresses.
cdef never_inlined skip_gram_batch(Pass* p, Py_ssize_t n_steps, float rate) noexcept nogil:
    logistic_steps(p.steps, n_steps, 2, p.view.width, rate, p.g, &p.loss, &p.queue)


cdef never_inlined cbow_batch(
    Pass* p, Py_ssize_t first, Py_ssize_t n_steps, float rate
) noexcept nogil:
    cdef vf* g = p.g + first * vectors_for(SLOTS)
    logistic_steps(p.steps + first, n_steps, 1, p.view.width, rate, g, &p.loss, &p.queue)


cdef inline void skip_gram_portion(
    Pass* p, Py_ssize_t w, const Context* contexts, Py_ssize_t portion, Py_ssize_t start,
    Py_ssize_t stop,
) noexcept nogil:
    """Train the context words from `start` to `stop` of each stream's window, two at a time."""
    cdef int n_tiles[MAX_STREAMS]
    cdef Step* step
    cdef Py_ssize_t s, t, i, both, n_steps, most_tiles = 0
    for s in range(p.streams):
        n_tiles[s] = target_tiles(p, w + s, portion, p.tiles + s * p.max_tiles)
        most_tiles = max(most_tiles, n_tiles[s])
    for t in range(most_tiles):
        for i in range(start, stop, 2):
            n_steps = 0
            for s in range(p.streams):
                both = i + 1 < contexts[s].n  # if not, the second input is the first, and inactive
                step = p.steps + n_steps
                step.first = contexts[s].rows[place(contexts + s, i)]
                step.second = contexts[s].rows[place(contexts + s, i + both)]
                step.tile = p.tiles + s * p.max_tiles + t
                step.active = step.tile.active * (1 | both << SLOTS)
                # A finished window's step is written over, which is faster than a branch.
                n_steps += (i < contexts[s].n) & (t < n_tiles[s])
            skip_gram_batch(p, n_steps, rate_at(p, w))


cdef never_inlined skip_gram_pass(Pass* p) noexcept nogil:
    cdef Context contexts[MAX_STREAMS]
    cdef Py_ssize_t w = 0, s, start, portion, most_words
    while w < p.n_windows:
        look_ahead(p, w)
        most_words = portion = start = 0
        for s in range(p.streams):
            find_context(p, w + s, contexts + s)
            most_words = max(most_words, contexts[s].n)
        while start < most_words:
            skip_gram_portion(p, w, contexts, portion, start, min(start + p.portion, most_words))
            start += p.portion
            portion += 1
        w += p.streams


cdef never_inlined cbow_pass(Pass* p) noexcept nogil:
    cdef Context contexts[MAX_STREAMS]
    cdef Py_ssize_t first_steps[MAX_STREAMS + 1]
    cdef Step* step
    cdef Py_ssize_t w = 0, n, s, first, n_steps, most_words
    cdef Py_ssize_t batch = 2 * p.streams if p.streams > 1 else 1  # few words repeat as negatives
    first_steps[0] = 0
    while w < p.n_windows:
        look_ahead(p, w)
        n = n_steps = most_words = first = 0
        for s in range(p.streams):
            find_context(p, w + s, contexts + n)
            if contexts[n].n:
                for _ in range(target_tiles(p, w + s, 0, p.tiles + n_steps)):
                    step = p.steps + n_steps
                    step.first = spare_row(p, MEAN_ROWS + n)
                    step.second = spare_row(p, ERROR_ROWS + n)
                    step.tile, step.active = p.tiles + n_steps, p.tiles[n_steps].active
                    n_steps += 1
                most_words = max(most_words, contexts[n].n)
                n += 1
                first_steps[n] = n_steps
        find_means(p, contexts, n)
        while first < n_steps:
            cbow_batch(p, first, min(batch, n_steps - first), rate_at(p, w))
            first += batch
        if is_repetitive(p, most_words) or rate_at(p, w) * most_words * n_steps > SAFE_LOAD * n:
            limit_errors(p, contexts, n, first_steps)
        spread_errors(p, contexts, n)
        w += p.streams


cdef double softmax_step(Pass* p, const Context* context, int target, float rate) noexcept nogil:
    """The mean of `context` predicts `target` among all words. Returns the loss."""
    cdef Py_ssize_t t, k, width = p.view.width, size = vectors_for(SLOTS)
    cdef vf* mean = spare_row(p, MEAN_ROWS)
    cdef float* numbers = <float*>p.g
    cdef float* chosen = numbers + target // TILE * size * LANES + target % TILE
    cdef vf total = splat(0)
    find_means(p, context, 1)
    for t in range(p.max_tiles):
        score(p.steps + t, 1, width, p.g + t * size, mean)
    cdef float top = chosen[0]
    for t in range(p.max_tiles):
        for k in range(popcount(p.steps[t].active)):
            top = max(top, numbers[t * size * LANES + k])
    cdef double margin = top - chosen[0]
    for t in range(p.max_tiles):
        for k in range(size):
            p.g[t * size + k] = by_bits(
                p.steps[t].active >> k * LANES,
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
    if context.n > 1:
        limit_errors(p, context, 1, [0, p.max_tiles])
    spread_errors(p, context, 1)
    return margin + log(norm)


cdef double softmax_pass(Pass* p, bint cbow) noexcept nogil:
    cdef Context context, one
    cdef Step* step
    cdef Tile* tile
    cdef Py_ssize_t w, word, i
    cdef double loss = 0
    for word in range(p.max_tiles * TILE):
        step, tile = p.steps + word // TILE, p.tiles + word // TILE
        step.first, step.second, step.tile = spare_row(p, MEAN_ROWS), spare_row(p, ERROR_ROWS), tile
        tile.rows[word % TILE] = spare_row(p, PADDING_ROW)
        if word < p.n_outputs:
            tile.rows[word % TILE] = find_row(p.view, p.first_output + word)
            step.active = (2 << word % TILE) - 1
    for w in range(p.n_windows):
        find_context(p, w, &context)
        if not cbow:
            for i in range(context.n):
                one = Context(context.rows + place(&context, i), 1, 1)
                loss += softmax_step(p, &one, centre_of(p, w), rate_at(p, w))
        elif context.n:
            loss += softmax_step(p, &context, centre_of(p, w), rate_at(p, w))
    return loss
