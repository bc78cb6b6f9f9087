"""Show how time and memory grow with the corpus, each size in a process of its own.

The corpus is one file given several times, so the disk holds only the spilled ids: 4 bytes a word.
Memory is the peak of the process's anonymous pages (Linux only); mapped files are the system's
cache, which it takes back at will. min_count grows with the copies, so the vocabulary stays equal.
"""

import argparse
import multiprocessing
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import w2v
from w2v._machine import usable_cores
from w2v.data.reader import read_corpus


def rare_words(n_distinct: int) -> Iterator[str]:
    """Words that occur once, between words that are common."""
    for start in range(0, n_distinct, 10):
        yield "the w" + " of w".join(map(str, range(start, start + 10)))


def run(kind: str, size: int, args: argparse.Namespace, results: Any) -> None:
    start = time.perf_counter()
    if kind == "rare":
        source, min_count = rare_words(size), 5
    elif kind == "ids":  # one id then occurs more than `size` times
        row = np.full(1 << 16, 7)
        row[-1] = 8
        source, min_count = (row for _ in range(size // (len(row) - 1) + 1)), 1
    else:
        source, min_count = [args.corpus] * size, 5 * size
    if args.train:
        counts = w2v.train(source, epochs=1, min_count=min_count, threads=args.threads).counts
        taken = time.perf_counter() - start
    else:
        corpus, _ = read_corpus(source, min_count=min_count, threads=args.threads)
        counts, taken = corpus.counts, time.perf_counter() - start
        if kind == "ids":
            n_rows = size // (len(row) - 1) + 1
            assert counts.tolist() == [n_rows * (len(row) - 1), n_rows]
            assert len(corpus.ids) == n_rows * (len(row) + 1)
            assert corpus.ids[-3:].tolist() == [0, 1, -1]
    results.put((int(counts.sum()), len(counts), taken))


def measure(label: str, kind: str, size: int, args: argparse.Namespace) -> None:
    context = multiprocessing.get_context("spawn")
    results = context.SimpleQueue()
    child = context.Process(target=run, args=(kind, size, args, results))
    child.start()
    peak = 0
    while child.is_alive():
        found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
        peak = max(peak, int(found[1]) if found else 0)
        time.sleep(0.01)
    if child.exitcode:
        raise SystemExit(f"{label} failed")
    n_tokens, vocab_size, taken = results.get()
    print(
        f"| {label} | {n_tokens:,} | {vocab_size:,} | {taken:.2f} s "
        f"| {1e9 * taken / n_tokens:.1f} ns | {peak * 1024 / 1e6:,.0f} MB |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--copies", type=int, nargs="*", default=[1, 10, 100])
    parser.add_argument("--rare", type=int, metavar="N", help="add a row with N distinct words")
    parser.add_argument("--overflow", action="store_true", help="add a row past 2^32 (17 GB disk)")
    parser.add_argument("--train", action="store_true", help="also train one epoch")
    parser.add_argument("--threads", type=int, default=usable_cores())
    args = parser.parse_args()

    print("| Corpus | Words kept | Vocabulary | Time | Per word | Memory |")
    print("|---|---:|---:|---:|---:|---:|")
    for copies in args.copies:
        measure(f"{copies}x", "copies", copies, args)
    if args.rare:
        measure(f"{args.rare:,} words that occur once", "rare", args.rare, args)
    if args.overflow:
        measure("One id more than 2^32 times", "ids", 1 << 32, args)


if __name__ == "__main__":
    main()
