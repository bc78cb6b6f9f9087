# The rounds of an epoch: each worker draws a chunk, trains it, and merges what was contested.


@cython.final
cdef class Rounds:
    """Trains `table`, whose rows are the input vectors and then the output vectors.

    An epoch is `n_workers * n_rounds` equal chunks. Rows whose `mobility` is below 1 take only
    that share of their change. `links` is the Huffman tree, `max_targets` the most output rows
    that one centre is scored against, and `batch` the most steps to take together.
    """

    cdef Sampler sampler
    cdef list chunks, memory
    cdef View* views
    cdef Pass* passes
    cdef PyObject** chunk_of
    cdef uint64_t* pinned
    cdef uint64_t* contested
    cdef const float* mobility
    cdef bint cbow
    cdef int n_workers
    cdef int64_t n_rounds, n_words
    cdef double[::1] losses
    cdef int64_t[::1] samples

    def __init__(
        self, float[:, ::1] table, int dim, Sampler sampler, *, bint cbow, int objective,
        const int32_t[::1] links, int max_targets, const float[::1] mobility, int n_workers,
        int64_t n_rounds, int batch,
    ):
        self.sampler, self.cbow, self.n_workers, self.n_rounds = sampler, cbow, n_workers, n_rounds
        self.memory = [table, links, mobility]
        self.n_words = (table.shape[0] + 63) // 64
        self.losses, self.samples = np.zeros(n_workers), np.zeros(n_workers, np.int64)
        self.pinned = <uint64_t*>self.allocate(8 * self.n_words)
        self.contested = <uint64_t*>self.allocate(8 * self.n_words)
        self.views = <View*>self.allocate(n_workers * sizeof(View))
        self.passes = <Pass*>self.allocate(n_workers * sizeof(Pass))
        self.chunk_of = <PyObject**>self.allocate(n_workers * sizeof(PyObject*))
        cdef Py_ssize_t row
        if mobility is not None:
            self.mobility = &mobility[0]
            for row in range(table.shape[0]):
                self.pinned[row >> 6] |= <uint64_t>(mobility[row] < 1) << (row & 63)

        capacity = sampler.ids.shape[0] // (n_workers * n_rounds) + 1
        self.chunks = [Chunk(sampler, capacity) for _ in range(n_workers)]
        cdef Chunk chunk
        cdef View* view
        cdef Pass* p
        cdef int worker
        row_bytes = 4 * table.shape[1]
        for worker, chunk in enumerate(self.chunks):
            self.chunk_of[worker] = <PyObject*>chunk
            n_kept, n_noise = chunk.words.shape[0], chunk.noise.shape[0]
            n_targets = capacity * (1 if objective == NEGATIVE_SAMPLING else max_targets)
            view = self.views + worker
            p = self.passes + worker
            view.table, view.stride = <vf*>&table[0, 0], table.shape[1] // LANES
            view.width, view.ahead = vectors_for(dim), min(max(800 // dim, 2), 8)
            view.marked = <uint64_t*>self.allocate(8 * self.n_words)
            view.copied = <uint64_t*>self.allocate(8 * self.n_words)
            view.before = <int32_t*>self.allocate(4 * self.n_words)
            n_copies = min(n_kept + n_noise + n_targets, table.shape[0])
            view.copies = <vf*>self.allocate(n_copies * row_bytes)
            view.listed = <uint32_t*>self.allocate(
                4 * max(n_copies, 64 * (self.n_words // n_workers + 1))
            )
            p.view, p.objective, p.vocab_size = view, objective, table.shape[0] // 2
            p.negatives, p.spacing = sampler.negatives, sampler.spacing
            p.batch = max(min(batch, 1000 // dim, BATCH), 1)  # its rows should fit in the L1 cache
            p.links = &links[0] if links is not None else NULL
            p.words, p.left, p.right = &chunk.words[0], &chunk.left[0], &chunk.right[0]
            p.inputs = <vf**>self.allocate(n_kept * sizeof(vf*))
            p.outputs = <vf**>self.allocate(n_kept * sizeof(vf*))
            p.noise = <vf**>self.allocate(n_noise * sizeof(vf*))
            p.wanted = <vf**>self.allocate((3 * n_kept + 1) * sizeof(vf*))
            p.spare = <vf*>self.allocate(SPARE_ROWS * row_bytes)
            p.max_tiles = (max_targets + TILE - 1) // TILE
            p.tiles = <Tile*>self.allocate(p.max_tiles * sizeof(Tile))
            p.steps = <Step*>self.allocate((BATCH + p.max_tiles) * sizeof(Step))
            p.g = <vf*>self.allocate((BATCH + p.max_tiles) * vectors_for(2 * SLOTS) * sizeof(vf))

    cdef void* allocate(self, n_bytes) except NULL:
        """Zeroed memory, on cache lines of its own, that lives as long as this object."""
        cdef unsigned char[::1] block = aligned_zeros(n_bytes + 1, np.uint8)
        self.memory.append(block)
        return &block[0]

    def take_totals(self):
        """Return the loss and the number of samples since the last call."""
        losses, samples = np.asarray(self.losses), np.asarray(self.samples)
        totals = float(losses.sum()), int(samples.sum())
        losses[:] = samples[:] = 0
        return totals

    def step(self, context, int centre, negatives, double rate):
        """Train one given window in place of a drawn chunk."""
        (<Chunk>self.chunks[0]).set_window(context, centre, negatives, self.sampler.spacing)
        self.train(0, rate, 0)

    def run(
        self, Phases phases, int thread, int64_t epoch, int64_t start, int64_t stop,
        double rate, double rate_step,
    ):
        """Take part in rounds [start, stop). Round r begins at rate + r * rate_step.

        A round has two phases, with a task for each worker, and each phase also prepares the
        next round. So `phases` must have two more, before the first round.
        """
        cdef Task task
        cdef int64_t r
        cdef int worker, n = self.n_workers
        task.index = -1
        with nogil:
            while phases.next(thread, &task):
                r, worker = start - 1 + task.phase // 2, task.index
                if task.phase % 2 == 0:
                    if r >= start:
                        copy_contested(self.views + worker, self.contested, self.n_words)
                        self.train(worker, rate + r * rate_step, rate_step)
                    if r + 1 < stop:
                        self.draw(worker, epoch, r + 1)
                else:
                    if r >= start:
                        merge_copies(
                            self.views, n, worker, self.n_words, self.mobility,
                            rate + r * rate_step, spare_row(self.passes + worker, MEAN_ROWS),
                        )
                    find_contested(
                        self.views, n, self.pinned, self.contested,
                        worker * self.n_words // n, (worker + 1) * self.n_words // n,
                    )

    cdef void draw(self, int worker, int64_t epoch, int64_t r) noexcept nogil:
        """Draw the worker's chunk of round r, and mark the rows it will touch."""
        cdef int64_t n_chunks = self.n_workers * self.n_rounds
        # Each worker reads on through its own part. Scattering the chunks would mix topics
        # better, but costs skip-gram 0.015 of word similarity on prose.
        cdef int64_t index = worker * self.n_rounds + r
        cdef int64_t size = self.sampler.ids.shape[0] // n_chunks
        cdef int64_t longer = self.sampler.ids.shape[0] % n_chunks
        cdef int64_t start = index * size + min(index, longer)
        self.sampler.draw(
            <Chunk>self.chunk_of[worker], epoch, start, start + size + (index < longer)
        )
        mark_rows(self.passes + worker, <Chunk>self.chunk_of[worker])

    cdef void train(self, int worker, double rate, double rate_step) noexcept nogil:
        cdef Pass p = self.passes[worker]  # on this thread's stack: the loss changes all the time
        cdef int64_t samples = 0
        cdef int centre, n_context
        locate_rows(&p, <Chunk>self.chunk_of[worker])
        p.rate, p.rate_step = rate, rate_step / max(p.stop - p.first, 1)
        p.loss.mantissas, p.loss.exponents = splat(1), splat(0)
        if p.objective == SOFTMAX:
            self.losses[worker] += softmax_pass(&p, self.cbow)
        elif self.cbow:
            cbow_pass(&p)
        else:
            skip_gram_pass(&p)
        for centre in range(p.first, p.stop):
            n_context = p.left[centre] + p.right[centre]
            samples += min(n_context, 1) if self.cbow else n_context
        self.losses[worker] += total_loss(&p.loss)
        self.samples[worker] += samples


cdef void mark_rows(const Pass* p, Chunk chunk) noexcept nogil:
    cdef View view = p.view[0]
    cdef Py_ssize_t i, row, outputs = p.vocab_size
    cdef const int32_t* words = p.words
    cdef const int32_t* noise = &chunk.noise[0]
    cdef int32_t link
    for i in range(chunk.size):
        mark(&view, words[i])
    if p.objective == NEGATIVE_SAMPLING:
        for i in range(chunk.first, chunk.stop):
            mark(&view, outputs + words[i])
        for i in range(chunk.noise_size):
            mark(&view, outputs + noise[i])
    elif p.objective == HIERARCHICAL_SOFTMAX:
        for i in range(chunk.first, chunk.stop):
            link = p.links[words[i]]
            while link >= 0 and not is_marked(&view, outputs + (link >> 1)):
                mark(&view, outputs + (link >> 1))
                link = p.links[outputs + (link >> 1)]
    else:
        for row in range(outputs, 2 * outputs):
            mark(&view, row)


cdef void locate_rows(Pass* p, Chunk chunk) noexcept nogil:
    cdef View view = p.view[0]
    cdef Py_ssize_t i, outputs = p.vocab_size
    cdef const int32_t* noise = &chunk.noise[0]
    cdef vf** wanted = p.wanted
    p.first, p.stop = chunk.first, chunk.stop
    for i in range(chunk.size):
        p.inputs[i] = find_row(&view, p.words[i])
    for i in range(chunk.noise_size):
        p.noise[i] = find_row(&view, outputs + noise[i])
    for i in range(p.first, p.stop):
        # A word's input row is first needed when it enters a window, ahead of the centre.
        wanted[0] = wanted[1] = wanted[2] = p.inputs[min(i + p.spacing // 2, chunk.size - 1)]
        if p.objective == NEGATIVE_SAMPLING:
            wanted[1] = p.outputs[i] = find_row(&view, outputs + p.words[i])
            wanted[2] = p.noise[i - p.first + (p.negatives - 1) * p.spacing]
        elif p.objective == HIERARCHICAL_SOFTMAX:
            wanted[1] = find_row(&view, outputs + (max(p.links[p.words[i]], 0) >> 1))
        wanted += 3
    p.queue.next = p.queue.last = p.wanted
