"""``aligned_to`` undoes a planted rotation, and shows a planted change of meaning."""

import numpy as np
import pytest

import w2v


def test_a_planted_rotation_is_undone(vectors):
    rotation, _ = np.linalg.qr(np.random.default_rng(1).standard_normal((21, 21)))
    turned = w2v.WordVectors(vectors.words[::-1], vectors.matrix[::-1] @ rotation)
    before = turned.matrix.copy()
    aligned = turned.aligned_to(w2v.WordVectors(vectors.words[:300], 3 * vectors.matrix[:300]))
    assert aligned.words == turned.words
    np.testing.assert_allclose(aligned.matrix[::-1], vectors.matrix, atol=1e-4)
    assert np.array_equal(turned.matrix, before)


@pytest.mark.parametrize("mode", ["cbow", "doc2vec"])
def test_a_planted_change_of_meaning_stands_out(stories, mode):
    swap = {"w50": "w130", "w130": "w50"}
    changed = [[swap.get(word, word) for word in text.split()] for text in stories(800, seed=1)[0]]
    options = {"mode": mode, "embed_dim": 10, "epochs": 10}
    earlier = w2v.train(stories(800)[0], **options)
    later = w2v.train(changed, **options, rand_seed=1).aligned_to(earlier)
    topical = [f"w{number}" for number in range(40, 200)]
    topical.sort(key=lambda word: later.similarity(word, earlier[word]))
    assert set(topical[:2]) == set(swap)


def test_the_copy_is_the_same_model(stories, tmp_path):
    texts, path = stories(100)[0], tmp_path / "run.w2v"
    w2v.train(texts, embed_dim=10, epochs=5, checkpoint=path)
    model = w2v.load(path)
    aligned = model.aligned_to(w2v.train(texts, embed_dim=10, epochs=5, rand_seed=1))
    assert not np.allclose(aligned.matrix, model.matrix, atol=0.01)
    assert (aligned.config, aligned.rules) == (model.config, model.rules)
    assert dict(aligned.predict_context("w50", 999)) == pytest.approx(
        dict(model.predict_context("w50", 999)), rel=1e-3
    )
    ours, theirs = aligned.embed(texts), model.embed(texts)
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-4)
    assert "checkpoint" not in aligned.record.metadata
    assert set(aligned.record.arrays) == {"output"}


def test_models_that_cannot_be_aligned(vectors):
    with pytest.raises(ValueError, match="21 numbers cannot be rotated onto vectors of 2"):
        vectors.aligned_to(w2v.WordVectors(["w1"], [[1, 2]]))
    with pytest.raises(ValueError, match="share no word"):
        vectors.aligned_to(w2v.WordVectors([1], vectors.matrix[:1]))
    with pytest.raises(TypeError, match="not str"):
        vectors.aligned_to("old.w2v")
    with pytest.warns(UserWarning, match="share only 5 words"):
        vectors.aligned_to(w2v.WordVectors(vectors.words[:5], vectors.matrix[:5]))
