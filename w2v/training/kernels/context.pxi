# Windows' context rows: their mean on the way in, and the error on the way back.
# Context number c has spare row MEAN_ROWS + c for its mean, and ERROR_ROWS + c for its error.

cdef struct Context:  # rows[0 .. n], leaving out rows[hole], which is the window's centre
    vf** rows
    Py_ssize_t n, hole

cdef enum:
    MAX_SCORE_CHANGE = 3  # about as far as the sigmoid's slope at one score says anything
    # A word takes the error each time that it is in the window. In a narrow one that does no harm,
    # but a wide one over few words would in effect multiply the rate.
    NARROW_WINDOW = 16
    MAX_REPEATS = 2


cdef inline void find_context(const Pass* p, Py_ssize_t w, Context* context) noexcept nogil:
    cdef const Window* window = p.windows + w
    context.rows = p.inputs + window.centre - window.left
    context.hole, context.n = window.left, window.left + window.right


cdef inline Py_ssize_t place(const Context* context, Py_ssize_t i) noexcept nogil:
    return i + (i >= context.hole)


cdef inline always_inlined move_block(
    Pass* p, bint gather, const Context* contexts, Py_ssize_t n, Py_ssize_t d, Py_ssize_t size
) noexcept nogil:
    """Do `size` vectors of `move`, in registers."""
    cdef vf block[8]
    cdef Context context
    cdef vf* word
    cdef vf* row = spare_row(p, MEAN_ROWS if gather else ERROR_ROWS) + d
    cdef Py_ssize_t c, i, k, stride = p.view.stride
    for c in range(n):
        context = contexts[c]
        for k in range(size):
            if gather:
                prefetch(p.queue.next[c + 1] + d + k)
            block[k] = splat(0) if gather else row[k]
        for i in range(context.n):
            word = context.rows[place(&context, i)] + d
            for k in range(size):
                if gather:
                    block[k] += word[k]
                else:
                    word[k] += block[k]
        for k in range(size):
            row[k] = block[k] * (<float>1 / context.n) if gather else splat(0)
        row += stride


cdef inline always_inlined move(
    Pass* p, bint gather, const Context* contexts, Py_ssize_t n
) noexcept nogil:
    """Find each context's mean, or else add its error to each of its rows and clear the error."""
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


cdef never_inlined find_means(Pass* p, const Context* contexts, Py_ssize_t n) noexcept nogil:
    move(p, True, contexts, n)
    p.queue.next = min(p.queue.next + n, p.queue.last)  # past the rows that it prefetched


cdef never_inlined spread_errors(Pass* p, const Context* contexts, Py_ssize_t n) noexcept nogil:
    """As in word2vec.c, every context word takes the whole error, not its share."""
    move(p, False, contexts, n)


cdef inline bint is_repetitive(const Pass* p, Py_ssize_t n) noexcept nogil:
    """Whether a window of n words may be full of repeats. A tiny vocabulary has just one stream."""
    return n > NARROW_WINDOW or p.streams == 1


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


cdef never_inlined limit_errors(
    Pass* p, const Context* contexts, Py_ssize_t n, const Py_ssize_t* first_steps
) noexcept nogil:
    """Shorten errors that would overshoot, as they can with repeated words or many negatives.

    A word that occurs m times takes the error m times, so its context's mean moves by
    error * mean_repeats. The scores then change by |error|^2 * mean_repeats / (sum of |g|), on an
    average weighted by |g|, and that is held to MAX_SCORE_CHANGE. The g of context c belong to
    the steps from first_steps[c] to first_steps[c + 1]. Where repeats may be the rule, the mean
    also moves by at most error * MAX_REPEATS.
    """
    cdef Py_ssize_t c, d, width = p.view.width, size = vectors_for(SLOTS)
    cdef vf* error
    cdef vf squares, allowed
    cdef float most, share
    for c in range(n):
        error, squares, allowed = spare_row(p, ERROR_ROWS + c), splat(0), splat(0)
        for d in range(width):
            squares += error[d] * error[d]
        for d in range(first_steps[c] * size, first_steps[c + 1] * size):
            allowed += <float>MAX_SCORE_CHANGE * magnitude(p.g[d])
        most = sum_lanes(allowed) / max(sum_lanes(squares), <float>1e-30)  # of mean_repeats
        if is_repetitive(p, contexts[c].n):
            most = min(most, <float>MAX_REPEATS)
        if most < contexts[c].n:  # if not, all its words may be the same, which saves counting
            share = most / mean_repeats(p, contexts + c)
            if share < 1:
                for d in range(width):
                    error[d] *= share
