"""``embed``: the weighted, centred and whitened mean of a text's word vectors.

Everything is fitted to the table of words and their counts, and nothing to the texts, so a text's
vector never depends on its company. docs/methods.md has the formula.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, pairwise

import numpy as np

from w2v._arrays import Doubles, Floats
from w2v._machine import require_memory
from w2v._warnings import warn
from w2v.vectors import _search
from w2v.vectors.search import Search
from w2v.vectors.subwords import word_vectors
from w2v.vectors.texts import Text, batches, words_of
from w2v.vectors.vocabulary import Key, Vocabulary

# A word with this share of the training text has half the weight of a rare one. In doc2vec,
# frequent words say more about a document, because they were trained to.
HALF_WEIGHT, DOC2VEC_HALF_WEIGHT = 5e-4, 4e-3
USUAL_SHARES = 5  # among few words, only those with this many times the mean share are frequent
DRAWS = 1 << 16  # the length of the imaginary text from which the mean and the spread are taken
LEAST_VARIANCE = 0.05  # of the mean one; it is added to each, so that noise is not blown up
# Multiples of these steps, no longer than 1, have products that float64 sums without rounding. The
# second is coarse enough to hide the last bits of eigh, which may differ with BLAS's threads.
MEAN_STEP, WHITENING_STEP = 2.0**-26, 2.0**-20


class Embedder:
    """Holds each word's weight, the centre of the words, and the matrix that whitens them."""

    def __init__(self, vocabulary: Vocabulary, search: Search, mode: str | None) -> None:
        self._vocabulary, self._search = vocabulary, search
        dim, shares = search.stored.shape[1], _shares(vocabulary)
        require_memory(32 * dim**2, f"embedding texts in {dim:,} dimensions", "use mean_vectors")
        half = DOC2VEC_HALF_WEIGHT if mode == "doc2vec" else HALF_WEIGHT
        half = max(half, USUAL_SHARES / max(len(shares), 1))
        # The last entry serves row -1, a word that is composed from its n-grams.
        self._weights = (half / (half + np.append(shares, 0))).astype(np.float32)
        self._centre, self._whitening = self._fit(shares * self._weights[:-1], dim)

    def _fit(self, mass: Doubles, dim: int) -> tuple[Floats, Doubles]:
        """Find the mean of the words, each by its ``mass``, and their covariance to the -1/2."""
        places = (np.arange(DRAWS if len(mass) else 0) + 0.5) * (mass.sum() / DRAWS)
        rows, draws = np.unique(np.searchsorted(mass.cumsum(), places), return_counts=True)
        words = _search.unit(self._search.stored[rows.tolist()]).astype(np.float64)
        if not np.isfinite(words.sum()):
            self._search.check()
        draws *= words.any(axis=1)
        if np.count_nonzero(draws) < 2:  # centring would leave nothing
            return np.zeros(dim, np.float32), np.eye(dim)
        shares = draws / draws.sum()
        centre = np.einsum("w,wd->d", shares, words)
        words -= centre
        words *= np.sqrt(shares)[:, None]
        variances, axes = np.linalg.eigh(words.T @ words)
        # Few words cannot show the spread in many dimensions, and so are hardly whitened.
        floor = (LEAST_VARIANCE + dim * np.square(shares).sum()) * variances.mean() + 1e-30
        factors = np.sqrt(floor / (variances.clip(0) + floor))
        # Turning back from the axes keeps the texts in the same space as the words.
        whitening = (axes * factors) @ axes.T
        return centre.astype(np.float32), np.rint(whitening / WHITENING_STEP) * WHITENING_STEP

    def embed(self, texts: Iterable[Text]) -> Floats:
        """See ``WordVectors.embed``."""
        result, n_texts = bytearray(), 0
        n_unknown, first_unknown = 0, ""
        for batch in batches(texts):
            words = words_of(self._vocabulary, batch, n_texts)
            means, empty = self._means(words)
            # The product is exact, so a row gets the same bits however BLAS divides the work.
            whitened = means.dot(self._whitening).astype(np.float32)
            result += _search.unit(whitened).data
            if unknown := [at for at in empty if words[at]]:
                n_unknown, at = n_unknown + len(unknown), unknown[0]
                first_unknown = first_unknown or f"text {n_texts + at}: {batch[at]!r:.60}"
            n_texts += len(batch)
        if n_unknown:
            warn(
                f"{n_unknown:,} of {n_texts:,} texts have no known word and get a zero vector, "
                f"first {first_unknown}; {self._vocabulary.examples()}"
            )
        return np.frombuffer(result, np.float32).reshape(n_texts, len(self._centre))

    def _means(self, texts: list[Sequence[Key]]) -> tuple[Doubles, list[int]]:
        """Return the direction of each text's centred mean, and which texts have no known word."""
        words, weights = list(chain.from_iterable(texts)), self._weights
        table, rows = word_vectors(self._vocabulary, self._search, words)
        if self._vocabulary.ngrams:  # the table is then not the vocabulary's
            weights = np.empty(len(table) + 1, np.float32)  # row -1 gets the spare entry
            weights[rows] = self._weights[self._vocabulary.match_all(words)]
        lengths = np.array(list(map(len, texts)), np.int64)
        means = np.empty((len(texts), len(self._centre)))
        empty, finite = _search.centred_means(
            table, rows, lengths, weights, self._centre, MEAN_STEP, means
        )
        if not finite:
            self._search.check()
        return means, empty


def _shares(vocabulary: Vocabulary) -> Doubles:
    """Each word's share of the training text. Without counts, Zipf's law gives it from the row."""
    counts = vocabulary.counts
    if counts is not None and counts.any():
        return np.asarray(counts / counts.sum())
    first = pairwise(islice(vocabulary.keys, 100))
    is_sorted = all(type(a) is type(b) and a < b for a, b in first)  # type: ignore[operator]
    # Published files put frequent words first. One in alphabetical order says nothing of them.
    shares = np.arange(1.0, len(vocabulary.keys) + 1) ** (0 if is_sorted else -1)
    return np.asarray(shares / shares.sum())
