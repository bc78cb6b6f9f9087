"""Going on from trained vectors: what is kept of them, and how far they may move."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from w2v.training.tables import Tables
from w2v.vectors.vocabulary import Key, Vocabulary, many
from w2v.vectors.word_vectors import WordVectors

Freeze = bool | Iterable[Key] | None


class Start:
    """Old vectors, whose words are the first rows of the new model. They are never changed."""

    def __init__(self, vectors: WordVectors, freeze: Freeze) -> None:
        self.vectors = vectors
        self.config = vectors.config or {"table": "input"}
        self.config["embed_dim"] = vectors.embed_dim
        self.frozen = np.zeros(len(vectors), bool)
        if freeze is None or isinstance(freeze, bool):
            self.frozen[:] = bool(freeze)
        else:
            vocabulary = Vocabulary(vectors.words, None, vectors.rules)
            self.frozen[[vocabulary.row(word) for word in many(freeze, "freeze")]] = True

    def total_counts(self, counts: NDArray[np.int64]) -> NDArray[np.int64] | None:
        """Add the old counts to the new. If the old ones are unknown, so is the sum."""
        if self.vectors.counts is None:
            return None
        return counts + np.pad(self.vectors.counts, (0, len(counts) - len(self.vectors)))

    def load(self, tables: Tables, keywords: dict[str, object]) -> None:
        """Put the old rows in place."""
        old, n_old = self.vectors, len(self.vectors)
        tables.input[:n_old] = old.matrix
        if self._output_fits(keywords):
            tables.output[:n_old] = old.record.arrays["output"]
            if self.config["table"] == "sum":
                tables.input[:n_old] -= tables.output[:n_old]
        if not tables.is_finite():
            raise ValueError("start_from holds numbers that are not finite, or far too large")

    def mobility(
        self, counts: NDArray[np.int64], keywords: dict[str, object]
    ) -> NDArray[np.float32]:
        """Let each old word move by the new text's share of all its occurrences.

        A rate that suits new words would otherwise let a few lines overrule what a word learnt
        from millions. Where the counts are unknown, they follow Zipf's law down to 5.
        """
        n_old, before = len(self.vectors), self.vectors.counts
        if before is None:
            before = 5 * n_old // np.arange(1, n_old + 1)
        share = counts[:n_old] / np.maximum(counts[:n_old] + before, 1)
        mobility = np.ones((2, len(counts)), np.float32)
        mobility[: 2 if self._output_fits(keywords) else 1, :n_old] = share * ~self.frozen
        return mobility.reshape(-1)

    def restore_frozen(self, matrix: NDArray[np.float32]) -> None:
        """Undo the rounding of splitting a sum of two tables and adding it up again."""
        np.copyto(matrix[: len(self.frozen)], self.vectors.matrix, where=self.frozen[:, None])

    def _output_fits(self, keywords: dict[str, object]) -> bool:
        """W_out belongs to one task, and a Huffman tree's rows to one vocabulary."""
        arrays = self.vectors.record.arrays
        same_task = all(self.config.get(key) == keywords.get(key) for key in ("mode", "objective"))
        return same_task and "output" in arrays and "tree" not in arrays
