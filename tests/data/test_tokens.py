"""A corpus that is read once."""

import pytest

import w2v

TEXT = ["The cat sat", "", "a cat sat on The cat", "alone"]


def test_words_are_counted():
    text = w2v.tokens(iter(TEXT), min_count=2)
    assert dict(zip(text.words, text.counts, strict=True)) == {"cat": 3, "The": 2, "sat": 2}
    assert (text.n_tokens, text.n_sentences) == (10, 3)
    assert w2v.tokens(text, words=["sat", "dog"]).counts.tolist() == [2, 0]
    assert w2v.tokens([]).words == w2v.tokens(TEXT, words=[]).words == []


@pytest.mark.parametrize("mode", ["cbow", "glove", "doc2vec"])
def test_it_trains_as_the_corpus_does_every_time(mode):
    text, keywords = w2v.tokens(TEXT), {"mode": mode, "epochs": 2}
    first = w2v.train(TEXT, split="whitespace", **keywords)
    assert w2v.train(text, **keywords) == first
    assert w2v.train(text, start_from=first, epochs=2) == w2v.train(
        TEXT, start_from=first, epochs=2
    )
    with pytest.raises(ValueError, match=r"w2v\.tokens gives whole keys"):
        w2v.train(text, split="natural")
