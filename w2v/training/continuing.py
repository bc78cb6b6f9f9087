"""Going on from trained vectors: how they enter the tables, and how far they may move."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Doubles, Floats, Int32s, Int64s, row_blocks
from w2v.data.corpus import Corpus
from w2v.formats import Record
from w2v.formats.ngrams import Ngrams
from w2v.settings import Settings, output_weight
from w2v.training.estimating import estimate_new_words
from w2v.training.kernels._targets import counts_below
from w2v.training.start import Start
from w2v.training.tables import Tables
from w2v.training.tree import grafted
from w2v.vectors.context import check_tree, likely_outputs

BACKGROUND_TOKENS = 30_000  # how much of the old text the noise and the subsampling remember
FREE_FORGET = 0.5  # from this value of forget, old words move as freely as new ones

# Without the old W_out, a little text cannot train a new word well. So its vector is first
# estimated from the old words around it, and training moves it the further, the more text there is.
HALFWAY_TOKENS = 300_000  # with this much new text, it takes half of its changes
ENOUGH_TOKENS = 3_000_000  # with this much, no estimate is needed


class Update:
    """How ``corpus`` trains ``start`` further.

    ``predicts`` is the method's. If ``corpus`` is only a share of the new text, ``add_up`` sums
    an array over all the shares.

    Attributes:
        counts: What the subsampling goes by, and the noise unless there is ``noise``.
        total_counts: Those of the old and the new text together, unless the old are unknown.
        mobility: For each row of the two tables, the share of its changes that it takes.
        trained: Which words have an old vector. One of zeros has learnt nothing, so it is none.
        tree: The old Huffman tree, with the new words added.
        ngrams: The old n-grams, if the new model's are cut in the same way.
        is_frozen: Whether every old word is frozen.
        has_output: Whether the old W_out is used. A fresh one knows only the new text and would
            mislead the next update, so it is not saved.
    """

    noise: Doubles | None = None

    def __init__(
        self,
        start: Start,
        corpus: Corpus,
        settings: Settings,
        predicts: bool,
        add_up: Callable[[Floats], Floats],
    ) -> None:
        self._old = old = start.vectors
        self._corpus, self._n_old = corpus, len(old)
        self._old_weight, self._weight = map(output_weight, (start.config["table"], settings.table))
        n_new, n_tokens = len(corpus.counts) - len(old), corpus.n_tokens
        self.trained = np.pad(old.matrix.any(axis=1), (0, n_new))
        self.has_output = start.lends_output(settings, predicts)
        self.tree, tree = None, old.record.arrays.get("tree")
        if self.has_output and tree is not None:
            check_tree(tree)  # the kernels follow its links unchecked
            self.tree = grafted(tree, corpus.counts[len(old) :])

        self._old_ngrams = ngrams = Ngrams.of(old.record)
        is_alike = old.subwords == tuple(settings.subwords or ())
        self.ngrams = ngrams if ngrams and is_alike and ngrams.encoding == "utf-8" else None
        self.is_frozen = bool(start.frozen.all())

        self._before = before = np.pad(start.counts, (0, n_new))
        n_before = int(before.sum())
        self.total_counts = None if old.counts is None else before + corpus.counts
        self.counts = corpus.counts
        if predicts:  # against noise from a few lines alone, nothing in them would stand out
            background = before * min(1, BACKGROUND_TOKENS / max(n_before, 1))
            self.counts = corpus.counts + np.round(background).astype(np.int64)

        # A word moves by the new text's share of all its occurrences. At a rate that suits new
        # words, a few lines would otherwise overrule what it learnt from millions.
        frozen = np.pad(start.frozen, (0, n_new))
        share = share_of_new(corpus.counts, before * self.trained)
        # A long past would take many updates to fade, so forgetting also frees the words at once.
        freed = min(start.forget / FREE_FORGET, 1) * (corpus.counts > 0)
        share = np.maximum(share, freed) * ~frozen
        self._stays = frozen | (corpus.counts > 0) | (before >= (settings.retire or 0))
        self._estimates: tuple[NDArray[np.intp], Floats] | None = None
        if not self.has_output:
            outputs = np.ones_like(share)
            if n_tokens < ENOUGH_TOKENS:
                self._estimates = estimate_new_words(corpus, old.matrix, start.counts, add_up)
                share[self._estimates[0]] = n_tokens / (n_tokens + min(n_before, HALFWAY_TOKENS))
        # Output rows move further. Held as tightly, they would leave new words to absorb all that
        # is particular to the new text, and those would then resemble mainly one another.
        elif self.tree is not None:
            below = counts_below(self.tree, corpus.counts), counts_below(self.tree, before)
            outputs = np.sqrt(share_of_new(*below))
        else:
            outputs = np.sqrt(share)
        if start.full_rate:
            # A frozen word's output row must still learn, unless its vector includes that row.
            share, outputs = ~frozen, ~(frozen & bool(self._weight))
            self.counts = np.maximum(before, corpus.counts) if predicts else corpus.counts
        self.mobility = np.concatenate([share, outputs]).astype(np.float32)
        # Asking for the other table is the one thing that changes words which the text lacks.
        converted = self.has_output and self._old_weight != self._weight
        self._unchanged = (frozen if converted else share == 0)[: len(old)]

    def load(self, tables: Tables) -> None:
        """Put the old rows in place."""
        old, n_old, words = self._old, self._n_old, self._corpus.words
        w_in, w_out, trained = tables.input[:n_old], tables.output[:n_old], self.trained[:n_old]
        for rows in row_blocks(w_in):
            if self.has_output:
                w_out[rows] = old.record.arrays["output"][rows]
            old_input = old.matrix[rows]
            if self._old_weight:
                old_input = old_input - self._old_weight * w_out[rows]
            np.copyto(w_in[rows], old_input, where=trained[rows].all() or trained[rows, None])
        if self._estimates:
            tables.input[self._estimates[0]] = self._estimates[1]
        if ngrams := self._old_ngrams:  # a new word begins as its old n-grams describe it
            new = [row for row in range(n_old, len(words)) if isinstance(words[row], str)]
            vectors, known = ngrams.compose([str(words[row]) for row in new])
            places, vectors = np.array(new, np.intp)[known], vectors[known]
            if self.has_output and self._old_weight:  # the n-grams describe a sum of both tables
                tables.output[places] = likely_outputs(vectors, old.matrix, w_out)
            tables.input[places] = vectors - self._old_weight * tables.output[places]
        if not tables.is_finite():
            raise ValueError("start_from holds numbers that are not finite, or far too large")

    def old_vectors(self, rows: Int32s) -> Floats:
        """Give these words' vectors in the old model. A new word's is composed, or else zeros."""
        vectors: Floats = self._old.matrix.take(rows, axis=0, mode="clip")
        words = [str(self._corpus.words[row]) for row in rows[rows >= self._n_old]]
        vectors[rows >= self._n_old] = self.ngrams.compose(words)[0] if self.ngrams else 0
        return vectors

    def finish(self, matrix: Floats, output: Floats) -> Floats:
        """Turn W_in into the returned table, in place, and give the W_out that goes with it."""
        if self._weight:  # a fresh W_out counts only as far as each word may move
            for rows in row_blocks(matrix):
                shares = 1 if self.has_output else self.mobility[: len(matrix), None][rows]
                matrix[rows] += self._weight * shares * output[rows]
        # Splitting a sum and adding it up again would round.
        if self._unchanged.any():
            np.copyto(matrix[: self._n_old], self._old.matrix, where=self._unchanged[:, None])
        return output

    def without_retired(self, record: Record) -> Record:
        if self._stays.all():
            return record
        return replace(
            record,
            keys=list(compress(record.keys, self._stays)),
            matrix=record.matrix[self._stays],
            counts=None if record.counts is None else record.counts[self._stays],
            arrays={name: array[self._stays] for name, array in record.arrays.items()},
        )


def share_of_new(new: Int64s, old: Int64s) -> Doubles:
    return np.asarray(new / np.maximum(new + old, 1))
