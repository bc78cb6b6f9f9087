import signal

import numpy as np
import pytest

# A shell starts background jobs with Ctrl-C ignored, and the tests that press it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def stories():
    """Make texts on four topics, and their topics. Half of their words belong to no topic."""

    def make(n, length=30, seed=0, prefix="w"):
        rng = np.random.default_rng(seed)
        topics = np.arange(n) % 4
        topical = 40 * (1 + topics[:, None]) + rng.integers(40, size=(n, length))
        ids = np.where(rng.random((n, length)) < 0.5, topical, rng.zipf(1.5, (n, length)) % 40)
        return [" ".join(f"{prefix}{i}" for i in row) for row in ids.tolist()], topics

    return make
