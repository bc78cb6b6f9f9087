"""fastText's .bin files, against published values, gensim, and a plain reading of the rules."""

import gzip
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import w2v
from w2v.cli import main
from w2v.formats.ngrams import Ngrams, Spellings

UNSEEN = ["landladies", "паровоз", "北海道", "a", "né"]


def fnv(data):
    value = 2166136261
    for byte in data:
        value = (value ^ (byte | 0xFFFFFF00 * (byte > 127))) * 16777619 % 2**32
    return value


def plain_hashes(word, shortest, longest):
    text = f"<{word}>"
    spans = [(i, i + n) for i in range(len(text)) for n in range(shortest, longest + 1)]
    lone = (0, 1), (len(text) - 1, len(text))
    return [fnv(text[i:j].encode()) for i, j in spans if j <= len(text) and (i, j) not in lone]


def model_file(words=(b"cat", b"</s>", b"dog"), version=12, buckets=7, pruned=-1, flag=0, model=2):
    """Return a file of dimension 3 with n-grams of 2 to 3 characters, and its input matrix."""
    rows = np.random.default_rng(0).normal(size=(len(words) + buckets, 3)).astype("<f4")
    n, flag = len(words), bytes([flag] * bool(version))
    n_outputs = 0 if model == 3 else n
    parts = [
        struct.pack("<2i", 793712314, version) * bool(version),
        struct.pack("<12id3iq", 3, 5, 5, 5, 5, 1, 2, model, buckets, 2, 3, 100, 1e-4, n, n, 0, 99),
        struct.pack("<q", pruned) * bool(version),
        *(word + struct.pack("<xqx", 9 - i) for i, word in enumerate(words)),
        bytes(8 * max(pruned, 0)),
        flag + struct.pack("<2q", *rows.shape) + rows.tobytes(),
        flag + struct.pack("<2q", n_outputs, 3) + bytes(12 * n_outputs),
    ]
    return b"".join(parts), rows


@pytest.fixture
def load(tmp_path):
    def load(data, **options):
        (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.bin").write_bytes(data)
        return w2v.load(path, **options)

    return load


@pytest.fixture(scope="module")
def published():
    return Path(pytest.importorskip("gensim").__file__).parent / "test" / "test_data"


def test_the_hash_takes_bytes_as_signed():
    hashes = {"cat": 108289031, "<é>": 1002806231, "<хо": 4162594439, "北海道": 4096045468}
    ngrams = Ngrams(3, 3, np.zeros((1, 1), np.float32))
    for text, value in hashes.items():
        assert value in ngrams.hash(ngrams.spell([text.strip("<>")]))[0]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text(max_size=9), max_size=4), st.integers(1, 4), st.integers(0, 3))
def test_the_ngrams_of_any_word(words, shortest, more):
    ngrams = Ngrams(shortest, shortest + more, np.zeros((1, 1), np.float32))
    hashes, starts = ngrams.hash(Spellings.of(word.encode() for word in words))
    for i, word in enumerate(words):
        found = hashes[starts[i] : starts[i + 1]].tolist()
        assert found == plain_hashes(word, shortest, shortest + more)


@pytest.mark.parametrize("version", [0, 11, 12])
@pytest.mark.parametrize("how", ["read", "mapped", "gzip"])
@pytest.mark.parametrize("limit", [None, 2])
def test_every_layout_gives_the_mean_of_the_rows(load, version, how, limit):
    data, rows = model_file(version=version)
    vectors = load(gzip.compress(data) if how == "gzip" else data, mmap=how != "read", limit=limit)

    def mean(word, *own):
        return rows[[*own, *(3 + h % 7 for h in plain_hashes(word, 2, 3))]].mean(axis=0)

    assert vectors.words == ["cat", "</s>", "dog"][:limit]
    assert (vectors.counts.tolist(), vectors.subwords) == ([9, 8, 7][:limit], (2, 3))
    assert_allclose(vectors["cat"], mean("cat", 0), atol=1e-6)
    assert_allclose(vectors["</s>"], rows[1] if version else mean("</s>", 1), atol=1e-6)
    assert_allclose(vectors.to_matrix(UNSEEN), list(map(mean, UNSEEN)), atol=1e-6)
    assert np.array_equal(vectors.matrix, [vectors[word] for word in vectors])
    assert np.array_equal(pickle.loads(pickle.dumps(vectors))["cats"], vectors["cats"])


def test_a_mapped_file_makes_only_the_vectors_that_are_needed(load, monkeypatch):
    vectors = load(model_file()[0], mmap=True)
    monkeypatch.delattr(type(vectors.record.matrix), "__array__")
    assert vectors.similarity("cat", "cats") < 1
    assert vectors.to_matrix(["dog", "dogs"]).all()
    assert vectors.mean_vector("cat cats").all()
    assert "matrix" not in vars(vectors._search)


