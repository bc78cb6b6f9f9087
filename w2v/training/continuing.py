"""Going on from trained vectors: what is kept of them, and how far they may move."""

import warnings
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.data.corpus import Corpus
from w2v.data.rules import TextRules
from w2v.training.kernels import _targets
from w2v.training.tables import Tables
from w2v.training.team import Team
from w2v.vectors.vocabulary import Key, Vocabulary, many
from w2v.vectors.word_vectors import WordVectors

Freeze = bool | Iterable[Key] | None
Floats = NDArray[np.float32]

BACKGROUND_WORDS = 300_000  # how much of the old text the noise and the subsampling remember
WORDS_FOR_OUTPUT = 300_000  # text from which a fresh W_out is worth as much as a guess
WINDOW = 5  # of that guess
_BLOCK = 1 << 12  # rows handled at a time


class Start:
    """Old vectors, whose words are the first rows of the new model. They are never changed."""

    def __init__(self, vectors: WordVectors, freeze: Freeze) -> None:
        self.vectors = vectors
        self.config = vectors.config or {"table": "input"}
        self.config["embed_dim"] = vectors.embed_dim
        # Where the counts are unknown, they follow Zipf's law down to 5.
        ranks = np.arange(1, len(vectors) + 1, dtype=np.int64)
        self.counts = 5 * len(vectors) // ranks if vectors.counts is None else vectors.counts
        self.frozen = np.zeros(len(vectors), bool)
        if freeze is None or isinstance(freeze, bool | np.bool_):
            self.frozen[:] = bool(freeze)
        else:
            vocabulary = Vocabulary(vectors.words, None, vectors.rules)
            self.frozen[[vocabulary.row(word) for word in many(freeze, "freeze")]] = True

    def check_spelling(self, corpus: Corpus, rules: TextRules, *, split_given: bool) -> None:
        """Refuse text whose words would be learnt a second time, under another spelling."""
        old = self.vectors
        if old.rules is None and rules.lowers and not split_given:
            cased = [word for word in old.words if isinstance(word, str) and word != word.lower()]
            met = set(compress(corpus.words, corpus.counts)) if cased else ()
            for word in cased:
                if word.lower() in met:
                    raise ValueError(
                        f"start_from has words with capitals, such as {word!r}, which lower-cased "
                        "text would never reach; pass split='whitespace' (or token lists, or a "
                        "split function) to keep the case, or split='words' to lower it anyway"
                    )
        if corpus.counts[: len(old)].any():
            return
        theirs, ours = old.words[0], corpus.words[len(old)]
        if isinstance(theirs, str) != isinstance(ours, str):
            raise ValueError(
                f"start_from has keys like {theirs!r} and the corpus keys like {ours!r}, and a "
                "string never equals an integer; of the file formats, only .w2v keeps integers"
            )
        warnings.warn(
            "no word of start_from occurs in the corpus, so the new words' vectors will bear "
            "no relation to the old ones",
            stacklevel=3,
        )


