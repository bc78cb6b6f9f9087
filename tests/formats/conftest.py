import numpy as np
import pytest

from w2v import formats


@pytest.fixture
def read_bytes(tmp_path):
    """Read a file with the given content."""

    def read(data, name="vectors", **options):
        (tmp_path / name).write_bytes(data)
        return formats.read(tmp_path / name, **options)

    return read


@pytest.fixture(scope="session")
def make_record():
    def make(rows=5, dim=3, keys=None, **fields):
        keys = [f"w{row}" for row in range(rows)] if keys is None else keys
        matrix = np.random.default_rng(0).standard_normal((len(keys), dim), dtype=np.float32)
        return formats.Record(keys, matrix, **fields)

    return make
