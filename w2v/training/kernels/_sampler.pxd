from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t


cdef class Chunk:
    # The words that subsampling kept. Those in [first, stop) are centres; the rest lie in the
    # neighbouring chunks and are only context.
    cdef int32_t[::1] words
    cdef int size, first, stop
    cdef int32_t[::1] left, right  # how far each centre's window reaches
    cdef int32_t[::1] noise  # negative k of centre i is noise[i - first + k * spacing]
    cdef int noise_size


cdef class Sampler:
    cdef const int32_t[::1] ids
    cdef const uint32_t[::1] keep
    cdef const uint32_t[:, ::1] alias
    cdef uint64_t seed
    cdef int64_t window
    cdef bint shrink
    cdef readonly int margin, negatives, spacing

    cdef void draw(self, Chunk chunk, int64_t epoch, int64_t start, int64_t stop) noexcept nogil
    cdef int extend(self, int32_t* out, uint64_t key, int64_t at, int step) noexcept nogil
    cdef void draw_noise(self, int32_t* noise, Py_ssize_t size, uint64_t key) noexcept nogil
