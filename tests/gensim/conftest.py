import numpy as np
import pytest


@pytest.fixture(scope="session")
def theirs():
    return pytest.importorskip("gensim.models")


@pytest.fixture(scope="session")
def sentences():
    """Each sentence draws on one of four topics, whose words begin with the same letter."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(2, 14)
    return [
        [f"{topic * 4}{n}" for n in rng.choice(12, 10, p=shares / shares.sum())]
        for topic in rng.choice(list("abcd"), 400)
    ] + [["rare", "aaaa0"]]
