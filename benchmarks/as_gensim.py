"""Time the same calls on w2v.gensim and on gensim, and training beside w2v.train.

python benchmarks/as_gensim.py CORPUS [--rows 1000 200000] [--words 28000 500000] [--gensim]
"""

import argparse
import pickle
import statistics
import tempfile
import time
from pathlib import Path

import gensim.models as theirs
import numpy as np

import w2v
from w2v import gensim as ours

SETTINGS = {
    "split": "whitespace", "min_count": 5, "window_size": 5, "negative_num": 5, "epochs": 5,
    "learning_rate": 0.025, "subsample": 1e-3, "noise_exponent": 0.75, "table": "input",
}  # fmt: skip
BATCHES = 1, 10, 100, 1000, 10_000  # sentences
SOME = [f"w{row}" for row in range(20)]
CALLS = {
    "wv[key]": lambda wv: wv["w7"],
    "wv[keys]": lambda wv: wv[SOME],
    "key in wv": lambda wv: "w7" in wv,
    "get_vector, norm": lambda wv: wv.get_vector("w7", norm=True),
    "similarity": lambda wv: wv.similarity("w7", "w8"),
    "n_similarity": lambda wv: wv.n_similarity(SOME[:3], SOME[3:6]),
    "get_mean_vector": lambda wv: wv.get_mean_vector(SOME),
    "doesnt_match": lambda wv: wv.doesnt_match(SOME[:4]),
    "most_similar_to_given": lambda wv: wv.most_similar_to_given("w77", SOME),
    "most_similar": lambda wv: wv.most_similar("w7"),
    "most_similar, analogy": lambda wv: wv.most_similar(["w7", "w8"], ["w9"]),
    "most_similar, topn=None": lambda wv: wv.most_similar("w7", topn=None),
    "most_similar_cosmul": lambda wv: wv.most_similar_cosmul(["w7", "w8"], ["w9"]),
    "distances": lambda wv: wv.distances("w7"),
    "rank": lambda wv: wv.rank("w7", "w8"),
    "get_normed_vectors": lambda wv: wv.get_normed_vectors(),
    "wv[key] = vector": lambda wv: wv.__setitem__("w7", wv["w7"]),
    "pickling": lambda wv: pickle.loads(pickle.dumps(wv)),
    "save": lambda wv: wv.save(wv.path),
    "load": lambda wv: wv.load(wv.path),
    "save_word2vec_format": lambda wv: wv.save_word2vec_format(wv.path, binary=True),
    "load_word2vec_format": lambda wv: wv.load_word2vec_format(wv.path, binary=True),
    "most_similar, after vectors": lambda wv: wv.most_similar([wv.vectors[7]]),
}


def seconds(call, *arguments, budget=0.0):
    """Repeat a call until the budget is spent, and give its mean time."""
    start, n = time.perf_counter(), 0
    while not n or time.perf_counter() - start < budget:
        for _ in range(n + 1):
            call(*arguments)
        n += n + 1
    return (time.perf_counter() - start) / n


def time_calls(n_rows, runs, folder):
    matrix = np.random.default_rng(0).standard_normal((n_rows, 100), np.float32)
    pair = [library.KeyedVectors(100) for library in (ours, theirs)]
    for name, wv in zip("ab", pair, strict=True):
        wv.add_vectors([f"w{row}" for row in range(n_rows)], matrix)
        wv.expandos["count"], wv.path = np.arange(n_rows, 0, -1), str(Path(folder, name))
    print(f"\n{n_rows:,} rows, in microseconds: w2v.gensim, gensim, ratio")
    for name, call in CALLS.items():
        turns = []
        for _ in range(runs):
            time.sleep(n_rows * 1e-6)  # BLAS's threads spin for a while after a large product
            turns.append([seconds(call, wv, budget=0.01) for wv in pair])
        a, b = np.min(turns, axis=0)
        print(f"{name:28}{a * 1e6:12,.2f}{b * 1e6:12,.2f}{b / a:8.2f}")


def time_batches(n_words, runs):
    """Time ``train`` on a few sentences of 20 words, whose counts follow Zipf's law."""
    counts, rng = 5 * n_words // np.arange(1, n_words + 1), np.random.default_rng(0)
    words = np.array([f"w{row}" for row in range(n_words)])
    print(f"\ntrain in a model of {n_words:,} words, in milliseconds: w2v.gensim, gensim, ratio")
    for name, keywords in {"negative": {}, "hs": {"hs": 1, "negative": 0}}.items():
        pair = [library.Word2Vec(**keywords) for library in (ours, theirs)]
        for model in pair:
            model.build_vocab_from_freq(dict(zip(words.tolist(), counts.tolist(), strict=True)))
        for size in BATCHES:
            batch = rng.choice(words, (size, 20), p=counts / counts.sum()).tolist()
            turns = [[seconds(on_batch, model, batch) for model in pair] for _ in range(5 * runs)]
            a, b = np.min(turns, axis=0)
            print(f"{name:10}{size:8,} sentences{a * 1e3:12.2f}{b * 1e3:12.2f}{b / a:8.2f}")


def on_batch(model, batch):
    model.train(batch, total_examples=len(batch), epochs=1)


def in_two_calls(corpus, sg):
    model = ours.Word2Vec(sg=sg)
    model.build_vocab(corpus_file=corpus)
    model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=5)


def on_lists(sentences, sg):
    model = ours.Word2Vec(sg=sg)
    model.build_vocab(sentences)
    model.train(sentences, total_examples=model.corpus_count, epochs=5)


def time_training(corpus, runs, with_gensim):
    print("\nin seconds: w2v.train, Word2Vec(corpus_file=), build_vocab and train;")
    print("on token lists: w2v.train, build_vocab and train; gensim")
    sentences = list(ours.LineSentence(corpus))
    for sg, mode in enumerate(("cbow", "skip-gram")):
        calls = [
            lambda sg, mode: w2v.train(corpus, mode=mode, **SETTINGS),
            lambda sg, mode: ours.Word2Vec(corpus_file=corpus, sg=sg),
            lambda sg, mode: in_two_calls(corpus, sg),
            lambda sg, mode: w2v.train(sentences, mode=mode, **SETTINGS),
            lambda sg, mode: on_lists(sentences, sg),
        ]
        turns = [[seconds(call, sg, mode) for call in calls] for _ in range(runs)]
        times = [statistics.median(column) for column in zip(*turns, strict=True)]
        if with_gensim:
            times.append(seconds(lambda sg: theirs.Word2Vec(corpus_file=corpus, sg=sg), sg))
        print(f"{mode:10}", *(f"{value:8.2f}" for value in times), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--rows", type=int, nargs="*", default=[1000, 200_000])
    parser.add_argument("--words", type=int, nargs="*", default=[28_000, 500_000])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--gensim", action="store_true", help="train with gensim too")
    parser.add_argument("--no-training", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for n_rows in options.rows:
            time_calls(n_rows, options.runs, folder)
    for n_words in options.words:
        time_batches(n_words, options.runs)
    if not options.no_training:
        time_training(options.corpus, options.runs, options.gensim)


if __name__ == "__main__":
    main()
