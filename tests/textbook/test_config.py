import json
from dataclasses import FrozenInstanceError, asdict

import numpy as np
import pytest

from w2v import Word2Vec

Config, Mode = Word2Vec.Config, Word2Vec.Mode


def test_the_defaults_are_the_originals():
    assert Config() == Config(
        embed_dim=32,
        window_size=2,
        negative_num=5,
        epochs=10,
        learning_rate=0.05,
        min_learning_rate=0.0001,
        rand_seed=0,
        mode="skip-gram",
        engine="reference",
    )


def test_it_cannot_change_once_checked():
    with pytest.raises(FrozenInstanceError):
        Config().epochs = 0


def test_numpy_scalars_become_plain_and_survive_json():
    config = Config(
        epochs=np.int8(3), learning_rate=np.float32(0.5), shrink_window=np.False_, mode="cbow"
    )
    assert config.mode is Mode.CBOW
    assert Config(**json.loads(json.dumps(asdict(config)))) == config


@pytest.mark.parametrize(
    ("name", "value", "error", "expected"),
    [
        ("embed_dim", 0, ValueError, "at least 1"),
        ("embed_dim", 65_537, ValueError, "at most 65,536"),
        ("embed_dim", 16.0, TypeError, "a whole number"),
        ("window_size", True, TypeError, "a whole number"),
        ("window_size", 2**31, ValueError, "at most 2,147,483,647"),
        ("negative_num", 0, ValueError, "at least 1"),
        ("epochs", "3", TypeError, "a whole number"),
        ("epochs", -1, ValueError, "at least 1"),
        ("learning_rate", 0.0, ValueError, "greater than 0"),
        ("learning_rate", float("nan"), ValueError, "a finite number"),
        ("learning_rate", True, TypeError, "a number"),
        ("min_learning_rate", -0.1, ValueError, "at least 0"),
        ("min_learning_rate", float("inf"), ValueError, "a finite number"),
        ("rand_seed", 2**31, ValueError, "at most 2,147,483,647"),
        ("rand_seed", -(2**31) - 1, ValueError, "at least -2,147,483,648"),
        ("rand_seed", None, TypeError, "a whole number"),
        ("mode", "skipgram", ValueError, "one of 'skip-gram', 'cbow'"),
        ("mode", ["cbow"], ValueError, "one of 'skip-gram', 'cbow'"),
        ("engine", "gpu", ValueError, "one of 'reference'"),
        ("objective", "hs", ValueError, "one of 'negative-sampling'"),
        ("subsample", 1.5, ValueError, "at most 1"),
        ("noise_exponent", float("nan"), ValueError, "a finite number"),
        ("shrink_window", "false", TypeError, "True or False"),
        ("threads", 0, ValueError, "at least 1, or -1 for all cores"),
    ],
)
def test_a_bad_value_is_named_with_what_is_expected(name, value, error, expected):
    with pytest.raises(error, match=f"^{name} must be {expected}") as caught:
        Config(**{name: value})
    assert str(caught.value).endswith(f", not {value!r}")


def test_an_integer_too_large_for_a_float():
    with pytest.raises(ValueError, match="learning_rate must be a finite number"):
        Config(learning_rate=10**400)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("objective", "softmax"),
        ("subsample", 0.001),
        ("noise_exponent", 0.0),
        ("shrink_window", True),
        ("threads", 2),
    ],
)
def test_the_reference_engine_refuses_what_it_cannot_honour(name, value):
    with pytest.raises(ValueError, match=f"^{name}={value} needs engine='fast'"):
        Config(**{name: value})


def test_threads_that_the_reference_engine_accepts():
    assert [Config(threads=n).threads for n in (None, -1, 1)] == [None, None, 1]