def test_an_unseen_word_of_a_text_keeps_its_case(load):
    vectors = load(model_file()[0])
    expected = vectors.to_matrix(["cat", "Dogs"]).mean(axis=0)
    assert_allclose(vectors.mean_vector("Cat, Dogs!", unit=False), expected, atol=1e-6)


def test_published_vectors(published):
    vectors = w2v.load(published / "crime-and-punishment.bin")
    text = w2v.load(published / "crime-and-punishment.vec")
    assert vectors.words == text.words
    assert_allclose(vectors.matrix, text.matrix, atol=1e-5)
    unseen = [-0.003399, 0.056236, 0.036073, 0.094008, 0.000852]
    assert_allclose(vectors["паровоз"], unseen, atol=1e-6)
    sentence = [-0.210657, 0.238145, 0.184589, 0.835391, 0.169764]
    assert_allclose(vectors.mean_vector("landlady паровоз"), sentence, atol=1e-6)
    old, text = (w2v.load(published / f"lee_fasttext.{end}") for end in ("bin", "vec"))
    assert_allclose(old.matrix, text.matrix, atol=1e-4)


def test_words_in_another_encoding_are_hashed_as_they_are(published):
    path = published / "cp852_fasttext.bin"
    with pytest.warns(UserWarning, match="not UTF-8 keep their bad bytes"):
        escaped = w2v.load(path)
    with pytest.raises(ValueError, match="not valid UTF-8"):
        w2v.load(path, strict=True)
    vectors = w2v.load(path, encoding="cp852")
    assert "který" in vectors
    assert np.array_equal(vectors.matrix, escaped.matrix)
    ngrams = Ngrams.of(vectors.record)
    rows = [h % ngrams.buckets for h in ngrams.hash(Spellings.of([b"\xec\xec\xec"]))[0]]
    assert_allclose(vectors["ýýý"], ngrams.rows[rows].mean(axis=0), atol=1e-6)


def test_a_classifier_gives_its_words(load):
    with pytest.warns(UserWarning, match="classifier"):
        assert load(model_file(model=3)[0]).subwords == (2, 3)
    data, rows = model_file(model=3, version=11)
    with pytest.warns(UserWarning, match="classifier"):
        assert np.array_equal(load(data).matrix, rows[:3])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (model_file(flag=1, pruned=2)[0], "quantized"),
        (model_file(pruned=2)[0], "damaged.*pruned"),
        (model_file(version=13)[0], "version 13"),
        (model_file(words=(b"a", b"a"))[0], "occurs twice"),
        (model_file()[0] + b"\0", "more bytes follow"),
        (model_file()[0].replace(model_file()[1][4].tobytes(), b"\xff" * 12), "nan or inf"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(load, data, message):
    with pytest.raises(ValueError, match=message):
        load(data)


def test_a_cut_anywhere_is_an_error_unless_only_the_output_is_lost(load):
    data = model_file(pruned=0)[0]
    for size in range(4, len(data), 5):
        for cut in (data[:size], gzip.compress(data[:size])):
            with pytest.raises(ValueError, match="cut short"):
                load(cut)
    assert load(data[:-40], partial=True) == load(data)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(4, 160), st.binary(min_size=1, max_size=4), st.booleans())
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damage_is_an_error_or_harmless(tmp_path_factory, at, noise, mapped):
    data, path = model_file()[0], tmp_path_factory.mktemp("damage") / "model.bin"
    path.write_bytes(data[:at] + noise + data[at + len(noise) :])
    try:
        matrix = w2v.load(path, mmap=mapped).to_matrix(["cat", "cats"], missing="mean")
    except ValueError:
        return
    assert np.isfinite(matrix).all()


@pytest.mark.parametrize("source", ["fastText", "whole words"])
def test_gensim_reads_what_is_written(load, tmp_path, source):
    theirs = pytest.importorskip("gensim.models.fasttext")
    vectors, words = load(model_file()[0]), ["cat", "dog", *UNSEEN]
    if source == "whole words":
        vectors, words = w2v.WordVectors(vectors.words, vectors.matrix), words[:2]
    vectors.save(model := tmp_path / "model.w2v")
    path = str(tmp_path / "ft.bin")
    for _ in range(2):  # the second time, it replaces a file of its own kind
        assert not main(["convert", str(model), path, "--to", "fasttext"])
    for copy in (theirs.load_facebook_vectors(path), w2v.load(path)):
        assert_allclose([copy[word] for word in words], vectors.to_matrix(words), atol=1e-5)
    assert_allclose(w2v.load(path)["</s>"], vectors["</s>"], atol=1e-6)


def test_a_key_that_the_format_cannot_hold(tmp_path):
    with pytest.raises(ValueError, match="NUL"):
        w2v.WordVectors(["a\0b"], [[1.0]]).save(tmp_path / "a.bin", format="fasttext")
    assert not list(tmp_path.iterdir())
