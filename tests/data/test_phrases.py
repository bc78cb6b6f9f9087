from collections import Counter
from itertools import chain, pairwise
from math import log

import numpy as np
import pytest

from w2v.data.reader import read_corpus


def planted(seed, n_lines):
    rng = np.random.default_rng(seed)
    pieces = [f"w{i}" for i in range(60)] + ["new york", "new york city", "new", "ha ha ha"]
    pieces += [f"w{i} v{i % 7}" for i in range(20)]
    return [" ".join(rng.choice(pieces, rng.integers(2, 12))) for _ in range(n_lines)]


def plain_phrases(sentences):
    words = Counter(chain.from_iterable(sentences))
    pairs = Counter(chain.from_iterable(map(pairwise, sentences)))
    total = words.total()
    return {
        (a, b)
        for (a, b), n in pairs.items()
        if n >= 5 and log(n * total / (words[a] * words[b])) / -log(n / total) >= 0.5
    }


@pytest.mark.parametrize("seed", range(4))
def test_phrases_are_exactly_the_pairs_that_score(tiny_buffers, sentences_of, seed):
    lines = planted(seed, 100 + 50 * seed)
    corpus, rules = read_corpus(lines, phrases=2, min_count=1, threads=1 + seed // 3)
    assert set(rules.phrases[0]) == plain_phrases([line.split() for line in lines])
    assert sentences_of(corpus) == rules.tokens_batch(lines)
    in_order = Counter(chain.from_iterable(sentences_of(corpus))).most_common()
    assert corpus.words == [word for word, _ in in_order]


def test_each_pass_makes_longer_phrases():
    lines = planted(0, 1000)
    once, twice = (read_corpus(lines, phrases=passes) for passes in (True, 2))
    assert once[1].tokens("w30 New York City") == ["w30", "new_york", "city"]
    assert twice[1].tokens("w30 New York City") == ["w30", "new_york_city"]
    assert "new_york_city" in twice[0].words


def test_no_phrase_crosses_a_sentence_or_is_rare():
    for lines in ([f"york w{i} new" for i in range(50)], ["hong kong"] * 4):
        assert read_corpus(lines, phrases=3, min_count=1)[1].phrases == ()


def test_integer_ids_have_no_phrases():
    with pytest.raises(ValueError, match="not integer ids"):
        read_corpus([[1, 2]] * 9, phrases=1)
