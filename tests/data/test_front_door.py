"""Every kind of input gives the same vectors through w2v.train and w2v train."""

import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import w2v

ANIMALS = Path(__file__).parents[1] / "reference/corpora/animals.txt"
LINES = ANIMALS.read_text(encoding="utf-8").splitlines()
QUICK = {"epochs": 2, "embed_dim": 8, "threads": 1}


@pytest.fixture(scope="module")
def expected():
    return w2v.train(ANIMALS, **QUICK)


def test_every_kind_trains_alike_even_when_spilled(expected, saved, tiny_buffers):
    tokens = expected.rules.tokens_batch(LINES)
    table = saved("\n".join(["id;text", *(f'1;"{line}"' for line in LINES)]), "a.csv")
    for vectors in (
        w2v.train(iter(LINES), **QUICK),
        w2v.train(iter(tokens), **QUICK),
        w2v.train(table, column="text", **QUICK),
    ):
        assert vectors.words == expected.words
        np.testing.assert_array_equal(vectors.matrix, expected.matrix)
    ids = {word: 2**40 * i for i, word in enumerate(expected.words)}
    items = w2v.train([np.array([ids[word] for word in words]) for words in tokens], **QUICK)
    np.testing.assert_array_equal(items[ids["cat"]], expected["cat"])


def test_the_command_reads_a_compressed_pipe(expected, tmp_path):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
    command = [sys.executable, "-m", "w2v", "train", "-", "-o", tmp_path / "out.w2v", *flags]
    subprocess.run(command, input=gzip.compress(ANIMALS.read_bytes()), check=True)
    np.testing.assert_array_equal(w2v.load(tmp_path / "out.w2v").matrix, expected.matrix)


def test_phrases_learnt_from_token_lists_apply_to_later_ones(tmp_path):
    sentences = [["New", "York", *line.split()] for line in LINES]
    w2v.train(sentences, phrases=1, output=tmp_path / "a.w2v", **QUICK)
    vectors = w2v.load(tmp_path / "a.w2v")
    for text in (["New", "York"], ["New_York"], "New York"):
        np.testing.assert_array_equal(vectors.mean_vector(text, unit=False), vectors["New_York"])


def test_a_split_given_to_imported_vectors_is_saved(expected, tmp_path):
    expected.save(tmp_path / "a.vec")
    w2v.load(tmp_path / "a.vec", split="words").save(tmp_path / "a.w2v")
    assert w2v.load(tmp_path / "a.w2v").similarity("Cat", "cat") == pytest.approx(1)


def test_a_saved_model_applies_its_phrases(tmp_path):
    w2v.train([f"New York {line}" for line in LINES], phrases=1, **QUICK).save(tmp_path / "a.w2v")
    vectors = w2v.load(tmp_path / "a.w2v")
    assert vectors.similarity("New York", "new_york") == pytest.approx(1)
    newer = w2v.train(["visit New York"] * 3, start_from=vectors, epochs=1)
    assert newer.words == [*vectors.words, "visit"]
