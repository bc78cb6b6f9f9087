# Windows' context rows: their mean on the way in, and the error on the way back.

cdef struct Context:  # rows[0 .. n], leaving out rows[hole], which is the window's centre
    vf** rows
    Py_ssize_t n, hole

cdef enum:
    MAX_SCORE_CHANGE = 3  # about as far as the sigmoid's slope at one score says anything
    # A word takes the error each time that it is in the window. In a narrow one that does no harm,
    # but a wide one over few words would in effect multiply the rate.
    NARROW_WINDOW = 16
    MAX_REPEATS = 2


cdef inline vf* mean_of(Pass* p, Py_ssize_t c) noexcept nogil:
    """Room for the mean of context c. Its error is in the row after it."""
    return spare_row(p, MEAN_ROWS + 2 * c)


cdef inline void find_context(const Pass* p, Py_ssize_t w, Context* context) noexcept nogil:
    cdef const Window* window = p.windows + w
    context.rows = p.inputs + window.centre - window.left
    context.hole, context.n = window.left, window.left + window.right


cdef inline Py_ssize_t place(const Context* context, Py_ssize_t i) noexcept nogil:
    return i + (i >= context.hole)


cdef inline Py_ssize_t n_to_fetch(bint gather, Py_ssize_t n) noexcept nogil:
    """How many rows of the queue a move of n contexts asks for. The steps ask for the rest."""
    return n if gather else n // 2


cdef inline always_inlined move_block(
    Pass* p, bint gather, const Context* contexts, Py_ssize_t n, Py_ssize_t d, Py_ssize_t size
) noexcept nogil:
    """Do `size` vectors of `move`, in registers."""
    cdef vf block[8]
    cdef Context context
    cdef vf* word
    cdef Py_ssize_t c, i, k, width = p.view.width
    cdef vf* row = mean_of(p, 0) + (d if gather else width + d)
    for c in range(n):
        context = contexts[c]
        for k in range(size):
            if c < n_to_fetch(gather, n):
                prefetch(p.queue.next[c + 1] + d + k)
            block[k] = splat(0) if gather else row[k]
        for i in range(context.n):
            word = context.rows[place(&context, i)] + d
            for k in range(size):
                if gather:
                    block[k] += word[k]
                else:
                    word[k] += block[k]
        if gather:
            for k in range(size):
                row[k] = block[k] * (<float>1 / max(context.n, 1))
        row += 2 * width


cdef inline always_inlined move(
    Pass* p, bint gather, const Context* contexts, Py_ssize_t n
) noexcept nogil:
    """Find each context's mean, or else add its error to each of its rows."""
    cdef Py_ssize_t d, width = p.view.width
    for d in range(0, width, 8):
        # Only a block whose size is a constant stays in registers.
        if width - d >= 8:
            move_block(p, gather, contexts, n, d, 8)
        elif width - d == 7:
            move_block(p, gather, contexts, n, d, 7)
        elif width - d == 6:
            move_block(p, gather, contexts, n, d, 6)
        elif width - d == 5:
            move_block(p, gather, contexts, n, d, 5)
        elif width - d == 4:
            move_block(p, gather, contexts, n, d, 4)
        elif width - d == 3:
            move_block(p, gather, contexts, n, d, 3)
        elif width - d == 2:
            move_block(p, gather, contexts, n, d, 2)
        else:
            move_block(p, gather, contexts, n, d, 1)
    p.queue.next = min(p.queue.next + n_to_fetch(gather, n), p.queue.last)


cdef never_inlined find_means(Pass* p, const Context* contexts, Py_ssize_t n) noexcept nogil:
    move(p, True, contexts, n)


cdef never_inlined spread_errors(Pass* p, const Context* contexts, Py_ssize_t n) noexcept nogil:
    """As in word2vec.c, every context word takes the whole error, not its share."""
    move(p, False, contexts, n)


cdef inline bint is_repetitive(const Pass* p, Py_ssize_t n) noexcept nogil:
    """Whether a window of n words may be full of repeats."""
    return n > NARROW_WINDOW or p.few_words


cdef float mean_repeats(const Pass* p, const Context* context) noexcept nogil:
    """How often a word of the context occurs in it, on average over its places."""
    cdef const int32_t* words = p.words + (context.rows - p.inputs)
    cdef Py_ssize_t i, total = 0
    cdef int32_t* count
    for i in range(context.n):
        count = p.tally + (words[place(context, i)] & p.tally_mask)
        total += 2 * <Py_ssize_t>count[0] + 1  # from m^2 to (m + 1)^2
        count[0] += 1
    for i in range(context.n):
        p.tally[words[place(context, i)] & p.tally_mask] = 0
    return <float>total / context.n


cdef inline always_inlined limit_error(
    Pass* p, const Context* context, vf* error, const vf* g, Py_ssize_t n_steps, Shape shape,
    int own,
) noexcept nogil:
    """Shorten an error that would overshoot, as it can with repeated words or many negatives.

    A word that occurs m times takes the error m times, so its context's mean moves by
    error * mean_repeats. The scores then change by |error|^2 * mean_repeats / (sum of |g|), on an
    average weighted by |g|, and that is held to MAX_SCORE_CHANGE. Of each step's g, the bits `own`
    belong to this context. Where repeats may be the rule, the mean also moves by at most
    error * MAX_REPEATS.
    """
    cdef Py_ssize_t s, d, width = p.view.width, size = numbers_of(shape)
    cdef vf squares = splat(0), total = splat(0)
    for d in range(width):
        squares += error[d] * error[d]
    for s in range(n_steps):
        for d in range(size):
            total += by_bits(own >> d * LANES, magnitude(g[s * size + d]), splat(0))
    cdef float share, allowed = <float>MAX_SCORE_CHANGE * sum_lanes(total)
    cdef float most = allowed / max(sum_lanes(squares), <float>1e-30)  # of mean_repeats
    if is_repetitive(p, context.n):
        most = min(most, <float>MAX_REPEATS)
    if most < context.n:  # if not, all its words may be the same, which saves counting
        share = most / mean_repeats(p, context)
        if share < 1:
            for d in range(width):
                error[d] *= share
