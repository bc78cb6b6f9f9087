# The arithmetic of one step: one or two input rows against a tile of six output rows.
#
#   score[i, k] = input[i] . target[k]
#   g[i, k]     = rate * (label[k] - sigmoid(score[i, k]))
#   input[i]   += sum over k of g[i, k] * target[k]
#   target[k]  += sum over i of g[i, k] * input[i]
#
# Twelve sums, or twelve values of g, fit in the registers of every instruction set, and all
# steps have the same shape, so no branch is mispredicted. The numbers of one input lie SLOTS
# floats apart, so that whole vectors cover them.

cdef enum:
    TILE = 6
    SLOTS = 8
    ONE_INPUT = (1 << SLOTS) - 1  # the first input's bits
    BOTH_INPUTS = 1 | 1 << SLOTS  # a factor that repeats the first input's bits for the second

cdef enum Shape:  # what a step's inputs are
    ONE_MEAN  # the mean of a window's context
    TWO_MEANS  # those of two windows, which share their negatives but have a centre each
    TWO_WORDS  # two context words of one window

cdef float LOG2_E = 1.44269504

cdef struct Tile:
    vf* rows[TILE + 1]  # with TWO_MEANS, the second input meets the last in place of the first
    int positive  # bits k and SLOTS + k: the label of target k is 1
    int active  # the same bits: target k counts; the others get g = 0

cdef struct Step:
    vf* first
    vf* second
    const Tile* tile
    int active  # the tile's bits, less those of an input that is missing
    float carry  # 0 in a mean's first step, which starts its error afresh, and 1 in its later ones

cdef struct Loss:  # the log of a running product: one logarithm per chunk, not one per score
    vf mantissas
    vf exponents

# Rows that will be needed soon. Each loop over a row prefetches one of them as it goes: asked
# for all at once, they would fill the CPU's miss buffers and stall it.
cdef struct Queue:
    vf** next
    vf** last


cdef inline vf* next_wanted(Queue* queue) noexcept nogil:
    queue.next += queue.next < queue.last
    return queue.next[0]


cdef inline Py_ssize_t vectors_for(Py_ssize_t n_floats) noexcept nogil:
    return (n_floats + LANES - 1) // LANES


cdef inline Py_ssize_t numbers_of(Shape shape) noexcept nogil:
    """How many vectors hold a step's scores."""
    return vectors_for(SLOTS if shape == ONE_MEAN else 2 * SLOTS)


cdef inline int bits_of(bint first, bint second) noexcept nogil:
    """The bits that belong to these inputs of a step."""
    return ONE_INPUT * (first | second << SLOTS)


cdef inline always_inlined score(
    const Step* step, Shape shape, Py_ssize_t width, vf* scores, const vf* wanted
) noexcept nogil:
    cdef vf sums[2 * SLOTS]
    cdef const vf* rows[TILE + 1]
    cdef const vf* first = step.first
    cdef const vf* second = step.second
    cdef vf target
    cdef Py_ssize_t d, k
    for k in range(2 * SLOTS):
        sums[k] = splat(0)
    for k in range(TILE + 1):
        rows[k] = step.tile.rows[k]
    for d in range(width):
        prefetch(wanted + d)
        for k in range(TILE):
            target = load(rows[k] + d)
            sums[k] += first[d] * target
            if shape == TWO_MEANS and k == 0:
                target = load(rows[TILE] + d)
            if shape != ONE_MEAN:
                sums[SLOTS + k] += second[d] * target
    for k in range(numbers_of(shape)):
        scores[k] = sum_each(&sums[k * LANES])


cdef inline always_inlined logistic_gradient(
    const Step* step, Shape shape, float rate, vf* numbers, Loss* loss
) noexcept nogil:
    """Turn scores into g. With sign = +-1 and e = exp(-sign * score), the loss is log(1 + e)."""
    cdef vf sign, e, product
    cdef Py_ssize_t k
    for k in range(numbers_of(shape)):
        sign = by_bits(step.tile.positive >> k * LANES, splat(1), splat(-1))
        e = power_of_two(clamp(sign * -LOG2_E * numbers[k], 30))
        e = by_bits(step.active >> k * LANES, e, splat(0))
        numbers[k] = rate * sign * e / (splat(1) + e)
        product = loss.mantissas * (splat(1) + e)
        loss.exponents += exponent(product)
        loss.mantissas = mantissa(product)


cdef inline double total_loss(const Loss* loss) noexcept nogil:
    cdef double total = 0
    cdef int lane
    for lane in range(LANES):
        total += log((<float*>&loss.mantissas)[lane]) + log(2) * (<float*>&loss.exponents)[lane]
    return total


cdef inline always_inlined update(
    const Step* step, Shape shape, Py_ssize_t width, const vf* numbers, const vf* wanted
) noexcept nogil:
    """Update both sides in one pass, each from the other's old values.

    A mean is not itself a row of the table. Its change, the error, goes to the row after it.
    """
    cdef vf* rows[TILE + 1]
    cdef vf g[2 * SLOTS]
    cdef vf* first = step.first
    cdef vf* second = step.second
    cdef vf a, b, a_change, b_change, target
    cdef vf carry = splat(step.carry)
    cdef Py_ssize_t d, k
    for k in range(TILE + 1):
        rows[k] = step.tile.rows[k]
    for k in range(TILE):
        g[k] = splat((<const float*>numbers)[k])
        if shape != ONE_MEAN:
            g[SLOTS + k] = splat((<const float*>numbers)[SLOTS + k])
    for d in range(width):
        prefetch(wanted + d)
        a, b = first[d], second[d]
        for k in range(TILE):
            target = load(rows[k] + d)
            a_change = a_change + g[k] * target if k else g[k] * target
            if shape == TWO_MEANS and k == 0:
                b_change = g[SLOTS] * rows[TILE][d]
            elif shape != ONE_MEAN:
                b_change = b_change + g[SLOTS + k] * target if k else g[SLOTS + k] * target
                target += g[SLOTS + k] * b
            rows[k][d] = target + g[k] * a
        # Adding to memory keeps both changes of a row that occurs twice.
        if shape == TWO_WORDS:
            first[d] += a_change
            second[d] += b_change
        else:
            first[width + d] = carry * first[width + d] + a_change
        if shape == TWO_MEANS:
            second[width + d] = carry * second[width + d] + b_change
            rows[TILE][d] += g[SLOTS] * b


cdef inline always_inlined logistic_steps(
    const Step* steps, Py_ssize_t n_steps, Shape shape, Py_ssize_t width, float rate, vf* numbers,
    Loss* total, Queue* queue,
) noexcept nogil:
    """Take a few steps together, stage by stage.

    From scores to g is a long chain of dependent instructions. The CPU can overlap several
    such chains, but would idle through a lone one.
    """
    cdef Py_ssize_t s, size = numbers_of(shape)
    cdef Loss loss = total[0]
    for s in range(n_steps):
        score(steps + s, shape, width, numbers + s * size, next_wanted(queue))
    for s in range(n_steps):
        logistic_gradient(steps + s, shape, rate, numbers + s * size, &loss)
    total[0] = loss
    for s in range(n_steps):
        update(steps + s, shape, width, numbers + s * size, next_wanted(queue))


def sum_of_squares(const float[:, ::1] table):
    """Not finite if any entry is, or if the rows are too long to take a cosine of."""
    cdef const vf* vectors = <const vf*>&table[0, 0]
    cdef vf total = splat(0)
    cdef Py_ssize_t i
    with nogil:
        for i in range(table.shape[0] * table.shape[1] // LANES):
            total += vectors[i] * vectors[i]
    return sum_lanes(total)
