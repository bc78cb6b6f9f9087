# The rounds of an epoch: each worker draws a chunk, trains it, and merges what was contested.

cdef enum:
    PREFETCH_FLOATS = 800  # rows are asked for this many numbers ahead of their use, at most 8 rows
    MAX_LEAD = 32  # the most words by which a window is assumed to reach ahead of its centre


@cython.final
cdef class Rounds:
    """Trains `table`, whose rows are the input vectors and then, from `first_output`, the outputs.

    In each round, every worker trains one of the sampler's chunks. Rows whose `mobility` is below
    1 take only that share of their change. `links` is the Huffman tree, and `max_targets` the
    most output rows that one centre is scored against.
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
    cdef int64_t n_blocks  # of 64 rows: the length of a bitmap
    cdef double[::1] losses
    cdef int64_t[::1] samples

    def __init__(
        self, float[:, ::1] table, int dim, Sampler sampler, *, int first_output, bint cbow,
        int objective, const int32_t[::1] links, int max_targets, const float[::1] mobility,
        int n_workers,
    ):
        self.sampler, self.cbow, self.n_workers = sampler, cbow, n_workers
        self.memory = [table, links, mobility]
        self.n_blocks = (table.shape[0] + 63) // 64
        self.losses, self.samples = np.zeros(n_workers), np.zeros(n_workers, np.int64)
        self.pinned = <uint64_t*>self.allocate(8 * self.n_blocks)
        self.contested = <uint64_t*>self.allocate(8 * self.n_blocks)
        self.views = <View*>self.allocate(n_workers * sizeof(View))
        self.passes = <Pass*>self.allocate(n_workers * sizeof(Pass))
        self.chunk_of = <PyObject**>self.allocate(n_workers * sizeof(PyObject*))
        cdef Py_ssize_t row
        if mobility is not None:
            self.mobility = &mobility[0]
            for row in range(table.shape[0]):
                self.pinned[row >> 6] |= <uint64_t>(mobility[row] < 1) << (row & 63)

        self.chunks = [Chunk(sampler) for _ in range(n_workers)]
        cdef Chunk chunk
        cdef View* view
        cdef Pass* p
        cdef int worker
        row_bytes = 4 * table.shape[1]
        for worker, chunk in enumerate(self.chunks):
            self.chunk_of[worker] = <PyObject*>chunk
            n_kept, n_noise = chunk.words.shape[0], chunk.noise.shape[0]
            n_windows = chunk.room.shape[1]
            n_targets = n_windows * (1 if objective == NEGATIVE_SAMPLING else max_targets)
            view = self.views + worker
            p = self.passes + worker
            view.table, view.stride = <vf*>&table[0, 0], table.shape[1] // LANES
            view.width, view.ahead = vectors_for(dim), min(max(PREFETCH_FLOATS // dim, 2), 8)
            view.marked = <uint64_t*>self.allocate(8 * self.n_blocks)
            view.copied = <uint64_t*>self.allocate(8 * self.n_blocks)
            view.before = <int32_t*>self.allocate(4 * self.n_blocks)
            n_copies = min(n_kept + n_noise + n_targets, table.shape[0])
            view.copies = <vf*>self.allocate(n_copies * row_bytes)
            view.listed = <uint32_t*>self.allocate(
                4 * max(n_copies, 64 * (self.n_blocks // n_workers + 1))
            )
            p.view, p.objective = view, objective
            p.first_output, p.n_outputs = first_output, table.shape[0] - first_output
            p.negatives, p.spacing = sampler.negatives, sampler.spacing
            p.streams, p.portion = sampler.streams, sampler.portion
            p.links = &links[0] if links is not None else NULL
            p.words, p.windows = &chunk.words[0], chunk.windows
            # A pass reads, but never uses, the addresses just beyond `inputs` and `wanted`.
            p.inputs = <vf**>self.allocate((n_kept + 2 * sampler.margin) * sizeof(vf*))
            p.outputs = <vf**>self.allocate(n_windows * sizeof(vf*))
            p.noise = <vf**>self.allocate(n_noise * sizeof(vf*))
            p.wanted = <vf**>self.allocate((3 * n_windows + 1 + MAX_STREAMS) * sizeof(vf*))
            p.spare = <vf*>self.allocate(SPARE_ROWS * row_bytes)
            p.max_tiles = (max_targets + TILE - 1) // TILE
            n_steps = p.streams * max(p.max_tiles, 1)
            p.tiles = <Tile*>self.allocate(n_steps * sizeof(Tile))
            p.steps = <Step*>self.allocate(n_steps * sizeof(Step))
            p.g = <vf*>self.allocate(n_steps * vectors_for(2 * SLOTS) * sizeof(vf))
            # Far more counters than a window has words, so that two words seldom share one.
            n_counters = 1 << int(min(32 * <int64_t>sampler.margin, first_output)).bit_length()
            p.tally, p.tally_mask = <int32_t*>self.allocate(4 * n_counters), n_counters - 1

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
        """Train one given window. After this, the object cannot run rounds."""
        (<Chunk>self.chunks[0]).set_window(context, centre, negatives, self.sampler.spacing)
        self.passes[0].streams, self.passes[0].portion = 1, len(context)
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
                        copy_contested(self.views + worker, self.contested, self.n_blocks)
                        self.train(worker, rate + r * rate_step, rate_step)
                    if r + 1 < stop:
                        self.draw(worker, epoch, r + 1)
                else:
                    if r >= start:
                        merge_copies(
                            self.views, n, worker, self.n_blocks, self.mobility,
                            rate + r * rate_step, spare_row(self.passes + worker, MEAN_ROWS),
                        )
                    find_contested(
                        self.views, n, self.pinned, self.contested,
                        worker * self.n_blocks // n, (worker + 1) * self.n_blocks // n,
                    )

    cdef void draw(self, int worker, int64_t epoch, int64_t r) noexcept nogil:
        """Draw the worker's chunk of round r, and mark the rows it will touch."""
        self.sampler.draw(<Chunk>self.chunk_of[worker], epoch, r * self.n_workers + worker)
        mark_rows(self.passes + worker, <Chunk>self.chunk_of[worker])

    cdef void train(self, int worker, double rate, double rate_step) noexcept nogil:
        cdef Pass p = self.passes[worker]  # on this thread's stack: the loss changes all the time
        cdef int64_t samples = 0
        cdef int w, n_context
        locate_rows(&p, <Chunk>self.chunk_of[worker], min(self.sampler.margin, MAX_LEAD))
        p.rate, p.rate_step = rate, rate_step / max(p.n_windows, 1)
        p.loss.mantissas, p.loss.exponents = splat(1), splat(0)
        if p.objective == SOFTMAX:
            self.losses[worker] += softmax_pass(&p, self.cbow)
        elif self.cbow:
            cbow_pass(&p)
        else:
            skip_gram_pass(&p)
        for w in range(p.n_windows):
            n_context = p.windows[w].left + p.windows[w].right
            samples += min(n_context, 1) if self.cbow else n_context
        self.losses[worker] += total_loss(&p.loss)
        self.samples[worker] += samples


