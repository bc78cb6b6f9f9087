"""The fast engine: it cuts an epoch into rounds, and runs the kernel's workers on threads."""

import math
import threading
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Doubles, Floats, Int32s, Int64s
from w2v._checks import INT32_MAX
from w2v._machine import require_memory, usable_cores
from w2v.data.corpus import Corpus
from w2v.data.frequencies import keep_probabilities, noise_weights
from w2v.settings import Mode, Objective, Settings
from w2v.training import merging, order, subsampling, work
from w2v.training.divergence import Watch
from w2v.training.kernels import _sampler, _targets, kernel
from w2v.training.kernels._phases import Phases
from w2v.training.tables import Tables

# Workers see each other's changes only between rounds, so an epoch needs many: the first number
# while a round has at most SHORT_ROUND ids, the second once it has more. Past the bounds, a chunk
# would be too short to be worth a merge, or its copies too many for the cache.
ROUNDS_PER_EPOCH, SHORT_ROUND = (100, 300), 16_384
MIN_CHUNK, MAX_CHUNK = 512, 8192
WORDS_PER_ID = 128  # a round scans a bit for every row, so a huge table gets longer chunks
DOCUMENT_CHUNKS = 4  # doc2vec does little with each row, so its rounds are this much longer
MIN_IDS_PER_WORKER = 20_000
BYTES_PER_ROW = 32  # for each use of a row in a chunk: its word, window and address

STEP_WORK = 1.5e9  # for one worker, in the unit of work.py


