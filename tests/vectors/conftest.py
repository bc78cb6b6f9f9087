from importlib import import_module

import numpy as np
import pytest

import w2v
from w2v._simd import AVAILABLE
from w2v.formats import Record
from w2v.vectors import kernels, search, sketch
from w2v.vectors.plots import projection


@pytest.fixture(params=sorted(set(map(kernels.module_for, AVAILABLE))))
def kernel(request, monkeypatch):
    """Run the test with each instruction set that this CPU has, and with sketches on all."""
    module = import_module(request.param)
    monkeypatch.setattr(module, "QUICK_BYTES", True)
    for user in (search, sketch, projection):
        monkeypatch.setattr(user, "kernel", module)
    return module


@pytest.fixture(scope="session")
def vectors():
    """Random directions of many lengths, as an imported file would give them."""
    rng = np.random.default_rng(0)
    matrix = rng.standard_normal((700, 21)) * rng.uniform(0.1, 10, (700, 1))
    return w2v.WordVectors([f"w{row}" for row in range(700)], matrix)


@pytest.fixture(scope="session")
def as_gensim():
    models = pytest.importorskip("gensim.models")

    def convert(vectors):
        twin = models.KeyedVectors(vectors.embed_dim)
        twin.add_vectors(list(vectors.words), vectors.matrix)
        return twin

    return convert


@pytest.fixture
def trained():
    """Make vectors as training would leave them, with one axis for each word."""

    def make(words, rules, **metadata):
        record = Record(words, np.eye(len(words), dtype="f4"), metadata={"text": rules.to_dict()})
        record.metadata.update(metadata)
        return w2v.WordVectors.from_record(record)

    return make
