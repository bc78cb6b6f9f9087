"""``embed`` follows its formula, and a row depends on nothing but its own text."""

import numpy as np
import pytest

import w2v
from w2v.data.rules import TextRules
from w2v.formats import Record
from w2v.formats.ngrams import Ngrams
from w2v.vectors import embedding
from w2v.vectors.texts import batches

RNG = np.random.default_rng(0)
WORDS = [f"w{row}" for row in range(700)]
TEXTS = [[WORDS[i] for i in RNG.integers(700, size=RNG.integers(1, 30))] for _ in range(1100)]
COUNTS = 10**6 // np.arange(1, 701)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def skewed(vectors):
    """Vectors with a common direction and an uneven spread, as trained ones have."""
    mixing = np.random.default_rng(1).standard_normal((21, 21))
    return w2v.WordVectors(WORDS, unit(vectors.matrix) @ mixing + 1, COUNTS)


def test_the_formula(skewed):
    shares, half = COUNTS / COUNTS.sum(), embedding.USUAL_SHARES / 700
    weights, words = half / (half + shares), unit(skewed.matrix.astype(float))
    mass = shares * weights / (shares @ weights)
    centred = words - mass @ words
    variances, axes = np.linalg.eigh(centred.T * mass @ centred)
    variances += (embedding.LEAST_VARIANCE + 21 * mass @ mass) * variances.mean()
    table = weights[:, None] * centred @ axes / np.sqrt(variances) @ axes.T
    expected = unit(np.array([table[[int(w[1:]) for w in text]].sum(axis=0) for text in TEXTS]))
    rows = skewed.embed(TEXTS)
    assert rows.dtype == np.float32
    np.testing.assert_allclose(rows, expected, atol=5e-3)  # the moments come from a sample


def test_a_row_has_the_same_bits_in_any_company(skewed):
    rows = skewed.embed(TEXTS)
    assert np.array_equal(skewed.embed(iter(TEXTS[::-1])), rows[::-1])
    assert np.array_equal(skewed.embed(map(" ".join, TEXTS[3:10])), rows[3:10])
    assert all(np.array_equal(skewed.embed([TEXTS[at]])[0], rows[at]) for at in range(0, 1100, 50))


def test_the_whitening_makes_no_rounding_error(skewed):
    rows, _ = skewed._embedder._means(TEXTS)
    whitening = skewed._embedder._whitening
    exact = (rows * 2**26).astype(np.int64) @ (whitening * 2**26).astype(np.int64)
    assert np.array_equal((rows @ whitening * 2**52).astype(np.int64), exact)


def test_long_texts_are_not_all_held_at_once(skewed, monkeypatch):
    expected = skewed.embed(TEXTS), skewed.mean_vectors(TEXTS)
    monkeypatch.setattr("w2v.vectors.texts.BATCH_LENGTH", 50)
    assert max(sum(map(len, batch)) for batch in batches(TEXTS)) < 80
    assert np.array_equal((skewed.embed(TEXTS), skewed.mean_vectors(TEXTS)), expected)


def test_empty_texts_keep_their_places(skewed):
    rows = skewed.embed(["", "w1 w2", [], " \n"])
    assert rows.any(axis=1).tolist() == [False, True, False, False]
    assert skewed.embed([]).shape == (0, 21)
    with pytest.warns(UserWarning, match="1 of 1,102 texts .* text 1101: 'yak'"):
        assert not skewed.embed([*TEXTS, "", "yak"])[-1].any()


def test_unknown_words_and_zero_vectors_do_not_count(skewed):
    matrix = skewed.matrix.copy()
    matrix[5] = 0
    rows = w2v.WordVectors(WORDS, matrix, COUNTS).embed(["w1 w9", "w1 w5 yak w9"])
    assert np.array_equal(rows[0], rows[1])


def test_without_counts_the_order_of_the_rows_stands_in(skewed):
    imported = w2v.WordVectors(WORDS, skewed.matrix)
    np.testing.assert_allclose(imported.embed(TEXTS), skewed.embed(TEXTS), atol=5e-3)
    words = sorted(WORDS)
    by_name = w2v.WordVectors(words, skewed.to_matrix(words))
    evenly = w2v.WordVectors(words, by_name.matrix, np.ones(700, int))
    assert np.array_equal(by_name.embed(TEXTS), evenly.embed(TEXTS))


def test_texts_are_read_as_in_training(vectors):
    rules = TextRules("natural", phrases=((("new", "york"),),)).to_dict()
    record = Record(
        ["new", "york", "new_york", "cat"], vectors.matrix[:4], metadata={"text": rules}
    )
    rows = w2v.WordVectors.from_record(record).embed(["New York, CAT!", ["new_york", "Cat"], "new"])
    assert np.array_equal(rows[0], rows[1])
    assert not np.array_equal(rows[0], rows[2])


def test_unseen_words_are_composed_and_count_as_rare(skewed):
    ngrams = Ngrams(2, 3, np.random.default_rng(2).standard_normal((50, 21), np.float32), 50)
    model = w2v.WordVectors.from_record(ngrams.stored_in(skewed.record))
    assert np.array_equal(model.embed(TEXTS), skewed.embed(TEXTS))
    matrix = np.vstack([skewed.matrix, model["yak"]])
    listed = w2v.WordVectors([*WORDS, "yak"], matrix, np.append(COUNTS, 0))
    np.testing.assert_allclose(model.embed(["w0 yak w9"]), listed.embed(["w0 yak w9"]), atol=5e-3)
    turned = model.aligned_to(w2v.WordVectors(WORDS, skewed.matrix[:, ::-1]))
    np.testing.assert_allclose(turned["yak"], model["yak"][::-1], atol=1e-4)


def test_integer_keys_and_tiny_models():
    items = w2v.WordVectors([7, 3, 9], [[1, 0], [0.9, 0.1], [-1, 0.2]])
    a, b, c = items.embed(np.array([[7, 7], [3, 3], [9, 9]]))
    assert a @ b > 0 > a @ c
    assert np.array_equal(w2v.WordVectors(["z", "b", "c"], items.matrix).embed(["b b"])[0], b)
    np.testing.assert_allclose(w2v.WordVectors(["a"], [[3, 4]]).embed(["a"]), [[0.6, 0.8]])


@pytest.mark.parametrize(
    ("texts", "options", "error", "message"),
    [
        ("w1 w2", {}, TypeError, "must be a list"),
        ({"w1": "w2"}, {}, TypeError, "not a dict"),
        ({"w1", "w2"}, {}, TypeError, "not a set"),
        (["w1", None], {}, TypeError, "text 1 is None"),
        (["w1"], {"unit": "file"}, ValueError, "unit= applies to a file"),
    ],
)
def test_bad_texts(skewed, texts, options, error, message):
    with pytest.raises(error, match=message):
        skewed.embed(texts, **options)


def test_a_string_that_names_a_file_is_a_text_and_is_pointed_out(skewed, tmp_path):
    (path := tmp_path / "note.txt").write_text(skewed.words[0])
    with pytest.warns(UserWarning, match="pathlib.Path|no known word") as caught:
        rows = skewed.embed([str(path), skewed.words[0]])
    assert "to read the file, pass a pathlib.Path" in str(caught[0].message)
    assert not np.array_equal(rows[0], rows[1])


def test_a_damaged_model_is_named(skewed):
    matrix = skewed.matrix.copy()
    matrix[3] = np.nan
    with pytest.raises(ValueError, match="'w3'"):
        w2v.WordVectors.from_record(Record(WORDS, matrix)).embed(["w3"])