class FastEngine:
    """Trains ``tables`` in place, for ``run_epochs``.

    The tables are its whole state: every random choice follows from ``seed`` and the position.
    A row whose ``mobility`` is below 1 takes only that share of its changes.
    ``tree`` is the Huffman tree that W_out was trained with before, if any.
    ``corpus`` is one of ``shares`` parts of the text, which other engines train side by side.
    With ``document_ends``, their places in ``corpus.ids``, documents predict their words. Their
    rows of W_in follow those of the words.
    """

    def __init__(
        self,
        tables: Tables,
        corpus: Corpus,
        settings: Settings,
        seed: int,
        mobility: Floats | None = None,
        tree: Int32s | None = None,
        shares: int = 1,
        document_ends: Int64s | None = None,
    ) -> None:
        self.tables, self._settings = tables, settings
        self.tree, self._document_ends = tree, document_ends
        if settings.objective == Objective.HIERARCHICAL_SOFTMAX and tree is None:
            self.tree = _targets.huffman_tree(corpus.counts)
        n_ids, vocab_size = len(corpus.ids), len(corpus.counts)
        softmax, cbow = settings.objective == Objective.SOFTMAX, settings.mode != Mode.SKIP_GRAM
        negatives = 0 if softmax or self.tree is not None else settings.negative_num
        if self.tree is not None:
            lengths = _targets.path_lengths(self.tree)
            n_targets, usual = int(lengths.max()), float(np.average(lengths, 0, corpus.counts))
        else:
            n_targets = usual = vocab_size if softmax else 1 + negatives
        untrained_loss = math.log(vocab_size) if softmax else usual * math.log(2)
        self._watch = Watch(tables, corpus.counts, untrained_loss)

        reach = corpus.reach(settings.window_size)
        keep = keep_probabilities(corpus.counts, settings.subsample)
        work_per_id = work.per_id(reach, n_targets, tables.dim, cbow=cbow)
        if softmax:
            work.refuse_slow_softmax(corpus, settings, keep)
        self.workers = min(settings.threads or usable_cores(), max(1, n_ids // MIN_IDS_PER_WORKER))
        chunk = _chunk_size(shares * n_ids, shares * self.workers, len(tables.input), work_per_id)
        chunk *= 1 if document_ends is None else DOCUMENT_CHUNKS
        self.n_rounds = math.ceil(n_ids / (chunk * self.workers))
        self.steps = math.ceil(self.n_rounds / max(1, STEP_WORK // (chunk * work_per_id)))
        self._streams = order.choose_streams(
            keep * corpus.counts,
            settings.learning_rate,
            tables.dim,
            has_tree=self.tree is not None,
            can_pair=cbow and negatives > 0,
        )
        self.sampler = self._make_sampler(corpus, keep, seed, chunk, reach, negatives)
        self._corpus, self._shares, self._n_targets = corpus, shares, n_targets
        self._mobility = None if mobility is None or mobility.min() == 1 else mobility

    @cached_property
    def _rounds(self) -> kernel.Rounds:
        """Made at the first step, since whoever wraps the engine may cut it into more steps."""
        tables, settings, schedule = self.tables, self._settings, self._lasting_rows()
        self._require_room(len(schedule.order) * tables.rows[0].nbytes)
        return kernel.Rounds(
            tables.rows,
            tables.dim,
            self.sampler,
            first_output=len(tables.input),
            cbow=settings.mode != Mode.SKIP_GRAM,
            objective=list(Objective).index(Objective(settings.objective)),
            links=self.tree,
            max_targets=self._n_targets,
            few_words=self._streams.few_words,
            mobility=self._mobility,
            n_workers=self.workers,
            lasting=schedule.order,
            due=schedule.due,
        )

    def _lasting_rows(self) -> merging.Schedule:
        # A row with little mobility must be put back after each round, before it can wander.
        if self.workers == 1 or self._mobility is not None:
            return merging.NO_ROWS
        corpus, visits = self._corpus, np.zeros(len(self.tables.rows))
        of_words, visits[len(self.tables.input) :] = merging.count_visits(
            corpus.counts, self._settings, self.tree
        )
        if self._document_ends is None:
            visits[: len(of_words)] = of_words
        return merging.lasting_rows(
            visits / self._shares, corpus.n_tokens, self.workers, self.n_rounds, self.steps
        )

    def _require_room(self, bytes_per_worker: int) -> None:
        require_memory(
            self.workers * bytes_per_worker,
            f"the working space of {self.workers} threads",
            "use fewer threads or a smaller window",
        )

    def _make_sampler(
        self, corpus: Corpus, keep: Doubles, seed: int, chunk: int, reach: int, negatives: int
    ) -> _sampler.Sampler:
        """Lay out chunks of ``chunk`` ids, unless the workers would not have room for them."""
        tables, settings, streams = self.tables, self._settings, self._streams
        n_chunks = self.workers * self.n_rounds
        pieces = max(streams.number, chunk // order.PIECE_IDS)
        in_portions = negatives and settings.mode == Mode.SKIP_GRAM
        portion = order.PORTION if in_portions else min(2 * reach, INT32_MAX)
        # A chunk uses a row for each word and each centre, and a noise row for each portion.
        n_rows = 2 * (chunk + pieces * reach) + chunk * math.ceil(2 * reach / portion)
        n_copies = min(n_rows, len(tables.rows))
        self._require_room(n_copies * tables.rows[0].nbytes + n_rows * BYTES_PER_ROW)
        noise = corpus.noise
        if noise is None:
            noise = noise_weights(corpus.counts, settings.noise_exponent or 0)
        return _sampler.Sampler(
            corpus.ids,
            subsampling.thresholds(keep),
            _targets.alias_table(noise),
            seed % 2**64,
            n_chunks=n_chunks,
            pieces=pieces,
            jump=order.jump(n_chunks * pieces),
            streams=streams.number,
            paired=streams.paired,
            window=settings.window_size,
            margin=reach,
            shrink=settings.shrink_window,
            negatives=negatives,
            portion=portion,
            spacing=streams.noise_spacing,
            document_ends=self._document_ends,
        )

    def state(self) -> dict[str, NDArray[Any]]:
        return {"rows": self.tables.rows}

    def rate(self, epoch: float) -> float:
        """The rate falls in a straight line from the first word to the last."""
        first, last = self._settings.learning_rate, self._settings.min_learning_rate
        return first + (last - first) * epoch / self._settings.epochs

    def run_step(self, epoch: int, step: int, loss: float) -> tuple[float, int]:
        self._watch.begin()  # only now do the tables hold any old vectors
        start, stop = (self.n_rounds * s // self.steps for s in (step, step + 1))
        if start < stop:
            # Results depend on the number of workers, not on how many threads take turns as them.
            self.run_rounds(epoch, start, stop, min(self.workers, usable_cores()))
        step_loss, samples = self._rounds.take_totals()
        return loss + step_loss, samples

    def run_rounds(self, epoch: int, start: int, stop: int, threads: int) -> None:
        """Train these rounds on so many threads, and return with every copy merged."""
        rounds, phases = self._rounds, Phases(2 * (stop - start + 1), self.workers, threads)
        rate = self.rate(epoch)
        job = epoch, start, stop, rate, (self.rate(epoch + 1) - rate) / self.n_rounds
        # Threads that take turns make a step long, so this one stays out and listens for Ctrl-C.
        takes_part = threads == self.workers
        others = [
            threading.Thread(target=rounds.run, args=(phases, number, *job), name="w2v")
            for number in range(1 if takes_part else 0, threads)
        ]
        try:
            for thread in others:
                thread.start()
            if takes_part:
                rounds.run(phases, 0, *job)
            else:
                while others[0].is_alive():
                    time.sleep(0.001)  # not every system can interrupt a join
        finally:
            phases.cancel()  # after Ctrl-C; after the last round it does nothing
            for thread in others:
                if thread.ident is not None:
                    thread.join()

    def train_one(self, context: Sequence[int], target: int, negatives: Sequence[int]) -> float:
        """Train on one given sample at the starting rate, and return its loss."""
        self._rounds.step(context, target, negatives, self.rate(0))
        return self._rounds.take_totals()[0]

    def has_diverged(self, epoch_loss: float) -> bool:
        return self._watch.has_diverged(epoch_loss, min(self.workers, usable_cores()))


def _chunk_size(n_ids: int, workers: int, n_inputs: int, work_per_id: int) -> int:
    longest = max(MAX_CHUNK, n_inputs // WORDS_PER_ID)
    few, many = ROUNDS_PER_EPOCH
    ids_per_round = min(n_ids // few, max(n_ids // many, SHORT_ROUND))
    chunk = min(max(ids_per_round // workers, MIN_CHUNK), longest)
    return max(1, min(chunk, int(STEP_WORK / work_per_id)))
