# Exact products and cosines. The product of two float32 numbers is exact in float64, and the order
# of the sums is fixed, so every instruction set gives the same bits.

from libc.math cimport sqrt

cdef enum:
    SUMS = 16  # kept side by side, so that the compiler can vectorise the loop


cdef inline double dot(const float* x, const float* y, Py_ssize_t dim) noexcept nogil:
    cdef double sums[SUMS]
    cdef double total = 0
    cdef Py_ssize_t block, i
    for i in range(SUMS):
        sums[i] = 0
    for block in range(dim // SUMS):
        for i in range(SUMS):
            sums[i] += <double>x[block * SUMS + i] * y[block * SUMS + i]
    for i in range(dim - dim % SUMS, dim):
        total += <double>x[i] * y[i]
    for i in range(4):
        total += (sums[i] + sums[i + 8]) + (sums[i + 4] + sums[i + 12])
    return total


cdef inline double inverse_length(const float* x, Py_ssize_t dim) noexcept nogil:
    cdef double square = dot(x, x, dim)
    return 1 / sqrt(square) if square != 0 else 0


cdef inline void to_unit_length(const float* x, float* out, Py_ssize_t dim) noexcept nogil:
    cdef double scale = inverse_length(x, dim)
    cdef Py_ssize_t i
    for i in range(dim):
        out[i] = <float>(scale * x[i])


cdef inline double cosine_of(
    const float* x, double x_square, const float* y, Py_ssize_t dim
) noexcept nogil:
    cdef double lengths = sqrt(x_square * dot(y, y, dim))
    cdef double value = dot(x, y, dim) / lengths if lengths != 0 else 0
    return 1 if value > 1 else -1 if value < -1 else value