cdef void mark_rows(const Pass* p, Chunk chunk) noexcept nogil:
    cdef View view = p.view[0]
    cdef Py_ssize_t i, outputs = p.first_output
    cdef const int32_t* inputs = &chunk.inputs[0]
    cdef const int32_t* noise = &chunk.noise[0]
    cdef int32_t link
    for i in range(chunk.size):
        mark(&view, inputs[i])
    if p.objective == NEGATIVE_SAMPLING:
        for i in range(chunk.n_windows):
            mark(&view, outputs + centre_of(p, i))
        for i in range(chunk.noise_size):
            mark(&view, outputs + noise[i])
    elif p.objective == HIERARCHICAL_SOFTMAX:
        for i in range(chunk.n_windows):
            link = p.links[centre_of(p, i)]
            while link >= 0 and not is_marked(&view, outputs + (link >> 1)):
                mark(&view, outputs + (link >> 1))
                link = link_above(p, link)
    else:
        for i in range(p.n_outputs):
            mark(&view, outputs + i)


cdef void locate_rows(Pass* p, Chunk chunk, int lead) noexcept nogil:
    cdef View view = p.view[0]
    cdef Py_ssize_t i, outputs = p.first_output
    cdef const int32_t* noise = &chunk.noise[0]
    cdef vf** wanted = p.wanted
    cdef Window window
    p.n_windows = chunk.n_windows
    for i in range(chunk.size):
        p.inputs[i] = find_row(&view, chunk.inputs[i])
    for i in range(chunk.noise_size):
        p.noise[i] = find_row(&view, outputs + noise[i])
    for i in range(p.n_windows):
        window = p.windows[i]
        # A word's input row is first needed when it enters a window, ahead of the centre.
        wanted[0] = wanted[1] = wanted[2] = p.inputs[min(window.centre + lead, chunk.size - 1)]
        if p.objective == NEGATIVE_SAMPLING:
            wanted[1] = p.outputs[i] = find_row(&view, outputs + p.words[window.centre])
            wanted[2] = p.noise[window.noise + (p.negatives - 1) * p.spacing]
        elif p.objective == HIERARCHICAL_SOFTMAX:
            wanted[1] = find_row(&view, outputs + (max(p.links[p.words[window.centre]], 0) >> 1))
        wanted += 3
    p.queue.next = p.queue.last = p.wanted
