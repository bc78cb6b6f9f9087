"""In doc2vec, the sampler pairs each word with its own document's row."""

from collections import Counter

import numpy as np
import pytest

from w2v import Word2Vec
from w2v.data.corpus import Corpus
from w2v.textbook.config import as_settings
from w2v.training.fast import FastEngine
from w2v.training.tables import Tables


@pytest.mark.parametrize("longest", [1, 3, 2000])
def test_an_epoch_pairs_every_word_with_its_document(longest):
    rng = np.random.default_rng(longest)
    documents = [rng.integers(50, size=rng.integers(longest) + 1) for _ in range(8000 // longest)]
    corpus = Corpus.from_ids(documents, 50)
    settings = as_settings(Word2Vec.Config(engine="fast", mode="cbow", window_size=1))
    tables = Tables((50 + len(documents), 50), settings.embed_dim, 0, 1)
    ends = np.flatnonzero(corpus.ids < 0)
    sampler = FastEngine(tables, corpus, settings, 0, document_ends=ends).sampler
    samples = (sample for chunk in range(sampler.n_chunks) for sample in sampler.samples(1, chunk))
    assert Counter((word, *inputs) for word, inputs, _ in samples) == Counter(
        (word, 50 + number) for number, words in enumerate(documents) for word in words.tolist()
    )