class Update:
    """How ``corpus`` trains ``start`` further, with the settings in ``keywords``.

    ``counts`` are for the noise and the subsampling, ``mobility`` is the share of its changes that
    each row of the two tables takes, and ``tree`` is the old Huffman tree with the new words added.
    Unless the old model ``has_output``, W_out starts afresh. It then knows only the new text and
    would mislead the next update, so it is not to be saved.
    """

    def __init__(
        self, start: Start, corpus: Corpus, keywords: Mapping[str, Any], team: Team
    ) -> None:
        self._old = old = start.vectors
        self._corpus, self._n_old = corpus, len(old)
        self._was_sum, self._is_sum = start.config["table"] == "sum", keywords["table"] == "sum"
        n_new, n_words = len(corpus.counts) - len(old), int(corpus.counts.sum())

        # W_out belongs to one task, and a tree to one vocabulary, which limit= may have cut short.
        # GloVe's fits only with biases and counts of the old text, which a file does not hold.
        arrays = old.record.arrays
        tree = arrays.get("tree")
        self.has_output = (
            all(start.config.get(key) == keywords.get(key) for key in ("mode", "objective"))
            and keywords["mode"] != "glove"
            and "output" in arrays
            and (tree is None or len(tree) == 2 * len(old))
        )
        self.tree = None
        if self.has_output and tree is not None:
            self.tree = _grafted(tree, corpus.counts[len(old) :])

        self._before = before = np.pad(start.counts, (0, n_new))
        n_before = int(before.sum())
        self.total_counts = None if old.counts is None else before + corpus.counts
        # Against noise drawn from a few lines alone, nothing in those lines would stand out.
        background = before * min(1, BACKGROUND_WORDS / max(n_before, 1))
        self.counts = corpus.counts + np.round(background).astype(np.int64)

        # A word moves by the new text's share of all its occurrences. At a rate that suits new
        # words, a few lines would otherwise overrule what it learnt from millions.
        frozen = np.pad(start.frozen, (0, n_new))
        share = _share(corpus.counts, before) * ~frozen
        self._guesses: tuple[NDArray[np.intp], Floats] | None = None
        if not self.has_output:
            outputs = np.ones_like(share)
            if n_words < 10 * WORDS_FOR_OUTPUT:
                self._guesses = self._guess(team)
                share[self._guesses[0]] = n_words / (n_words + min(n_before, WORDS_FOR_OUTPUT))
        # Output rows move further. Held as tightly, they would leave new words to absorb all that
        # is particular to the new text, and those would then resemble mainly one another.
        elif self.tree is not None:
            outputs = _share(
                *(counts_below(self.tree, counts) for counts in (corpus.counts, before))
            )
            outputs = np.sqrt(outputs)
        else:
            outputs = np.sqrt(share)
        self.mobility = np.concatenate([share, outputs]).astype(np.float32)
        # Asking for the other table is the one thing that changes words which the text lacks.
        converted = self.has_output and self._was_sum != self._is_sum
        self._unchanged = (frozen if converted else share == 0)[: len(old)]

    def load(self, tables: Tables) -> None:
        """Put the old rows in place."""
        old = self._old
        for rows in _blocks(len(old)):
            tables.input[rows] = old.matrix[rows]
            if self.has_output:
                tables.output[rows] = old.record.arrays["output"][rows]
                if self._was_sum:
                    tables.input[rows] -= tables.output[rows]
        if self._guesses:
            tables.input[self._guesses[0]] = self._guesses[1]
        if not tables.is_finite():
            raise ValueError("start_from holds numbers that are not finite, or far too large")

    def finish(self, matrix: Floats, output: Floats) -> None:
        """Turn W_in into the returned table, in place."""
        if self._is_sum:  # a fresh W_out counts only as far as each word may move
            for rows in _blocks(len(matrix)):
                matrix[rows] += output[rows] * (1 if self.has_output else self.mobility[rows, None])
        # Splitting a sum and adding it up again would round.
        np.copyto(matrix[: self._n_old], self._old.matrix, where=self._unchanged[:, None])

    def _guess(self, team: Team) -> tuple[NDArray[np.intp], Floats]:
        """Place new words where the old words around them differ from the usual context.

        Return the rows that have such words, and their vectors.
        """
        ids, matrix, before = self._corpus.ids, self._old.matrix, self._before[: self._n_old]
        weights = np.sqrt(1e-4 * (before.sum() + 1) / np.maximum(before, 1)).clip(max=1)
        common = np.argsort(-before, kind="stable")[:10_000]
        typical = matrix[common]
        usual = np.average(_unit(typical), 0, weights[common] * (before[common] + 1))
        sums = np.zeros((len(self._before) - self._n_old, matrix.shape[1]), np.float32)
        places, sentences = np.flatnonzero(ids >= self._n_old), np.cumsum(ids < 0)
        for block in _blocks(len(places)):
            at, context = places[block], np.zeros((len(places[block]), matrix.shape[1]), np.float32)
            for offset in range(-WINDOW, WINDOW + 1):
                near = (at + offset).clip(0, len(ids) - 1)
                found = (sentences[near] == sentences[at]) & (ids[near] >= 0)
                found &= (ids[near] < self._n_old) & (near == at + offset)
                words = ids[near[found]]
                closeness = (WINDOW + 1 - abs(offset)) * weights[words, None]
                context[found] += closeness * (_unit(matrix[words]) - usual)
            np.add.at(sums, ids[at] - self._n_old, context)
        sums = np.sum(team.gather(sums), axis=0)
        rows, centre = np.flatnonzero(sums.any(axis=1)), typical.mean(axis=0)
        spread = np.linalg.norm(typical - centre, axis=1).mean()
        return self._n_old + rows, centre + spread * _unit(sums[rows])


def _share(new: NDArray[np.int64], old: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.asarray(new / np.maximum(new + old, 1))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-30), np.float32)


def _blocks(n_rows: int) -> list[slice]:
    return [slice(row, min(row + _BLOCK, n_rows)) for row in range(0, n_rows, _BLOCK)]


def _grafted(tree: NDArray[np.int32], new_counts: NDArray[np.int64]) -> NDArray[np.int32]:
    """Hang the old tree and one of the new words under a new root. Old nodes keep their rows."""
    n_old, n_new = len(tree) // 2, len(new_counts)
    if not n_new:
        return tree.copy()
    root = n_old + n_new - 2
    old = np.where(tree < 0, 2 * root, tree)
    new = _targets.huffman_tree(new_counts)
    new = np.where(new < 0, 2 * root + 1, new + 2 * (n_old - 1))
    parts = old[:n_old], new[:n_new], old[n_old:-1], new[n_new:-1], np.array([-1, -1])
    return np.concatenate(parts).astype(np.int32)


def counts_below(tree: NDArray[np.int32], counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Add up, for each inner node, the counts of the words under it."""
    totals = counts.tolist() + [0] * len(counts)
    for node, link in enumerate(tree.tolist()):  # parents come after their children
        if link >= 0:
            totals[len(counts) + link // 2] += totals[node]
    return np.array(totals[len(counts) :], np.int64)
