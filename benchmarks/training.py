"""Time whole processes from a text file to a saved .bin, in turn with gensim, and score them.

    python benchmarks/training.py corpus.txt --cases skip-gram cbow
    python benchmarks/training.py corpus.txt --cases skip-gram --peer "trainer {corpus} {output}"

Both sides use window 5 (shrinking), 5 negatives, subsample 1e-3, min count 5, 5 epochs and rate
0.025 (CBOW: 0.05), and return W_in. The "defaults" case leaves each side to its own defaults.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median

from scoring import score

HIERARCHICAL = "hierarchical-softmax"
CASES = {
    "skip-gram": ("skip-gram", 100, "negative-sampling"),
    "cbow": ("cbow", 100, "negative-sampling"),
    "skip-gram-300": ("skip-gram", 300, "negative-sampling"),
    "cbow-300": ("cbow", 300, "negative-sampling"),
    "skip-gram-hs": ("skip-gram", 100, HIERARCHICAL),
    "cbow-hs": ("cbow", 100, HIERARCHICAL),
    "defaults": None,
}
GENSIM = """
import sys
from gensim.models import Word2Vec
Word2Vec(corpus_file=sys.argv[1], **{}).wv.save_word2vec_format(sys.argv[2], binary=True)
"""


def settings(mode: str, dim: int, objective: str) -> tuple[dict, dict]:
    """Return the same settings in our words and in gensim's."""
    rate = 0.05 if mode == "cbow" else 0.025
    ours = {"mode": mode, "objective": objective, "embed_dim": dim, "learning_rate": rate}
    ours |= {"window_size": 5, "subsample": 1e-3, "min_count": 5, "epochs": 5, "table": "input"}
    theirs = {"sg": int(mode != "cbow"), "vector_size": dim, "alpha": rate}
    theirs |= {"window": 5, "sample": 1e-3, "min_count": 5, "epochs": 5}
    if objective == HIERARCHICAL:
        return ours, theirs | {"hs": 1, "negative": 0}
    return ours | {"negative_num": 5}, theirs | {"negative": 5}


def commands(case: str, args: argparse.Namespace, seed: int, output: Path) -> dict:
    """Give each trainer's command and environment. The first is what the others are set against."""

    def gensim(**keywords):
        script = GENSIM.format(keywords | {"workers": args.threads, "seed": seed})
        return [sys.executable, "-c", script, args.corpus, output], {}

    def w2v(environment, **keywords):
        keywords = {"threads": args.threads, "rand_seed": seed} | keywords
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in keywords.items()]
        train = [sys.executable, "-m", "w2v", "train", args.corpus, "-o", output, "--no-progress"]
        return train + flags, environment

    if case == "defaults":
        trainers = {"gensim skip-gram": gensim(sg=1), "w2v": w2v({}), "gensim CBOW": gensim()}
        return trainers | {f"w2v, epochs={n}": w2v({}, epochs=n) for n in args.also_epochs}
    ours, theirs = settings(*CASES[case])
    trainers = {"gensim": gensim(**theirs), "w2v": w2v({}, **ours)}
    if args.peer and case == "skip-gram":
        words = shlex.split(args.peer)
        trainers["peer"] = [word.format(corpus=args.corpus, output=output) for word in words], {}
    if case in ("skip-gram", "cbow"):
        for name in args.simd:
            trainers[f"w2v, {name}"] = w2v({"W2V_SIMD": name}, **ours)
        for threads in args.also_threads:
            trainers[f"w2v, threads={threads}"] = w2v({}, **ours, threads=threads)
    return trainers


def measure(command: list, environment: dict, output: Path) -> tuple[float, ...]:
    output.unlink(missing_ok=True)
    start = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {command}")
    # A child's peak memory starts from its parent's, so this process has to stay small.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        scores = pool.submit(score, output).result()
    memory = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return seconds, usage.ru_utime + usage.ru_stime, memory, *scores


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="lower-case words between spaces")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=["skip-gram", "cbow"])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3, help="turns, each with another seed")
    parser.add_argument("--peer-runs", type=int, default=3, help="turns in which others run too")
    parser.add_argument("--peer", help="a skip-gram command with {corpus} and {output} in it")
    parser.add_argument("--simd", nargs="*", default=[], help="also force these instruction sets")
    parser.add_argument("--also-threads", nargs="*", type=int, default=[], metavar="N")
    parser.add_argument("--also-epochs", nargs="*", type=int, default=[], help="with the defaults")
    args = parser.parse_args()

    columns = "Runs", "Time", "Speed", "Processor", "Memory", "WS-353", "SimLex", "Analogies"
    print("| Case | Trainer |", " | ".join(columns), "|")
    print("|---|---|" + "---:|" * len(columns))
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "vectors.bin")
        for case in args.cases:
            runs = defaultdict(list)
            for seed in range(1, args.runs + 1):
                for name, command in commands(case, args, seed, output).items():
                    if name.startswith("w2v") or seed <= args.peer_runs:
                        runs[name].append(measure(*command, output))
            first = next(iter(runs.values()))
            for name, results in runs.items():
                seconds, processor, memory, *scores = zip(*results, strict=True)
                # Each run is set against the first trainer's run nearest to it in time.
                speed = median(first[min(i, len(first) - 1)][0] / s for i, s in enumerate(seconds))
                cells = [case, name, len(results), f"{median(seconds):.2f} s", f"{speed:.1f}x"]
                cells += [f"{median(processor):.2f} s", f"{median(memory):.0f} MB"]
                cells += [f"{mean(s):.3f}" for s in scores]
                print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
