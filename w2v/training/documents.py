"""Doc2vec's distributed bag of words: a vector for each document predicts the document's words.

What the model learns about words is all in W_out. The documents' own rows are only a means to
that, since ``WordVectors.embed`` works out the vector of any text from its words.
"""

import numpy as np

from w2v._arrays import Floats, Int64s, row_blocks
from w2v.data.corpus import SENTENCE_END, Corpus
from w2v.data.frequencies import keep_probabilities
from w2v.settings import Settings
from w2v.training.continuing import Update
from w2v.training.fast import FastEngine
from w2v.training.tables import Tables


def engine(corpus: Corpus, settings: Settings, update: Update | None, n_shares: int) -> FastEngine:
    """W_in has a row for each word, which is never trained, and then one for each document."""
    ids, vocab_size = corpus.ids, len(corpus.words)
    ends = np.concatenate(
        [at.start + np.flatnonzero(ids[at] == SENTENCE_END) for at in row_blocks(ids)]
    )
    sizes, seed = (vocab_size + len(ends), vocab_size), settings.rand_seed % 2**32
    tables = Tables(sizes, settings.embed_dim, seed, settings.threads or 1)
    mobility = None
    if update:
        of_inputs, of_outputs = np.ones(sizes[0], np.float32), update.mobility[vocab_size:]
        mobility = np.concatenate([of_inputs, of_outputs])
    one_input = settings.replace(window_size=1, shrink_window=False)
    return FastEngine(tables, corpus, one_input, seed, mobility, document_ends=ends)


def word_vectors(output: Floats, counts: Int64s, subsample: float) -> Floats:
    """Return W_out less its mean over the text, which tells no document from another."""
    weights = counts * keep_probabilities(counts, subsample)
    total = sum((weights[at, None] * output[at]).sum(axis=0) for at in row_blocks(output))
    return output - np.asarray(total / weights.sum(), np.float32)
