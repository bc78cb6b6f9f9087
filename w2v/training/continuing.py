"""Going on from trained vectors: what is kept of them, and how far they may move."""

import os
from collections.abc import Callable
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from w2v import formats
from w2v._arrays import Doubles, Floats, Int32s, Int64s, row_blocks
from w2v._warnings import warn
from w2v.data.corpus import Corpus
from w2v.data.rules import TextRules
from w2v.formats import Record
from w2v.formats.ngrams import Ngrams
from w2v.settings import Settings, output_weight
from w2v.training.kernels import _targets
from w2v.training.tables import Tables
from w2v.vectors.context import likely_outputs
from w2v.vectors.vocabulary import Vocabulary, many
from w2v.vectors.word_vectors import WordVectors

BACKGROUND_TOKENS = 30_000  # how much of the old text the noise and the subsampling remember
FREE_FORGET = 0.5  # from this value of forget, old words move as freely as new ones
LOWEST_COUNT = 5  # assumed for the last word of vectors that come without counts

# Without the old W_out, a little text cannot train a new word well. So its vector is first
# estimated from the old words around it, and training moves it the further, the more text there is.
HALFWAY_TOKENS = 300_000  # with this much new text, it takes half of its changes
ENOUGH_TOKENS = 3_000_000  # with this much, no estimate is needed
ESTIMATE_WINDOW = 5  # words on each side
COMMON_SHARE = 1e-4  # old words with a greater share of the text count for less in the estimate
TYPICAL_WORDS = 10_000  # the commonest old words, which show where vectors usually lie
_BLOCK = 1 << 12  # places of new words handled at a time


class Start:
    """Old vectors, whose words are the first rows of the new model. They are never changed."""

    def __init__(self, vectors: WordVectors, settings: Settings) -> None:
        freeze, self.forget = settings.freeze, settings.forget or 0
        self.vectors, self.full_rate = vectors, bool(settings.full_rate)
        self.config = {"table": "input"} | vectors.config
        self.config["embed_dim"] = vectors.embed_dim
        if vectors.subwords:  # an imported model has no config to say so
            self.config["subwords"] = vectors.subwords
        self.predicts = "objective" in self.config and "output" in vectors.record.arrays
        # Where the counts are unknown, Zipf's law stands in for them.
        zipf = LOWEST_COUNT * len(vectors) // np.arange(1, len(vectors) + 1, dtype=np.int64)
        counts = zipf if vectors.counts is None else vectors.counts
        self.counts = _faded(counts, self.forget)
        # The defaults go by all the text that the vectors have learnt from, forgotten or not.
        # With the many epochs of a short text, each day's update would overfit that day.
        self.n_tokens = int(counts.sum()) + vectors.record.metadata.get("forgotten", 0)
        self.frozen = np.zeros(len(vectors), bool)
        if freeze is None or isinstance(freeze, bool | np.bool_):
            self.frozen[:] = bool(freeze)
        else:
            vocabulary = Vocabulary(vectors.words, None, vectors.rules)
            self.frozen[[vocabulary.row(word) for word in many(freeze, "freeze")]] = True

    def lends_output(self, settings: Settings, predicts: bool) -> bool:
        """Tell whether a run with these settings can go on from the old W_out.

        It belongs to one objective, and a tree to one vocabulary, which limit= may have cut short.
        GloVe's fits only with biases and counts of the old text, which a file does not hold.
        """
        arrays = self.vectors.record.arrays
        return (
            predicts
            and self.predicts
            and self.config["objective"] == settings.objective
            and ("tree" not in arrays or len(arrays["tree"]) == 2 * len(self.vectors))
        )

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
                        "split function) to keep the case, or split='natural' to lower it anyway"
                    )
        if corpus.counts[: len(old)].any():
            return
        theirs, ours = old.words[0], corpus.words[len(old)]
        if isinstance(theirs, str) != isinstance(ours, str):
            raise ValueError(
                f"start_from has keys like {theirs!r} and the corpus keys like {ours!r}, and a "
                "string never equals an integer; of the file formats, only .w2v keeps integers"
            )
        warn(
            "no word of start_from occurs in the corpus, so the new words' vectors will bear "
            "no relation to the old ones"
        )


def starting_point(settings: Settings) -> Start | None:
    """Open ``start_from``, if it was given, and check that the other settings fit it."""
    vectors = settings.start_from
    if vectors is None:
        if settings.freeze is not None and settings.freeze is not False:
            raise ValueError("freeze keeps vectors of start_from, which was not given")
        if settings.forget or settings.retire or settings.full_rate:
            raise ValueError(
                "full_rate, forget and retire apply to the words of start_from, which was not given"
            )
        return None
    if isinstance(vectors, str | os.PathLike):
        vectors = WordVectors.from_record(formats.read(vectors))
    if not isinstance(vectors, WordVectors):
        raise TypeError(f"start_from must be WordVectors or a path, not {type(vectors).__name__}")
    if not len(vectors):
        raise ValueError("start_from has no words")
    if settings.embed_dim not in (None, vectors.embed_dim):
        raise ValueError(
            f"embed_dim is {settings.embed_dim}, but start_from has {vectors.embed_dim}"
        )
    if settings.retire and (vectors.counts is None or "tree" in vectors.record.arrays):
        raise ValueError(
            "retire needs start_from's counts, which only .w2v files keep, and cannot take words "
            "out of the Huffman tree of hierarchical softmax"
        )
    return Start(vectors, settings)


