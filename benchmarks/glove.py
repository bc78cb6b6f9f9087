"""Time GloVe from a text file to saved vectors, as whole processes, and score the vectors.

With --stanford, that program runs in turn with the same settings. Scoring needs gensim's data.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scoring import score


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="lower-case words between spaces")
    parser.add_argument(
        "--stanford", type=Path, help="the folder with vocab_count, cooccur, shuffle and glove"
    )
    parser.add_argument("--dim", type=int, default=100, help="dimension")
    parser.add_argument("--window", type=int, default=10, help="words on each side")
    parser.add_argument("--epochs", type=int, default=15, help="passes over the counts")
    parser.add_argument("--threads", type=int, default=2, help="for each program")
    parser.add_argument("--runs", type=int, default=3, help="of w2v, each with another seed")
    parser.add_argument("--stanford-runs", type=int, default=1, help="each takes minutes")
    args = parser.parse_args()

    trainers = {"w2v": (ours, args.runs)}
    if args.stanford:
        trainers["Stanford GloVe"] = stanford, args.stanford_runs
    results = {name: [] for name in trainers}
    for seed in range(1, max(runs for _, runs in trainers.values()) + 1):
        for name, (trainer, runs) in trainers.items():
            if seed <= runs:
                results[name].append(measure(trainer, args, seed))

    print("| Trainer | Median time | Processor time | WS-353 | SimLex | Analogies |")
    print("|---|---:|---:|---:|---:|---:|")
    for name, runs in results.items():
        wall, processor, *scores = zip(*runs, strict=True)
        times = [f"{statistics.median(seconds):.1f} s" for seconds in (wall, processor)]
        means = [f"{statistics.mean(score):.3f}" for score in scores]
        print("|", " | ".join([name, *times, *means]), "|")


def measure(trainer, args: argparse.Namespace, seed: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        start, before = time.perf_counter(), os.times()
        path = trainer(args, seed, Path(folder))
        wall, after = time.perf_counter() - start, os.times()
        processor = sum(after[2:4]) - sum(before[2:4])  # the children's user and system time
        return [wall, processor, *score(path)]


def ours(args: argparse.Namespace, seed: int, folder: Path) -> Path:
    """Writes text, as Stanford's program does."""
    flags = (
        f"--mode glove --split whitespace --min-count 5 --embed-dim {args.dim} --x-max 10 "
        f"--window-size {args.window} --epochs {args.epochs} --learning-rate 0.05 "
        f"--threads {args.threads} --rand-seed {seed} --no-progress"
    )
    output = folder / "vectors.vec"
    command = [sys.executable, "-m", "w2v", "train", args.corpus, "-o", output, *flags.split()]
    subprocess.run(command, check=True)
    return output


def stanford(args: argparse.Namespace, seed: int, folder: Path) -> Path:
    def run(command: str, source: Path, target: str) -> None:
        program, *flags = command.split()
        with source.open("rb") as stdin, (folder / target).open("wb") as stdout:
            subprocess.run(
                [args.stanford.resolve() / program, *flags, "-verbose", "0"],
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.DEVNULL,
                cwd=folder,
                check=True,
            )

    run("vocab_count -min-count 5", args.corpus, "vocab")
    run(f"cooccur -vocab-file vocab -memory 4 -window-size {args.window}", args.corpus, "counts")
    run(f"shuffle -memory 4 -seed {seed}", folder / "counts", "cells")
    run(
        f"glove -input-file cells -vocab-file vocab -save-file vectors -vector-size {args.dim} "
        f"-x-max 10 -eta 0.05 -iter {args.epochs} -threads {args.threads} -seed {seed}",
        Path(os.devnull),
        "log",
    )
    return folder / "vectors.txt"


if __name__ == "__main__":
    main()
