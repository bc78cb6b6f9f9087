# The rounds of an epoch: each worker draws a chunk, trains it, and merges what was contested.

cdef enum:
    PREFETCH_FLOATS = 800  # rows are asked for this many numbers ahead of their use, at most 8 rows
    MAX_LEAD = 32  # the most words by which a window is assumed to reach ahead of its centre


@cython.final
cdef class Rounds:
    """Trains `table`, whose rows are the input vectors and then, from `first_output`, the outputs.

    In each round, every worker trains one of the sampler's chunks. Rows whose `mobility` is below
    1 take only that share of their change. `links` is the Huffman tree, and `max_targets` the
    most output rows that one centre is scored against. Workers keep copies of the `lasting` rows,
    and merge the first due[r % len(due)] of them after round r.
    """

    cdef Sampler sampler
    cdef list chunks, memory
    cdef View* views
    cdef Pass* passes
    cdef PyObject** chunk_of
    cdef Chains chains
    cdef const uint32_t[::1] lasting, due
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
        int objective, const int32_t[::1] links, int max_targets, bint few_words,
        const float[::1] mobility, int n_workers, lasting, due,
    ):
        self.sampler, self.cbow, self.n_workers = sampler, cbow, n_workers
        self.lasting, self.due = lasting, due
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
        cdef Chunk chunk = self.chunks[0]
        n_targets = chunk.room.shape[1] * (1 if objective == NEGATIVE_SAMPLING else max_targets)
        self.make_views(table, dim, chunk.words.shape[0] + chunk.noise.shape[0] + n_targets)
        cdef Pass* p
        cdef int worker
        for worker, chunk in enumerate(self.chunks):
            self.chunk_of[worker] = <PyObject*>chunk
            p = self.passes + worker
            p.view, p.objective, p.few_words = self.views + worker, objective, few_words
            p.first_output, p.n_outputs = first_output, table.shape[0] - first_output
            p.links = &links[0] if links is not None else NULL
            p.max_tiles = (max_targets + TILE - 1) // TILE
            self.equip(p, chunk)

    cdef make_views(self, float[:, ::1] table, int dim, rows_per_chunk):
        """Give each worker room for its copies."""
        cdef Py_ssize_t i, row, worker, n_rows = table.shape[0], n_lasting = self.lasting.shape[0]
        cdef Block* lasting = <Block*>self.allocate(self.n_blocks * sizeof(Block))
        for i in range(n_lasting):
            row = self.lasting[i]
            lasting[row >> 6].bits |= 1ULL << (row & 63)
        for i in range(1, self.n_blocks):
            lasting[i].before = lasting[i - 1].before + popcount(lasting[i - 1].bits)

        row_bytes, capacity = 4 * table.shape[1], min(rows_per_chunk, n_rows - n_lasting)
        self.chains.capacity = capacity
        self.chains.copies = <vf*>self.allocate((1 + self.n_workers * capacity) * row_bytes)
        self.chains.next = <uint32_t*>self.allocate(4 * (1 + self.n_workers * capacity))
        self.chains.first = <uint32_t*>self.allocate(4 * n_rows)
        self.chains.rows = <uint32_t*>self.allocate(4 * (64 * self.n_blocks + self.n_workers))
        cdef View* view
        for worker in range(self.n_workers):
            view = self.views + worker
            view.table, view.stride = <vf*>&table[0, 0], table.shape[1] // LANES
            view.width, view.ahead = vectors_for(dim), min(max(PREFETCH_FLOATS // dim, 2), 8)
            view.marked = <uint64_t*>self.allocate(8 * self.n_blocks)
            view.lasting.blocks = lasting
            view.lasting.rows = <vf*>self.allocate(n_lasting * row_bytes) if n_lasting else NULL
            view.brief.blocks = <Block*>self.allocate(self.n_blocks * sizeof(Block))
            view.brief.rows = self.chains.copies + (1 + worker * self.chains.capacity) * view.stride
            view.listed = <uint32_t*>self.allocate(4 * capacity)
            view.total = <vf*>self.allocate(row_bytes)

    cdef equip(self, Pass* p, Chunk chunk):
        """Give a pass the sampler's layout, and its working space."""
        cdef Sampler sampler = self.sampler
        p.negatives, p.spacing, p.portion = sampler.negatives, sampler.spacing, sampler.portion
        p.streams, p.noise_streams = sampler.streams, sampler.noise_streams
        p.n_wanted = 2 * p.streams + p.noise_streams
        p.lead = p.n_wanted * max(p.view.ahead, p.streams) // p.streams
        p.words, p.windows = &chunk.words[0], chunk.windows
        n_windows, n_steps = chunk.room.shape[1], p.streams * max(p.max_tiles, 1)
        # A pass reads, but never uses, the addresses just beyond `inputs` and `wanted`.
        p.inputs = <vf**>self.allocate((chunk.words.shape[0] + 2 * sampler.margin) * sizeof(vf*))
        p.outputs = <vf**>self.allocate(n_windows * sizeof(vf*))
        p.noise = <vf**>self.allocate(chunk.noise.shape[0] * sizeof(vf*))
        p.wanted = <vf**>self.allocate((3 * n_windows + 1 + MAX_STREAMS) * sizeof(vf*))
        p.spare = <vf*>self.allocate(SPARE_ROWS * p.view.width * sizeof(vf))
        p.tiles = <Tile*>self.allocate(n_steps * sizeof(Tile))
        p.steps = <Step*>self.allocate(n_steps * sizeof(Step))
        p.g = <vf*>self.allocate(n_steps * numbers_of(TWO_WORDS) * sizeof(vf))
        # Far more counters than a window has words, so that two words seldom share one.
        n_counters = 1 << int(min(32 * <int64_t>sampler.margin, p.first_output)).bit_length()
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
        self.passes[0].streams = self.passes[0].noise_streams = 1
        self.passes[0].portion = len(context)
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
                        self.copy(worker, self.due_after(r - 1, r == start))
                        self.train(worker, rate + r * rate_step, rate_step)
                    if r + 1 < stop:
                        self.draw(worker, epoch, r + 1)
                else:
                    if r >= start:
                        self.merge(worker, self.due_after(r, r + 1 == stop), rate + r * rate_step)
                    find_contested(
                        self.views, n, self.pinned, self.contested,
                        worker * self.n_blocks // n, (worker + 1) * self.n_blocks // n,
                    )

    cdef Py_ssize_t due_after(self, int64_t r, bint at_a_pause) noexcept nogil:
        """Count the lasting rows to merge after round r. Between calls, the table is whole."""
        return self.lasting.shape[0] if at_a_pause else self.due[r % self.due.shape[0]]

    cdef void copy(self, int worker, Py_ssize_t n_merged) noexcept nogil:
        cdef View* view = self.views + worker
        if n_merged:
            copy_rows(view, view.lasting, &self.lasting[0], n_merged)
        copy_contested(view, self.contested, self.n_blocks)

    cdef void merge(self, int worker, Py_ssize_t n_due, float rate) noexcept nogil:
        cdef int n = self.n_workers
        cdef Py_ssize_t first = n_due * worker // n, stop = n_due * (worker + 1) // n
        cdef vf* total = self.views[worker].total
        if first < stop:
            merge_lasting(self.views, n, &self.lasting[first], stop - first, rate, total)
        merge_brief(self.views, n, worker, self.n_blocks, self.chains, self.mobility, rate, total)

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


cdef never_inlined locate_rows(Pass* p, Chunk chunk, int lead) noexcept nogil:
    """Find the address of each row of the chunk, and list them in the order of first use."""
    cdef View view = p.view[0]
    cdef Py_ssize_t i, w, batch, outputs = p.first_output, streams = p.streams
    cdef Py_ssize_t newest = (p.negatives - 1) * p.spacing, last = chunk.size - 1
    cdef const int32_t* inputs = &chunk.inputs[0]
    cdef const int32_t* noise = &chunk.noise[0]
    cdef vf** wanted = p.wanted
    cdef vf* row = NULL
    cdef int32_t centre
    p.n_windows = chunk.n_windows
    for i in range(chunk.size):
        p.inputs[i] = find_row(&view, inputs[i])
    for i in range(chunk.noise_size):
        p.noise[i] = find_row(&view, outputs + noise[i])
    for batch in range(p.n_windows // streams):
        w = batch * streams
        for i in range(streams):
            # A word's input row is first needed when it enters a window, ahead of the centre.
            row = wanted[2 * i] = p.inputs[min(p.windows[w + i].centre + lead, last)]
            centre = centre_of(p, w + i)
            if p.objective == NEGATIVE_SAMPLING:
                row = p.outputs[w + i] = find_row(&view, outputs + centre)
            elif p.objective == HIERARCHICAL_SOFTMAX:
                row = find_row(&view, outputs + (max(p.links[centre], 0) >> 1))
            wanted[2 * i + 1] = row
        for i in range(p.noise_streams):
            if p.negatives:
                row = p.noise[p.windows[w].noise + i + newest]
            wanted[2 * streams + i] = row
        wanted += 2 * streams + p.noise_streams
    p.queue.next = p.queue.last = p.wanted
    p.last_wanted = wanted