def _faded(counts: Int64s, forget: float) -> Int64s:
    """Drop a share of the counts, rounding at random so that small ones fade at that rate too.

    The draws follow from the counts, so that they repeat in a rerun and differ from day to day.
    """
    if not forget:
        return counts
    draws = np.random.default_rng([len(counts), int(counts.sum())]).random(len(counts))
    return np.asarray(counts * (1 - forget) + draws, np.int64)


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
        is_frozen: Whether every old word is.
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
            self.tree = _grafted(tree, corpus.counts[len(old) :])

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
        share = _share(corpus.counts, before * self.trained)
        # A long past would take many updates to fade, so forgetting also frees the words at once.
        share = (
            np.maximum(share, min(start.forget / FREE_FORGET, 1) * (corpus.counts > 0)) * ~frozen
        )
        self._stays = frozen | (corpus.counts > 0) | (before >= (settings.retire or 0))
        self._estimates: tuple[NDArray[np.intp], Floats] | None = None
        if not self.has_output:
            outputs = np.ones_like(share)
            if n_tokens < ENOUGH_TOKENS:
                self._estimates = self._estimate(add_up)
                share[self._estimates[0]] = n_tokens / (n_tokens + min(n_before, HALFWAY_TOKENS))
        # Output rows move further. Held as tightly, they would leave new words to absorb all that
        # is particular to the new text, and those would then resemble mainly one another.
        elif self.tree is not None:
            outputs = _share(
                *(counts_below(self.tree, counts) for counts in (corpus.counts, before))
            )
            outputs = np.sqrt(outputs)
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
            old_input = old.matrix[rows] - self._old_weight * w_out[rows]
            np.copyto(w_in[rows], old_input, where=trained[rows, None])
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

    def _estimate(self, add_up: Callable[[Floats], Floats]) -> tuple[NDArray[np.intp], Floats]:
        """Estimate each new word's vector from the old words near it in the text.

        It points the way in which their vectors differ from those of an average context. Return
        the rows of the new words that have any old word near them, and their vectors.
        """
        ids, matrix, before = self._corpus.ids, self._old.matrix, self._before[: self._n_old]
        weights = np.sqrt(COMMON_SHARE * (before.sum() + 1) / np.maximum(before, 1)).clip(max=1)
        common = np.argsort(-before, kind="stable")[:TYPICAL_WORDS]
        typical = matrix[common]
        usual = np.average(_unit(typical), 0, weights[common] * (before[common] + 1))
        sums = np.zeros((len(self._before) - self._n_old, matrix.shape[1]), np.float32)
        places, sentences = np.flatnonzero(ids >= self._n_old), np.cumsum(ids < 0)
        for at in np.split(places, range(_BLOCK, len(places), _BLOCK)):
            context = np.zeros((len(at), matrix.shape[1]), np.float32)
            for offset in range(-ESTIMATE_WINDOW, ESTIMATE_WINDOW + 1):
                near = (at + offset).clip(0, len(ids) - 1)
                found = (sentences[near] == sentences[at]) & (ids[near] >= 0)
                found &= (ids[near] < self._n_old) & (near == at + offset)
                words = ids[near[found]]
                closeness = (ESTIMATE_WINDOW + 1 - abs(offset)) * weights[words, None]
                context[found] += closeness * (_unit(matrix[words]) - usual)
            np.add.at(sums, ids[at] - self._n_old, context)
        sums = add_up(sums)
        rows, centre = np.flatnonzero(sums.any(axis=1)), typical.mean(axis=0)
        spread = np.linalg.norm(typical - centre, axis=1).mean()
        return self._n_old + rows, centre + spread * _unit(sums[rows])


def _share(new: Int64s, old: Int64s) -> NDArray[np.float64]:
    return np.asarray(new / np.maximum(new + old, 1))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-30), np.float32)


def _grafted(tree: Int32s, new_counts: Int64s) -> Int32s:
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


def counts_below(tree: Int32s, counts: Int64s) -> Int64s:
    """Add up, for each inner node, the counts of the words under it."""
    totals = counts.tolist() + [0] * len(counts)
    for node, link in enumerate(tree.tolist()):  # parents come after their children
        if link >= 0:
            totals[len(counts) + link // 2] += totals[node]
    return np.array(totals[len(counts) :], np.int64)
