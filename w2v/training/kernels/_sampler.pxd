from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

cdef enum:
    MAX_STREAMS = 5

cdef struct Window:
    int32_t centre  # its place among the chunk's words
    int32_t left, right  # how many words on each side are its context
    int32_t noise  # the place of its first negative among the chunk's noise words


cdef class Chunk:
    # The words that subsampling kept, piece after piece. Each piece comes with the words just
    # outside it, which are context but not centres.
    cdef int32_t[::1] words
    cdef int32_t[::1] inputs  # the input row at each place: `words` itself, except in doc2vec
    cdef int size
    # The windows in the order of training: the first of each stream, then the second, and so on.
    cdef Window* windows
    cdef int n_windows  # a multiple of the number of streams; the last few may be empty
    cdef Window* whole  # scratch: the windows in the order of the words, as wide as their sentences
    cdef int32_t[:, :, ::1] room  # for both lists of windows
    cdef int32_t[::1] noise
    cdef int noise_size


cdef class Sampler:
    cdef const int32_t[::1] ids
    cdef const int64_t[::1] document_ends
    cdef const uint32_t[::1] keep
    cdef const uint32_t[:, ::1] alias
    cdef uint64_t seed, jump
    cdef int64_t window, pieces
    cdef bint shrink
    cdef readonly int64_t n_chunks
    cdef readonly int margin, negatives, spacing, streams, noise_streams, portion

    cdef void draw(self, Chunk chunk, int64_t epoch, int64_t number) noexcept nogil
    cdef void add_piece(self, Chunk chunk, int64_t epoch, int64_t turn) noexcept nogil
    cdef int extend(self, int32_t* out, uint64_t key, int64_t at, int step) noexcept nogil
    cdef void deal_windows(self, Chunk chunk, uint64_t key) noexcept nogil
    cdef void draw_noise(self, int32_t* noise, Py_ssize_t size, uint64_t key) noexcept nogil
    cdef (int64_t, int64_t) piece(self, int64_t epoch, int64_t turn) noexcept nogil
