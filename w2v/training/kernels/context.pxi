# A window's context rows: their mean on the way in, and the error on the way back.

cdef struct Inputs:  # rows[0 .. n], leaving out rows[hole], which is a window's centre
    vf** rows
    Py_ssize_t n, hole


cdef inline vf* input_row(Inputs inputs, Py_ssize_t i) noexcept nogil:
    return inputs.rows[i + (i >= inputs.hole)]


cdef inline void move_block(
    bint gather, Inputs context, vf* row, Py_ssize_t d, Py_ssize_t size, const vf* wanted
) noexcept nogil:
    """Do `size` vectors of `move`, in registers."""
    cdef vf block[8]
    cdef vf* word
    cdef Py_ssize_t i, k
    for k in range(size):
        prefetch(wanted + d + k)
        block[k] = splat(0) if gather else row[d + k]
    for i in range(context.n):
        word = input_row(context, i) + d
        for k in range(size):
            if gather:
                block[k] += word[k]
            else:
                word[k] += block[k]
    for k in range(size):
        row[d + k] = block[k] * (<float>1 / context.n) if gather else splat(0)


cdef inline void move(
    bint gather, Inputs context, vf* row, Py_ssize_t width, const vf* wanted
) noexcept nogil:
    """Set `row` to the mean of the context's rows, or else add it to each and clear it."""
    cdef Py_ssize_t d
    for d in range(0, width, 8):
        # Only a block whose size is a constant stays in registers.
        if width - d >= 8:
            move_block(gather, context, row, d, 8, wanted)
        elif width - d == 7:
            move_block(gather, context, row, d, 7, wanted)
        elif width - d == 6:
            move_block(gather, context, row, d, 6, wanted)
        elif width - d == 5:
            move_block(gather, context, row, d, 5, wanted)
        elif width - d == 4:
            move_block(gather, context, row, d, 4, wanted)
        elif width - d == 3:
            move_block(gather, context, row, d, 3, wanted)
        elif width - d == 2:
            move_block(gather, context, row, d, 2, wanted)
        else:
            move_block(gather, context, row, d, 1, wanted)


cdef void mean_of(Inputs context, vf* mean, Py_ssize_t width, const vf* wanted) noexcept nogil:
    move(True, context, mean, width, wanted)


cdef void spread(vf* error, Inputs context, Py_ssize_t width, const vf* wanted) noexcept nogil:
    """As in word2vec.c, every context word takes the whole error, not its share."""
    move(False, context, error, width, wanted)
