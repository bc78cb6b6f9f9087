# The sampler's windows for doc2vec, where a document's row predicts each of its words.
#
# Each window has one place of context, on its left, and the input there is the row of the
# centre's document. The passes thus train it as they would any window of one word.

cdef Py_ssize_t document_at(Sampler sampler, int64_t at) noexcept nogil:
    """Count the documents that end before this place in the corpus."""
    cdef Py_ssize_t middle, low = 0, high = sampler.document_ends.shape[0]
    while low < high:
        middle = (low + high) // 2
        if sampler.document_ends[middle] < at:
            low = middle + 1
        else:
            high = middle
    return low


cdef void add_document_piece(
    Sampler sampler, Chunk chunk, int64_t epoch, int64_t turn
) noexcept nogil:
    """Add a window for each of the piece's kept words."""
    cdef int64_t at, start, stop
    start, stop = sampler.piece(epoch, turn)
    cdef uint64_t key = key_for(sampler.seed, epoch, KEEP)
    cdef const int32_t* ids = &sampler.ids[0]
    cdef const uint32_t* keep = &sampler.keep[0] + 1
    cdef int32_t* words = &chunk.words[0]
    cdef int32_t* inputs = &chunk.inputs[0]
    cdef int32_t word, last = sampler.keep.shape[0] - 2, n = chunk.n_windows
    # The documents' rows follow those of the words, each of which has a bucket in `alias`.
    cdef int32_t row = sampler.alias.shape[0] + document_at(sampler, start)
    for at in range(start, stop):
        word = ids[at]
        inputs[n], words[n + 1] = row, word
        chunk.whole[n] = Window(n + 1, 1, 0, 0)
        n += random_bits(key, at) >> 33 < keep[min(word, last)]
        row += word < 0
    words[0] = inputs[n] = 0  # neither is trained, but every place must name a row
    chunk.n_windows, chunk.size = n, n + 1
