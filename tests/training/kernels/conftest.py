from importlib import import_module

import numpy as np
import pytest

from w2v import Word2Vec
from w2v.training import fast, kernels, tables


@pytest.fixture(params=kernels.AVAILABLE)
def kernel(request, monkeypatch):
    """Run the test once with each instruction set that this CPU has."""
    module = import_module(f"w2v.training.kernels._kernel_{request.param}")
    monkeypatch.setattr(fast, "kernel", module)
    monkeypatch.setattr(tables, "kernel", module)
    return module


@pytest.fixture
def random_model():
    """Make a fast model with random tables, and return it with float64 copies of them."""

    def make(vocab_size, dim, **settings):
        settings = {"min_learning_rate": 0.0, **settings}
        model = Word2Vec(vocab_size, Word2Vec.Config(engine="fast", embed_dim=dim, **settings))
        model.set_embeddings(
            *np.random.default_rng(dim).normal(0, dim**-0.25, (2, vocab_size, dim))
        )
        return model, model.input_embeddings.astype(float), model.output_embeddings.astype(float)

    return make
