"""Time queries, evaluation and export beside gensim, on random vectors.

    python benchmarks/queries.py --words 100000 1000000

Each time is the best of several turns, taken in alternation. On long jobs gensim does only a
sample and its time is scaled up; the table says where. Answers are compared before timing.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

import w2v

ANALOGIES, PAIRS = datapath("questions-words.txt"), datapath("simlex999.txt")
WORKLOAD = """
import sys, w2v
vectors = w2v.load(sys.argv[1])
vectors.most_similar("king")
vectors.most_similar_batch(vectors.words[:1000])
vectors.evaluate(sys.argv[2])
"""


def make_vectors(size, dim):
    """Give every word of the test sets a row, so that each question is attempted."""
    text = Path(ANALOGIES).read_text() + Path(PAIRS).read_text()
    known = list(dict.fromkeys(text.lower().split()))
    words = (known + [f"word{row}" for row in range(size)])[:size]
    ours = w2v.WordVectors(words, np.random.default_rng(0).standard_normal((size, dim), "f4"))
    theirs = KeyedVectors(dim)
    theirs.vectors, theirs.index_to_key = ours.matrix.copy(), words
    theirs.key_to_index = {word: row for row, word in enumerate(words)}
    return ours, theirs


def jobs(ours, theirs, folder, sample):
    """Yield (name, our call, gensim's call, how to scale its time if it does a sample)."""
    words, rng = ours.words, np.random.default_rng(1)
    batch = [words[row] for row in rng.integers(len(words), size=1000)]
    texts = [[words[row] for row in rows] for rows in rng.integers(len(words), size=(1000, 20))]
    for word, ranking in zip(batch[:5], ours.most_similar_batch(batch[:5]), strict=True):
        assert [key for key, _ in ranking] == [key for key, _ in theirs.most_similar(word)]
    questions = [line for line in Path(ANALOGIES).read_text().splitlines() if line[0] != ":"]
    few = folder / "sample.txt"
    few.write_text("\n".join([": sample", *rng.choice(questions, 4 * sample, replace=False)]))
    none = folder / "none.txt"
    none.write_text(": none\n? ? ? ?\n")
    setup = min(seconds(lambda: theirs.evaluate_word_analogies(none)) for _ in range(3))
    a, b, c = batch[:3]

    yield "`most_similar`", lambda: ours.most_similar(a), lambda: theirs.most_similar(a), None
    yield (
        "`most_similar`, within 30,000",
        lambda: ours.most_similar(a, within=30_000),
        lambda: theirs.most_similar(a, restrict_vocab=30_000),
        None,
    )
    yield (
        "`most_similar_batch`, 1,000 words",
        lambda: ours.most_similar_batch(batch),
        lambda: [theirs.most_similar(word) for word in batch[:sample]],
        lambda taken: taken * len(batch) / sample,
    )
    yield "`analogy`", lambda: ours.analogy(a, b, c), lambda: theirs.most_similar([b, c], [a]), None
    yield (
        "`analogy`, 3CosMul",
        lambda: ours.analogy(a, b, c, method="3cosmul"),
        lambda: theirs.most_similar_cosmul([b, c], [a]),
        None,
    )
    yield (
        "`evaluate`, questions-words.txt",
        lambda: ours.evaluate(ANALOGIES),
        lambda: theirs.evaluate_word_analogies(few),
        lambda taken: setup + (taken - setup) * len(questions) / (4 * sample),
    )
    yield (
        "`evaluate`, SimLex-999",
        lambda: ours.evaluate(PAIRS),
        lambda: theirs.evaluate_word_pairs(PAIRS),
        None,
    )
    yield "`vectors[word]`", lambda: ours[a], lambda: theirs[a], None
    yield "`word in vectors`", lambda: a in ours, lambda: a in theirs, None
    yield "`similarity`", lambda: ours.similarity(a, b), lambda: theirs.similarity(a, b), None
    yield (
        "`odd_one_out`",
        lambda: ours.odd_one_out(batch[:5]),
        lambda: theirs.doesnt_match(batch[:5]),
        None,
    )
    yield (
        "`mean_vector`, 20 words",
        lambda: ours.mean_vector(texts[0]),
        lambda: theirs.get_mean_vector(texts[0]),
        None,
    )
    yield (
        "`mean_vectors`, 1,000 texts",
        lambda: ours.mean_vectors(texts),
        lambda: np.array([theirs.get_mean_vector(text) for text in texts]),
        None,
    )
    yield "`to_matrix`, 1,000 words", lambda: ours.to_matrix(batch), lambda: theirs[batch], None


def seconds(call):
    """Time one call, repeating it if it is too quick to time alone."""
    repeats = 1
    while True:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        if (taken := time.perf_counter() - start) > 1e-3:
            return taken / repeats
        repeats *= 10


def peak_memory(*arguments):
    """Run Python, and give the most resident memory seen in it, mapped pages included."""
    peak = 0
    with psutil.Popen([sys.executable, *map(str, arguments)]) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.001)
    assert process.returncode == 0
    return peak


def show(taken):
    unit, name = next((u for u in ((1, "s"), (1e-3, "ms")) if taken >= u[0]), (1e-6, "µs"))
    return f"{taken / unit:.3g} {name}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--words", type=int, nargs="+", default=[100_000])
    parser.add_argument("--dim", type=int, default=300)
    parser.add_argument("--rows", nargs="+", default=[""], help="only rows that contain these")
    parser.add_argument("--sample", type=int, default=50, help="gensim's share of 1,000 queries")
    parser.add_argument("--turns", type=int, default=3)
    args = parser.parse_args()

    def wanted(name):
        return any(part in name for part in args.rows)

    for size in args.words:
        ours, theirs = make_vectors(size, args.dim)
        print(f"\n| {size:,} x {args.dim} | w2v | gensim | speed-up |\n|---|--:|--:|--:|")
        with tempfile.TemporaryDirectory() as folder:
            for name, our, their, scale in jobs(ours, theirs, Path(folder), args.sample):
                if wanted(name):
                    turns = args.turns * (1 if scale or "evaluate" in name else 10)
                    mine, other = np.min([(seconds(our), seconds(their)) for _ in range(turns)], 0)
                    other, note = (scale(other), " (scaled)") if scale else (other, "")
                    print(f"| {name} | {show(mine)} | {show(other)}{note} | {other / mine:.1f}x |")
            path = Path(folder, "vectors.w2v")
            if wanted("w2v similar") or wanted("memory"):
                ours.save(path)
            if wanted("w2v similar"):
                command = [sys.executable, "-m", "w2v", "similar", path, "king"]
                run = partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
                taken = min(seconds(run) for _ in range(args.turns))
                print(f"| `w2v similar`, start to exit, file cached | {show(taken)} | | |")
            if wanted("memory"):
                idle = peak_memory("-c", "import w2v, time; w2v.load; time.sleep(0.1)")
                ratio = (peak_memory("-c", WORKLOAD, path, ANALOGIES) - idle) / ours.matrix.nbytes
                print(f"| memory added by load, batch and evaluate | {ratio:.2f}x the matrix | | |")


if __name__ == "__main__":
    main()
