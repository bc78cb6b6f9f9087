"""Rank what comes next after a history of items.

Training learns lift(i, j): how many times likelier item j is near item i than anywhere. As in
naive Bayes, a candidate j scores

    log(j's share of all events) + confidence * (weighted mean over the history of log lift(i, j))

Naive Bayes would take the number of items as the confidence. The items of one history largely
tell the same thing, so here it grows more slowly. docs/performance.md has the measurements.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from w2v._arrays import Doubles, Floats, row_blocks
from w2v._checks import real_number, true_or_false
from w2v.data.frequencies import keep_probabilities
from w2v.formats import Record
from w2v.settings import output_weight
from w2v.vectors.rankings import Exclude, Found, known_rows, rank
from w2v.vectors.search import Search
from w2v.vectors.vocabulary import Key, Vocabulary, Within, many

RECENCY = 1.5  # the k-th item from the end has the weight k ** -RECENCY
CONFIDENCE = 1.3  # in one item; it grows with the cube root of the history's total weight
MOST_WEIGHT = 10  # beyond which it grows no more
LEAST_COUNT = 0.5  # stands in for a count that has been forgotten


class Recommender:
    """A table with a row for each item, such that a score is one dot product with a query."""

    def __init__(self, record: Record, vocabulary: Vocabulary) -> None:
        config, output = record.metadata.get("config", {}), record.arrays.get("output")
        if (
            output is None
            or record.counts is None
            or config.get("mode") not in ("skip-gram", "cbow")
            or config.get("objective") != "negative-sampling"
        ):
            raise ValueError(
                "recommend needs the counts and the output table of skip-gram or CBOW with "
                "negative sampling, which only w2v.train and .w2v files keep; with other vectors, "
                "use most_similar(positive=history)"
            )
        self._vocabulary, self._dim = vocabulary, record.matrix.shape[1]
        self._is_ordered = record.metadata.get("ordered", config["shrink_window"])
        # Skip-gram learns each pair from both sides, and the mean of the two has less noise.
        # CBOW has learnt to predict from a mean of many items, so its score is used as it is.
        self._is_symmetric = config["mode"] == "skip-gram"

        counts = np.maximum(record.counts, LEAST_COUNT)
        kept = counts * keep_probabilities(record.counts, config["subsample"])
        noise = counts ** config["noise_exponent"]
        # W_in[i] . W_out[j] = log(P(j | i) / (negative_num * P(j as noise))), so this is what
        # is missing from log lift(i, j).
        missing = np.log(config["negative_num"] * (noise / noise.sum()) / (kept / kept.sum()))
        dim, weight = self._dim, output_weight(config["table"])
        self._table = table = np.empty((len(counts), 2 * dim + 2), np.float32)
        for rows in row_blocks(table):
            table[rows, :dim] = output[rows]
            table[rows, dim:-2] = record.matrix[rows] - weight * output[rows]
        table[:, -2], table[:, -1] = missing, np.log(counts / counts.sum())
        # An item that never stood beside another has learnt nothing.
        self._is_trained = np.asarray(record.matrix.any(axis=1))
        bias = np.where(self._is_trained, 0, -np.inf).astype(np.float32)
        self._search = Search(table, record.keys, bias)

    def rank(
        self,
        histories: Iterable[Iterable[Key]],
        top_k: int,
        within: Within,
        exclude: Exclude,
        recency: float | None,
        repeats: bool,
    ) -> Found:
        if recency is None:
            recency = RECENCY if self._is_ordered else 0
        recency = real_number("recency", recency, 0, 100, -np.inf)
        if isinstance(histories, Mapping):  # its keys would be taken for the histories
            raise TypeError("histories must be a list; of a dict, pass its values()")
        seen = [
            known_rows(self._vocabulary, history, "a history")
            for history in many(histories, "histories")
        ]
        weights = np.arange(max(map(len, seen), default=0), 0, -1.0) ** -recency
        queries = np.zeros((len(seen), self._table.shape[1]), np.float32)
        for query, rows in zip(queries, seen, strict=True):
            self._fill(query, rows if recency else sorted(set(rows)), weights)
        asked = [()] * len(seen) if true_or_false("repeats", repeats) else seen
        # What is in stock always includes items that are too new or too rare to be known.
        options = top_k, within, exclude
        return rank(self._vocabulary, self._search, queries, asked, *options, skip_unknown=True)

    def _fill(self, query: Floats, history: list[int], weights: Doubles) -> None:
        query[-1] = 1  # all that there is to go by without a history is popularity
        rows = np.array(history, np.intp)
        if not len(rows := rows[self._is_trained[rows]]):
            return
        weights, dim = weights[-len(rows) :], self._dim
        total = weights.sum()
        mean = (weights / total).astype(np.float32) @ self._table[rows]
        if self._is_symmetric:
            half = CONFIDENCE * min(total, MOST_WEIGHT) ** (1 / 3) / 2
            query[:dim], query[dim:-2], query[-2] = half * mean[dim:-2], half * mean[:dim], half
        else:
            query[:dim], query[-2] = mean[dim:-2], 1
