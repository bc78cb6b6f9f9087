"""Measure what a small update at default settings does to old words, and gives to new ones.

A hundred words of middling frequency are held out of CORPUS with the lines they occur in. A model
of the rest is then updated with all those lines, with each of some words' lines alone, and with
the start of OTHER, a text of another kind. Old words are scored by the mean Spearman of
WordSim-353 and SimLex-999, from the copies that gensim ships. A new word is scored by how many of
its 20 nearest old words are those that it has in a model of the whole corpus; "no update" gives
that figure for old words of the same frequency, which is the most to hope for.
"""

import argparse
import random
from collections import Counter
from itertools import chain, islice

import numpy as np
from scoring import DATA

import w2v


def similarity(vectors: w2v.WordVectors, words: list[str]) -> float:
    names = "wordsim353.tsv", "simlex999.txt"
    return np.mean([vectors.evaluate(DATA / name, within=words).spearman for name in names])


def agreement(a: w2v.WordVectors, b: w2v.WordVectors, words: list[str], among: list[str]) -> float:
    ours, theirs = (v.most_similar_batch(words, 20, within=among) for v in (a, b))
    pairs = zip(ours, theirs, strict=True)
    return np.mean([len(dict(x).keys() & dict(y).keys()) / 20 for x, y in pairs])


def compare(lines: list[list[str]], other: list[list[str]], mode: str, n_alone: int) -> None:
    counts = Counter(chain.from_iterable(lines))
    middling = sorted(word for word, n in counts.items() if 60 <= n <= 150 and word.isalpha())
    held = random.Random(0).sample(middling, 100)
    is_old = set(held).isdisjoint
    update = [line for line in lines if not is_old(line)]
    base = w2v.train([line for line in lines if is_old(line)], mode=mode)
    whole = w2v.train(lines, mode=mode, rand_seed=1)
    old = [word for word in base.words if word in whole]
    peers = [word for word in middling if word in base][::10]

    def row(start: str, text: str, models: list[w2v.WordVectors], new: list[list[str]]) -> None:
        found = [agreement(m, whole, words, old[:8000]) for m, words in zip(models, new)]  # noqa: B905
        score = np.mean([similarity(model, old) for model in models[:3]])
        shown = f"{np.mean(found):.2f}" if found else ""
        print(f"| {mode} | {start} | {text} | {score:.3f} | {shown} |", flush=True)

    row("", "no update", [base], [peers])
    for name, start in ((".w2v", base), (".vec", w2v.WordVectors(base.words, base.matrix))):
        texts = [[line for line in update if word in line] for word in held[:n_alone]]
        models = [w2v.train(text, start_from=start, mode=mode) for text in texts]
        row(name, "one new word's lines", models, [[word] for word in held[:n_alone]])
        for text, kind, new in ((update, "with the new words", [held]), (other, "of OTHER", [])):
            model = w2v.train(text, start_from=start, mode=mode)
            row(name, f"{sum(map(len, text)):,} words {kind}", [model], new)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", metavar="CORPUS", help="lower-case words between spaces")
    parser.add_argument("other", metavar="OTHER")
    parser.add_argument("--modes", nargs="+", default=["cbow", "skip-gram"])
    parser.add_argument("--alone", type=int, default=10, help="words to add one at a time")
    args = parser.parse_args()
    with open(args.corpus, encoding="utf-8") as corpus, open(args.other, encoding="utf-8") as other:
        lines, others = ([line.split() for line in f] for f in (corpus, islice(other, 3000)))

    print("| Mode | Start | Update | Old words | New words |")
    print("|---|---|---|---:|---:|")
    for mode in args.modes:
        compare(lines, others, mode, args.alone)


if __name__ == "__main__":
    main()
