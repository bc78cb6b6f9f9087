"""Parity on corpora and settings that were never recorded.

The yardstick is the original's algorithm in plain Python, sharing no code with w2v: a whole
Mersenne Twister for each negative, a linear search, one number at a time.
"""

import json
import math
import random
from itertools import accumulate, count
from pathlib import Path

import numpy as np
import pytest

from w2v import Word2Vec, demo

pytestmark = pytest.mark.filterwarnings("ignore:with one epoch", "ignore:nothing was learned")


def mt19937(seed):
    x = [seed % 2**32]
    for i in range(1, 624):
        x.append((1812433253 * (x[-1] ^ (x[-1] >> 30)) + i) & 0xFFFFFFFF)
    for n in count():
        y = (x[n] & 0x80000000) | (x[n + 1] & 0x7FFFFFFF)
        z = x[n + 397] ^ (y >> 1) ^ (0x9908B0DF if y % 2 else 0)
        x.append(z)
        z ^= z >> 11
        z ^= (z << 7) & 0x9D2C5680
        z ^= (z << 15) & 0xEFC60000
        yield z ^ (z >> 18)


def unit_draw(generator):
    return min(float(next(generator) + next(generator) * 2**32) / 2**64, 1 - 2**-53)


def plain_sum(terms):
    total = 0.0
    for term in terms:  # the built-in sum compensates for rounding from Python 3.12 on
        total += term
    return total


def plain_dot(u, v):
    return plain_sum(a * b for a, b in zip(u, v, strict=True))


class PlainWord2Vec:
    def __init__(self, vocab_size, config):
        self.config, self.ids, self.dims = config, range(vocab_size), range(config.embed_dim)
        limit, generator = math.sqrt(6 / (vocab_size + config.embed_dim)), mt19937(config.rand_seed)
        self.w_in, self.w_out = (
            [[unit_draw(generator) * (limit + limit) - limit for _ in self.dims] for _ in self.ids]
            for _ in range(2)
        )
        self.seeds = count(2 * config.rand_seed)

    def train(self, sentences):
        config, total, samples = self.config, 0.0, 0
        words = [word for sentence in sentences for word in sentence]
        self.bounds = list(accumulate(math.pow(words.count(i), 0.75) for i in self.ids))
        for epoch in range(config.epochs):
            p = epoch / (config.epochs - 1) if config.epochs > 1 else 1
            self.rate = config.learning_rate * (1 - p) + config.min_learning_rate * p
            for sentence in sentences:
                for i, centre in enumerate(sentence):
                    window = [
                        word
                        for j, word in enumerate(sentence)
                        if 0 < abs(i - j) <= config.window_size
                    ]
                    if config.mode == "skip-gram":
                        losses = [plain_sum(self.skip_gram(centre, word)) for word in window]
                    else:
                        losses = [plain_sum(self.cbow(centre, window))] if window else []
                    total, samples = plain_sum([total, *losses]), samples + len(losses)
        return (total / samples if samples else 0.0), samples

    def targets(self, centre, positive):
        yield self.w_out[positive], True
        for _ in range(self.config.negative_num):
            point = unit_draw(mt19937(next(self.seeds))) * self.bounds[-1]
            word = next((i for i in self.ids if self.bounds[i] > point), self.ids[-1])
            if word in (centre, positive):
                word = next((i for i in self.ids if i not in (centre, positive)), centre)
            yield self.w_out[word], False

    def loss_and_step(self, score, positive):
        s = 1.0 if score > 20 else 0.0 if score < -20 else 1 / (1 + math.exp(-score))
        if positive:
            return -math.log(max(s, 1e-12)), (1 - s) * self.rate
        return -math.log(max(1 - s, 1e-12)), -s * self.rate

    def skip_gram(self, centre, word):
        u = self.w_in[centre]
        for v, positive in self.targets(centre, word):
            loss, g = self.loss_and_step(plain_dot(u, v), positive)
            for d in self.dims:
                u[d] += g * v[d]
                v[d] += g * u[d]
            yield loss

    def cbow(self, centre, window):
        q = 1 / len(window)
        h = [plain_sum(self.w_in[word][d] for word in window) * q for d in self.dims]
        for v, positive in self.targets(centre, centre):
            loss, g = self.loss_and_step(plain_dot(h, v), positive)
            for d in self.dims:
                v[d] += g * h[d]
                for word in window:
                    self.w_in[word][d] += (g * v[d]) * q
            yield loss

    def cosine(self, a, b):
        u, v = self.w_in[a], self.w_in[b]
        return plain_dot(u, v) / (math.sqrt(plain_dot(u, u)) * math.sqrt(plain_dot(v, v)))


