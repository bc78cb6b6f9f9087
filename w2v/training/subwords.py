"""Training with character n-grams.

As in fastText, a word's input vector is the mean of a row of its own and the rows of its k
n-grams, and each of those rows takes the vector's whole change d. So the word moves by d, and any
other word by d / (its k + 1) for each n-gram that the two share. The engine makes the first move,
on one row a word, just as it does without subwords. The second is made here, in a pass over the
vocabulary now and then. That needs only the n-grams' steps, and never their rows.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from w2v._arrays import Floats, Int32s, row_blocks
from w2v._machine import parallel_map, require_memory, usable_cores
from w2v._simd.memory import aligned_zeros
from w2v.formats.ngrams import Flags, Ngrams
from w2v.settings import Settings
from w2v.training.continuing import Update
from w2v.training.kernels import kernel
from w2v.training.loop import Engine
from w2v.training.spelling import Spelling
from w2v.training.tables import Tables

# At the start of training, a pass comes after this many words of text for each link between a word
# and an n-gram, and at least so many in all. Later, passes thin out as the rate falls.
WORDS_PER_LINK, LEAST_WORDS = 0.125, 32_768
LEAST_PASSES = 4  # in the first epoch
LINKS_PER_THREAD = 50_000  # fewer are passed before a thread could start
# The share of the merge rule's allowance that an n-gram gets. A word has many n-grams, which all
# carry the same news.
BOLDNESS = 0.8
# The stored rows are fitted in this many passes, each as if this many more words had no error.
FITTING_PASSES, FITTING_PRIOR = 6, 2


class Subwords:
    """Ties the words' rows of W_in together."""

    def __init__(
        self, words: Sequence[Any], tables: Tables, settings: Settings, update: Update | None
    ) -> None:
        if not set(map(type, words)) <= {str}:
            number = next(word for word in words if not isinstance(word, str))
            raise ValueError(f"subwords are parts of words, and the key {number!r} has no spelling")
        self._words, self._update = words, update
        self._spelling = spelling = Spelling(words, *settings.subwords)
        self._table, self._dim = tables.rows, tables.dim
        n_groups, stride = len(spelling.n_buckets), tables.rows.shape[1]
        require_memory(
            4 * stride * 2 * (len(words) + n_groups),
            f"{n_groups:,} rows of n-grams",
            "raise min_count, set max_vocab_size or lower embed_dim",
        )
        self.stored_bytes = 4 * (n_groups * tables.dim + 2 * int(spelling.n_buckets.sum()))
        self._frozen = update.ngrams if update and update.is_frozen else None
        if self._frozen:
            self.stored_bytes = self._frozen.rows.nbytes
        self.settled = aligned_zeros((len(words), stride), np.float32)  # after the last pass
        np.take(tables.rows, spelling.places, 0, self.settled, "clip")
        self._steps = aligned_zeros((n_groups, stride), np.float32)
        self._squares = np.zeros(len(words), np.float32)
        self._shares: Floats = np.reciprocal(spelling.n_ngrams + 1)
        if update:
            self._shares *= update.mobility[spelling.places]
        self._n_links = len(spelling.words_of.targets)
        most = min(settings.threads or 1, usable_cores())
        threads = max(1, min(most, self._n_links // LINKS_PER_THREAD))
        self._word_parts = spelling.groups_of.parts(threads)
        self._group_parts = spelling.words_of.parts(threads)

    def spread_start(self) -> None:
        """Pass on the random start itself, so that words which are spelled alike begin alike."""
        self.settled[:] = 0
        self.pass_on()

    def passes_per_epoch(self, n_tokens: int) -> int:
        """How many the first epoch should have, if one process trains on ``n_tokens`` words."""
        spacing = max(WORDS_PER_LINK * self._n_links, LEAST_WORDS)
        return max(LEAST_PASSES, int(n_tokens / spacing))

    def pass_on(self) -> None:
        """Let each word follow what the others have learnt since the last pass."""
        spelling, changes, squares = self._spelling, self.settled, self._squares

        def take(at: slice) -> None:
            kernel.take_changes(self._table, spelling.places[at], changes[at], squares[at])

        self._on_threads(take, self._word_parts)
        self._find_steps(changes, spelling.n_buckets, squares)
        self._follow(self._table, spelling.places, changes, spelling.n_ngrams, self._shares)

    def finish(self, matrix: Floats) -> Ngrams:
        """Give the n-grams to store with the words' vectors, ``matrix``.

        A word of zeros has learnt nothing, so it is composed in ``matrix``.
        """
        spelling = self._spelling
        is_trained = np.take(matrix.any(axis=1), spelling.places)
        ngrams = self._frozen or spelling.with_rows(self._fit(matrix, is_trained))
        blank = spelling.places[~is_trained & (self._shares > 0)]
        matrix[blank] = ngrams.compose([self._words[row] for row in blank])[0]
        return ngrams

    def _fit(self, matrix: Floats, is_trained: Flags) -> Floats:
        """Find n-gram rows from which the trained words' vectors can be composed.

        The sums of the steps would describe only W_in, without what a word's own row holds. Here
        each n-gram takes the mean error of its words, a few times. An update begins with the old
        rows, and the errors are how far its words have moved.
        """
        spelling, dim, sizes = self._spelling, self._dim, self._spelling.n_buckets
        errors = aligned_zeros(self.settled.shape, np.float32)
        for at in row_blocks(errors):
            errors[at, :dim] = matrix[spelling.places[at]]
        rows = np.zeros((len(sizes), dim), np.float32)
        if (update := self._update) and update.ngrams:
            rows = spelling.rows_in(update.ngrams) * sizes[:, None]
            for at in row_blocks(errors):
                errors[at, :dim] -= update.old_vectors(spelling.places[at]) * is_trained[at, None]
        weights = (sizes / (np.diff(spelling.words_of.starts) + FITTING_PRIOR)).astype(np.float32)
        places, shares = np.arange(len(errors), dtype=np.int32), -1 / spelling.n_ngrams.clip(1)
        shares *= is_trained
        for _ in range(FITTING_PASSES):
            self._find_steps(errors, weights, None)
            self._follow(errors, places, errors, np.zeros_like(shares), shares)
            rows += self._steps[:, :dim]
        rows /= sizes[:, None]
        return rows

    def _find_steps(self, changes: Floats, weights: Floats, squares: Floats | None) -> None:
        def find(at: slice) -> None:
            links = self._spelling.words_of.of(at)
            kernel.find_ngram_steps(
                self._steps[at], weights[at], *links, changes, squares, BOLDNESS
            )

        self._on_threads(find, self._group_parts)

    def _follow(
        self, table: Floats, places: Int32s, changes: Floats, sizes: Floats, shares: Floats
    ) -> None:
        def follow(at: slice) -> None:
            words = places[at], changes[at], sizes[at], shares[at]
            links = self._spelling.groups_of.of(at)
            kernel.follow_ngrams(table, *words, *links, self._steps)

        self._on_threads(follow, self._word_parts)

    def _on_threads(self, function: Callable[[slice], None], parts: list[slice]) -> None:
        """Each thread keeps to one stretch of the alphabet, whose rows its cache already holds."""
        list(parallel_map(function, parts, len(parts)))


class SubwordEngine:
    """Runs ``engine``, with a pass after some of its steps, and after each epoch's last."""

    def __init__(self, engine: Engine, subwords: Subwords, passes: int, epochs: int) -> None:
        self._engine, self._subwords, self._passes, self._epochs = engine, subwords, passes, epochs
        self.steps = engine.steps

    def run_step(self, epoch: int, step: int, loss: float) -> tuple[float, int]:
        totals = self._engine.run_step(epoch, step, loss)
        passes = math.ceil(self._passes * (1 - epoch / self._epochs))
        if (step + 1) * passes // self.steps > step * passes // self.steps:
            self._subwords.pass_on()
        return totals

    def has_diverged(self, epoch_loss: float) -> bool:
        return self._engine.has_diverged(epoch_loss)
