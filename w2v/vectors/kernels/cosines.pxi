# Every row's cosine to a few queries. A row's length is found in the same pass as its product, so
# nothing has to be kept between calls, and the matrix may change.

cdef enum:
    ABREAST = 4  # rows, whose sums do not wait for one another
    SUMMED = 16  # rows, whose lanes are summed together; a multiple of every LANES


cdef inline vf lanes_at(const float* address) noexcept nogil:
    """Load from an address that need not be aligned."""
    cdef vf values
    memcpy(&values, address, sizeof(vf))
    return values


cdef inline always_inlined sum_rows(
    const float* rows, const float* y, Py_ssize_t dim, vf tail, vf* products, vf* squares
) noexcept nogil:
    """A row's last load overlaps the one before it, and ``tail`` is 0 in the lanes that repeat."""
    cdef vf product[ABREAST]
    cdef vf square[ABREAST]
    cdef vf values, others = lanes_at(y + dim - LANES)
    cdef Py_ssize_t r, i
    for r in range(ABREAST):
        values = lanes_at(rows + (r + 1) * dim - LANES) * tail
        product[r], square[r] = values * others, values * values
    for i in range((dim - 1) // LANES):
        others = lanes_at(y + i * LANES)
        prefetch_to_read(rows + FLOATS_AHEAD + ABREAST * i * LANES)
        prefetch_to_read(rows + FLOATS_AHEAD + (ABREAST * i + 2) * LANES)
        for r in range(ABREAST):
            values = lanes_at(rows + r * dim + i * LANES)
            product[r] += values * others
            square[r] += values * values
    for r in range(ABREAST):
        products[r], squares[r] = product[r], square[r]


cdef inline always_inlined group_cosines(
    const float* rows, const float* y, Py_ssize_t dim, vf tail, float* out
) noexcept nogil:
    cdef vf products[SUMMED]
    cdef vf squares[SUMMED]
    cdef vf sums
    cdef float product[SUMMED]
    cdef float square[SUMMED]
    cdef Py_ssize_t i, at
    for i in range(SUMMED // ABREAST):
        at = i * ABREAST
        sum_rows(rows + at * dim, y, dim, tail, products + at, squares + at)
    for i in range(SUMMED // LANES):
        sums = sum_each(products + i * LANES)
        memcpy(product + i * LANES, &sums, sizeof(vf))
        sums = sum_each(squares + i * LANES)
        memcpy(square + i * LANES, &sums, sizeof(vf))
    for i in range(SUMMED):
        if 1e-20 < square[i] < 1e30:
            out[i] = product[i] / sqrtf(square[i])
        else:  # float32 may have overflowed, or lost its digits
            out[i] = <float>cosine_of(y, 1, rows + i * dim, dim)


def cosines(
    const float[:, ::1] matrix, const float[:, ::1] directions, float[:, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Fill in ``out[:, start:stop]``. Each of the ``directions`` has length 1, or is zero."""
    cdef Py_ssize_t dim = matrix.shape[1], q, i
    cdef vf tail
    with nogil:
        for i in range(LANES):
            (<float*>&tail)[i] = i >= LANES - 1 - (dim - 1) % LANES
        while start + SUMMED <= stop and dim >= LANES:
            for q in range(directions.shape[0]):
                group_cosines(&matrix[start, 0], &directions[q, 0], dim, tail, &out[q, start])
            start += SUMMED
        for i in range(start, stop):
            for q in range(directions.shape[0]):
                out[q, i] = <float>cosine_of(&directions[q, 0], 1, &matrix[i, 0], dim)