@pytest.mark.parametrize("name", ["second_train", "clamp_big_seed", "tiny_cbow"])
def test_the_yardstick_matches_the_recordings(name):
    case = json.loads((Path(__file__).parents[1] / f"reference/train/{name}.json").read_bytes())
    config = Word2Vec.Config(**case["config"] | {"mode": Word2Vec.Mode[case["config"]["mode"]]})
    plain = PlainWord2Vec(case["vocab_size"], config)
    for call in case["calls"]:
        expected = call["average_loss"], call["pair_count"]
        assert plain.train(call["sentences"]) == pytest.approx(expected, rel=1e-10)
        np.testing.assert_allclose(plain.w_in, call["w_in"], rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize("seed", range(40))
def test_training_is_bit_equal(seed):
    rng = random.Random(seed)
    vocab_size = rng.choice([1, 2, 3, 7, 16, 41])
    config = Word2Vec.Config(
        embed_dim=rng.choice([1, 2, 5, 8, 19]),
        window_size=rng.choice([1, 2, 3, 2**31 - 1]),
        negative_num=rng.randint(1, 3),
        epochs=rng.randint(1, 3),
        learning_rate=rng.uniform(0.01, 0.3),
        min_learning_rate=rng.choice([0, 0.0001, 0.1]),
        # The middle two make the negatives' seeds cross 2**31 and 2**32.
        rand_seed=rng.choice([rng.randrange(-(2**31), 2**31), 2**30 - 9, -9, -(2**31)]),
        mode=["skip-gram", "cbow"][seed % 2],
    )
    model, plain = Word2Vec(vocab_size, config), PlainWord2Vec(vocab_size, config)
    for _ in range(2):
        lengths = [rng.randint(2, 7), rng.randint(0, 2), rng.randint(0, 5)]
        sentences = [rng.choices(range(vocab_size), k=length) for length in lengths]
        stats = model.train(sentences)
        assert (stats.average_loss, stats.pair_count) == plain.train(sentences)
        assert model.input_embeddings.tolist() == plain.w_in
        assert model.output_embeddings.tolist() == plain.w_out
    others = [(i, plain.cosine(0, i)) for i in range(1, vocab_size)]
    assert model.most_similar(0, 4) == sorted(others, key=lambda pair: -pair[1])[:4]


@pytest.mark.parametrize("mode", ["skip-gram", "cbow"])
def test_demo_on_another_corpus_with_other_flags(mode, tmp_path, capsys):
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("Owls hunt\nfoxes hunt mice, owls hunt mice\n\nmice eat apples")
    words = ["owls", "hunt", "foxes", "mice", "eat", "apples"]
    settings = {"embed_dim": 5, "window_size": 3, "negative_num": 2, "epochs": 3}
    settings |= {"learning_rate": 0.25, "rand_seed": -77, "mode": mode}
    plain = PlainWord2Vec(6, Word2Vec.Config(**settings))
    loss, pairs = plain.train([[0, 1], [2, 1, 3, 0, 1, 3], [3, 4, 5]])
    nearest = max(range(1, 6), key=lambda i: plain.cosine(0, i))

    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    flags += ["--query-word", "OWLS", "--compare-word", "Mice", "--top-k", "1", "--show-pairs"]
    assert demo.main(["--corpus-file", str(corpus), *flags]) == 0
    assert capsys.readouterr().out.splitlines() == [
        f"vocab_size=6 embed_dim=5 mode={mode}",
        "Sample skip-gram pairs (center -> context):",
        "  owls -> hunt",
        "  hunt -> owls",
        f"trained pairs={pairs} average_loss={loss:g}",
        'Most similar to "OWLS":',
        f"  {words[nearest]}  cos={plain.cosine(0, nearest):g}",
        f'cos("OWLS", "Mice") = {plain.cosine(0, 3):g}',
        f'cos("OWLS", "apples") = {plain.cosine(0, 5):g}',
    ]
