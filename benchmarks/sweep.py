"""Vary one thing at a time, and time the training call beside gensim's, imports left out.

    python benchmarks/sweep.py corpus.txt --axes dimension window

The centre is the yardstick of training.py, on the corpus's first million words.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from gensim.models import FastText, Word2Vec
from training import settings

import w2v

AXES = {
    "dimension": (16, 50, 100, 128, 300, 1000),
    "window": (2, 15),
    "negatives": (1, 15),
    "vocabulary": (1000, 100_000, 2_000_000),
    "sentence": (3, 1000, "endless"),
    "words": (1000, 10_000, 100_000),
    "subwords": ((3, 6), (5, 5)),
    "input": ("token lists", "id arrays"),
}
KEYWORDS = {
    "dimension": ("embed_dim", "vector_size"),
    "window": ("window_size", "window"),
    "negatives": ("negative_num", "negative"),
}


def first_words(lines: list[list[str]], n_tokens: int) -> list[list[str]]:
    return lines[: 1 + int(np.searchsorted(np.cumsum([len(line) for line in lines]), n_tokens))]


def cut(words: list[str], length: int) -> list[list[str]]:
    return [words[start : start + length] for start in range(0, len(words), length)]


def sentences_for(axis: str, value, lines: list[list[str]]) -> list[list[str]]:
    words = [word for line in lines for word in line]
    if axis == "words":
        return first_words(lines, value)
    if axis == "sentence":
        return cut(words, len(words) if value == "endless" else value)
    if axis == "vocabulary":  # every word once, and as many again by Zipf's law
        random = np.random.default_rng(0)
        drawn = (value ** random.random(max(value, len(words) - value))).astype(int) - 1
        return cut([f"w{i}" for i in random.permutation(np.r_[np.arange(value), drawn])], 20)
    return lines


def seconds(function, *args, **keywords) -> float:
    start = time.perf_counter()
    function(*args, **keywords)
    return time.perf_counter() - start


def cell(axis: str, value, mode: str, sentences: list, path: Path, args) -> str:
    ours, theirs = settings(mode, 100, "negative-sampling")
    ours |= {"threads": args.threads, "epochs": args.epochs, "progress": False}
    theirs |= {"workers": args.threads, "epochs": args.epochs, "corpus_file": str(path)}
    source, trainer = path, Word2Vec
    if axis in KEYWORDS:
        ours[KEYWORDS[axis][0]] = theirs[KEYWORDS[axis][1]] = value
    elif axis in ("vocabulary", "words"):
        ours["min_count"] = theirs["min_count"] = 1
    elif axis == "subwords":
        ours["subwords"], trainer = value, partial(FastText, bucket=args.buckets)
        theirs["min_n"], theirs["max_n"] = value
    elif axis == "input":
        source = theirs["sentences"] = sentences
        del theirs["corpus_file"]
        if value == "id arrays":
            ids = {}
            theirs["sentences"] = [[ids.setdefault(w, len(ids)) for w in s] for s in sentences]
            source = [np.array(sentence) for sentence in theirs["sentences"]]
    before = seconds(w2v.train, source, **ours)
    peer = seconds(trainer, **theirs)
    if peer < 0.5:
        peer = median([peer, *(seconds(trainer, **theirs) for _ in range(4))])
    own = median([before, *(seconds(w2v.train, source, **ours) for _ in range(2))])
    return f"{own:.3f} s | {peer / own:.1f}x"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="lower-case words between spaces")
    parser.add_argument("--axes", nargs="+", choices=AXES, default=list(AXES))
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--vocab-sizes", type=int, nargs="+", default=AXES["vocabulary"])
    parser.add_argument("--buckets", type=int, default=2_000_000, help="of gensim's FastText")
    args = parser.parse_args()
    axes = AXES | {"vocabulary": args.vocab_sizes}
    with args.corpus.open(encoding="utf-8") as file:
        lines = first_words([line.split() for line in file if line.strip()], args.words)

    print("| Axis | Value | Skip-gram | Against gensim | CBOW | Against gensim |")
    print("|---|" + "---:|" * 5)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corpus.txt")
        for axis in args.axes:
            for value in axes[axis]:
                sentences = sentences_for(axis, value, lines)
                path.write_text("".join(" ".join(s) + "\n" for s in sentences), encoding="utf-8")
                cells = [cell(axis, value, m, sentences, path, args) for m in ("skip-gram", "cbow")]
                print("|", " | ".join([axis, str(value), *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
