"""A model that the first release trained, which every later one must open and train further.

Its text was animals.txt and five lines such as "New York cat". Never write the file again.
"""

import pickle
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import w2v

TRAINED = Path(__file__).with_name("version1-trained.w2v")
ANIMALS = Path(__file__).parents[1] / "reference/corpora/animals.txt"


def test_it_opens_whole():
    vectors = w2v.load(TRAINED)
    text = ANIMALS.read_text("utf-8").split()
    text += [word for last in ["cat", "dog", "king", "queen", "man"] for word in ("new_york", last)]
    assert list(zip(vectors.words, vectors.counts, strict=True)) == Counter(text).most_common()
    output = vectors.record.arrays["output"]
    assert vectors.matrix.shape == output.shape == (84, 4)
    assert [zlib.crc32(table) for table in (vectors.matrix, output)] == [2715582170, 1199448491]
    assert vectors.rules.tokens("In New York!") == ["in", "new_york"]
    assert vectors.history == [4.0971664398604934, 4.054104935040555, 4.035513442307828]
    assert vectors.config == {
        "mode": "skip-gram",
        "objective": "negative-sampling",
        "embed_dim": 4,
        "window_size": 5,
        "shrink_window": True,
        "negative_num": 5,
        "noise_exponent": 0.75,
        "subsample": 0.0,
        "epochs": 3,
        "learning_rate": 0.05,
        "min_learning_rate": 0.0001,
        "rand_seed": 0,
        "threads": 1,
        "table": "input",
        "min_count": 1,
    }


def test_it_trains_further():
    old = w2v.load(TRAINED)
    new = w2v.train(["Visit New York"] * 3, start_from=TRAINED, epochs=2, threads=1)
    assert new.words == [*old.words, "visit"]
    assert new.config["mode"] == "skip-gram"
    row = old.words.index("new_york")
    assert new.counts[row] == 8
    assert np.flatnonzero((new.matrix[:-1] != old.matrix).any(axis=1)).tolist() == [row]
    outputs = [vectors.record.arrays["output"][0] for vectors in (old, new)]
    assert outputs[1] == pytest.approx(outputs[0])


def test_its_checkpoints_go_on_and_are_checked(tmp_path):
    saved, path = TRAINED.with_name("version1-checkpoint.w2v").read_bytes(), tmp_path / "run.w2v"
    path.write_bytes(saved)
    halfway = w2v.load(path)
    resumed = w2v.train(ANIMALS, checkpoint=path, **halfway.config)
    assert (len(resumed.history), resumed.history[:1]) == (3, halfway.history)
    row = halfway.record.arrays["state.input"][0].tobytes()
    path.write_bytes(saved.replace(row, bytes(len(row))))
    with pytest.raises(ValueError, match="damaged"):
        w2v.train(ANIMALS, checkpoint=path, **halfway.config)


def test_it_keeps_its_split_under_the_config_of_a_new_model():
    config = w2v.train(["Tom's cat"], embed_dim=4).config
    with pytest.warns(UserWarning, match="keeps start_from's own split"):
        new = w2v.train(["the cat won't"], start_from=TRAINED, **config)
    assert new.words[-2:] == ["won", "t"]


def test_its_pickle_opens():
    vectors, old = pickle.loads(TRAINED.with_suffix(".pickle").read_bytes()), w2v.load(TRAINED)
    assert vectors == old
    assert (vectors.config, vectors.rules) == (old.config, old.rules)
    assert vectors.predict_context("New York") == old.predict_context("New York")
