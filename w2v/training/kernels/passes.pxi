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


cdef inline void look_ahead(Pass* p, Py_ssize_t batch) noexcept nogil:
    """Let the queue run from a few batches beyond this one to twice as many."""
    cdef vf** here = p.wanted + batch * p.n_wanted
    p.queue.next = min(max(p.queue.next, here + p.lead), p.last_wanted)
    p.queue.last = min(here + 2 * p.lead, p.last_wanted)


cdef never_inlined take_steps(
    Pass* p, Py_ssize_t first, Py_ssize_t n_steps, Shape shape, float rate
) noexcept nogil:
    """Inlined, the steps would have too few registers left for their rows' addresses."""
    cdef const Step* steps = p.steps + first
    cdef vf* g = p.g + first * numbers_of(shape)
    if shape == TWO_WORDS:
        logistic_steps(steps, n_steps, TWO_WORDS, p.view.width, rate, g, &p.loss, &p.queue)
    elif shape == TWO_MEANS:
        logistic_steps(steps, n_steps, TWO_MEANS, p.view.width, rate, g, &p.loss, &p.queue)
    else:
        logistic_steps(steps, n_steps, ONE_MEAN, p.view.width, rate, g, &p.loss, &p.queue)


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
                step.active = step.tile.active & bits_of(True, both)
                # A finished window's step is written over, which is faster than a branch.
                n_steps += (i < contexts[s].n) & (t < n_tiles[s])
            take_steps(p, 0, n_steps, TWO_WORDS, rate_at(p, w))


cdef never_inlined skip_gram_pass(Pass* p) noexcept nogil:
    cdef Context contexts[MAX_STREAMS]
    cdef Py_ssize_t batch, w, s, start, portion, most_words
    for batch in range(p.n_windows // p.streams):
        look_ahead(p, batch)
        w = batch * p.streams
        most_words = portion = start = 0
        for s in range(p.streams):
            find_context(p, w + s, contexts + s)
            most_words = max(most_words, contexts[s].n)
        while start < most_words:
            skip_gram_portion(p, w, contexts, portion, start, min(start + p.portion, most_words))
            start += p.portion
            portion += 1


cdef inline Py_ssize_t list_steps(
    Pass* p, Py_ssize_t w, Py_ssize_t s, Shape shape, const Context* contexts, Py_ssize_t first
) noexcept nogil:
    """List the steps of stream s, or of its pair, from number `first` on. Returns their end."""
    cdef Py_ssize_t i, stop = first, other = s + (shape == TWO_MEANS)
    cdef int present = bits_of(contexts[s].n > 0, other > s and contexts[other].n > 0)
    if shape == TWO_MEANS:
        stop += noise_tiles(p, w + s, w + other, 0, p.tiles + first)
    elif present:
        stop += target_tiles(p, w + s, 0, p.tiles + first)
    for i in range(first, stop):
        p.steps[i] = Step(
            mean_of(p, s), mean_of(p, other), p.tiles + i, p.tiles[i].active & present, i > first
        )
    return stop


cdef inline always_inlined cbow_batch(Pass* p, Py_ssize_t w, Shape shape) noexcept nogil:
    """Train the windows from number `w` on, one from each stream.

    Streams that share their negatives are a group, of one or two, and take their steps together.
    """
    cdef Context contexts[MAX_STREAMS]
    cdef Py_ssize_t starts[MAX_STREAMS + 1]  # where each group's steps begin
    cdef Py_ssize_t s, group, first = 0, most_words = 0, size = 2 if shape == TWO_MEANS else 1
    cdef Py_ssize_t at_once = 1 if p.few_words else 2 * p.streams
    cdef float rate = rate_at(p, w)
    for s in range(p.streams):
        find_context(p, w + s, contexts + s)
        most_words = max(most_words, contexts[s].n)
    starts[0] = 0
    for group in range(p.noise_streams):
        starts[group + 1] = list_steps(p, w, size * group, shape, contexts, starts[group])
    cdef Py_ssize_t n_steps = starts[p.noise_streams]
    find_means(p, contexts, p.streams)
    while first < n_steps:
        take_steps(p, first, min(at_once, n_steps - first), shape, rate)
        first += at_once
    if is_repetitive(p, most_words) or rate * most_words * n_steps > SAFE_LOAD * p.noise_streams:
        for s in range(p.streams):
            first, n_steps = starts[s // size], starts[s // size + 1] - starts[s // size]
            limit_error(
                p, contexts + s, mean_of(p, s) + p.view.width, p.g + first * numbers_of(shape),
                n_steps, shape, ONE_INPUT << s % size * SLOTS,
            )
    spread_errors(p, contexts, p.streams)


cdef never_inlined cbow_pass(Pass* p) noexcept nogil:
    cdef Py_ssize_t batch
    for batch in range(p.n_windows // p.streams):
        look_ahead(p, batch)
        if p.noise_streams < p.streams:
            cbow_batch(p, batch * p.streams, TWO_MEANS)
        else:
            cbow_batch(p, batch * p.streams, ONE_MEAN)


cdef double softmax_step(Pass* p, const Context* context, int target, float rate) noexcept nogil:
    """The mean of `context` predicts `target` among all words. Returns the loss."""
    cdef Py_ssize_t t, k, width = p.view.width, size = numbers_of(ONE_MEAN)
    cdef vf* mean = mean_of(p, 0)
    cdef float* numbers = <float*>p.g
    cdef float* chosen = numbers + target // TILE * size * LANES + target % TILE
    cdef vf total = splat(0)
    find_means(p, context, 1)
    for t in range(p.max_tiles):
        score(p.steps + t, ONE_MEAN, width, p.g + t * size, mean)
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
        update(p.steps + t, ONE_MEAN, width, p.g + t * size, mean)
    if context.n > 1:
        limit_error(p, context, mean + width, p.g, p.max_tiles, ONE_MEAN, ONE_INPUT)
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
        step.first, step.second, step.tile = mean_of(p, 0), mean_of(p, 0), tile
        step.carry = word >= TILE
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
