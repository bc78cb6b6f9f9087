# GloVe's step. For a word's vector w, a context's vector c and their count X:
#
#   residual = w . c + b_w + b_c - ln X
#   loss     = weight * residual^2 / 2
#
# AdaGrad moves each number by u = gradient / sqrt(A), and then adds gradient^2 to A. As in
# Stanford's program, A starts at 1, and the gradient of a vector, but not that of a bias,
# includes the learning rate. Here each number keeps its pace = 1 / sqrt(A) in place of A:
#
#   pace <- pace / sqrt(1 + u^2) = pace * (1 - u^2 / 2 + O(u^4))
#
# The steps of a vector are small, so two terms of the series do, with no root and no division.

cdef enum:
    AHEAD = 3  # cells between asking for rows and using them
    MAX_STEP = 1  # keeps the series positive, and the biases from overshooting a huge count

cdef struct Cell:
    int32_t word, context
    float log_count, weight

cdef struct Bias:
    float value, pace

cdef struct Model:
    vf* rows  # W_in, then W_out
    vf* paces
    Bias* biases  # for each word: as a word, as a context
    Py_ssize_t width, vocab_size


cdef inline float residual(
    const Model* model, Py_ssize_t word, Py_ssize_t context, float log_count
) noexcept nogil:
    cdef const vf* w = model.rows + word * model.width
    cdef const vf* c = model.rows + (model.vocab_size + context) * model.width
    cdef vf products = splat(0)
    cdef Py_ssize_t d
    for d in range(model.width):
        products += w[d] * c[d]
    return sum_lanes(products) + (
        model.biases[2 * word].value + model.biases[2 * context + 1].value - log_count
    )


cdef inline void move_bias(Bias* bias, float gradient) noexcept nogil:
    cdef float u = gradient * bias.pace
    bias.value -= max(<float>-MAX_STEP, min(u, <float>MAX_STEP))
    bias.pace /= sqrtf(<float>1 + u * u)


cdef inline void descend(
    const Model* model, Py_ssize_t word, Py_ssize_t context, float error, float rate,
    Py_ssize_t next_word, Py_ssize_t next_context,
) noexcept nogil:
    """Take a step for `error` = weight * residual, and meanwhile fetch a later step's rows."""
    cdef vf* rows = model.rows
    cdef vf* paces = model.paces
    cdef Py_ssize_t d, width = model.width
    cdef Py_ssize_t w = word * width, c = (model.vocab_size + context) * width
    cdef Py_ssize_t next_w = next_word * width, next_c = (model.vocab_size + next_context) * width
    cdef vf g = splat(rate * error), one = splat(1), half = splat(0.5)
    cdef vf row_w, row_c, pace_w, pace_c, u_w, u_c
    for d in range(width):
        prefetch(rows + next_w + d)
        prefetch(rows + next_c + d)
        prefetch(paces + next_w + d)
        prefetch(paces + next_c + d)
        row_w, row_c, pace_w, pace_c = rows[w + d], rows[c + d], paces[w + d], paces[c + d]
        u_w = clamp(g * (row_c * pace_w), MAX_STEP)
        u_c = clamp(g * (row_w * pace_c), MAX_STEP)
        rows[w + d], rows[c + d] = row_w - u_w, row_c - u_c
        paces[w + d] = pace_w * (one - half * (u_w * u_w))
        paces[c + d] = pace_c * (one - half * (u_c * u_c))
    move_bias(&model.biases[2 * word], error)
    move_bias(&model.biases[2 * context + 1], error)


def train_glove(
    float[:, ::1] rows, float[:, ::1] paces, float[:, :, ::1] biases,
    const int32_t[:, ::1] cells, float rate,
):
    """Step through `cells`, each as X[i, j] and as X[j, i]. Return the loss and the steps taken."""
    if cells.shape[0] == 0:
        return 0.0, 0
    cdef Model model = Model(
        <vf*>&rows[0, 0], <vf*>&paces[0, 0], <Bias*>&biases[0, 0, 0],
        rows.shape[1] // LANES, biases.shape[0],
    )
    cdef const Cell* first = <const Cell*>&cells[0, 0]
    cdef Cell cell, later
    cdef Py_ssize_t k, n = cells.shape[0], steps = n
    cdef float there, back
    cdef double loss = 0
    with nogil:
        for k in range(n):
            cell, later = first[k], first[min(k + AHEAD, n - 1)]
            prefetch(&model.biases[2 * later.word])
            prefetch(&model.biases[2 * later.context])
            # The two directions share no row, so the processor can overlap them.
            there = residual(&model, cell.word, cell.context, cell.log_count)
            back = residual(&model, cell.context, cell.word, cell.log_count)
            descend(
                &model, cell.word, cell.context, cell.weight * there, rate,
                later.word, later.context,
            )
            loss += cell.weight * there * there
            if cell.word != cell.context:
                descend(
                    &model, cell.context, cell.word, cell.weight * back, rate,
                    later.context, later.word,
                )
                loss += cell.weight * back * back
                steps += 1
    return loss / 2, steps
