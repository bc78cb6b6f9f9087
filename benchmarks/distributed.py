"""Compare MPI jobs of one-thread ranks with one process: time, scores and bytes exchanged.

Times mean something only while every rank has a core. The scores are the mean Spearman of
WordSim-353 and SimLex-999 and the accuracy on analogies, from the copies that gensim ships.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from scoring import score

import w2v
from w2v._machine import usable_cores

CUSTOMARY = {
    "window_size": 5, "negative_num": 5, "subsample": 1e-3, "min_count": 5, "epochs": 5,
    "table": "input",
}  # fmt: skip
RATES = {"cbow": 0.05, "skip-gram": 0.025}
# MPICH polls while it waits, which starves the working ranks unless each has a core.
NAPPING = {
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT": "10",
}


def rank(options: dict) -> None:
    """Train, and print the time of the epochs after the first and the bytes merged in each."""
    from w2v.training.mpi.exchange import LinkedEngine

    merged, ends, merge = [], [], LinkedEngine._merge

    def counted(engine: LinkedEngine, n_rows: int, rate: float) -> None:
        merged.append(n_rows * (engine._rows[0].nbytes + 4))
        merge(engine, n_rows, rate)

    LinkedEngine._merge = counted
    vectors = w2v.train(**options, callback=lambda *_: ends.append(time.perf_counter()))
    if ends:
        words = len(ends) * int(vectors.counts.sum())
        print(json.dumps([np.median(np.diff(ends)), sum(merged) / words]))


def job(ranks: int, options: dict, napping: bool) -> list[float]:
    options = options | {"threads": 1, "distributed": ranks > 1}
    launcher = ["mpiexec", "-n", str(ranks)] if ranks > 1 else []
    command = [*launcher, sys.executable, __file__, "--rank", json.dumps(options)]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    env |= NAPPING if napping or ranks > usable_cores() else {}
    start = time.perf_counter()
    printed = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE).stdout
    return [time.perf_counter() - start, *json.loads(printed)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4, 8])
    parser.add_argument("--modes", nargs="+", default=list(RATES), choices=list(RATES))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--defaults", action="store_true", help="w2v's settings, not word2vec's")
    parser.add_argument("--napping", action="store_true", help="do not poll, as on a busy machine")
    args = parser.parse_args()

    print("| Mode | Ranks | Whole job | Epoch | Bytes merged per word | Similarity | Analogies |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        output = os.path.join(folder, "out.w2v")
        for mode in args.modes:
            options = {"corpus": args.corpus, "output": output, "mode": mode}
            if not args.defaults:
                options |= CUSTOMARY | {"learning_rate": RATES[mode]}
            results = {ranks: [] for ranks in args.ranks}
            for seed in range(args.seeds):  # in turn, so that all meet the same noise
                for ranks, rows in results.items():
                    figures = job(ranks, options | {"rand_seed": seed}, args.napping)
                    *pairs, analogies = score(output)
                    rows.append([*figures, np.mean(pairs), analogies])
            for ranks, rows in results.items():
                whole, epoch, merged, *_ = np.median(rows, axis=0)
                *_, similarity, analogies = np.mean(rows, axis=0)
                print(
                    f"| {mode} | {ranks} | {whole:.2f} s | {epoch:.3f} s | {merged:.1f} "
                    f"| {similarity:.3f} | {analogies:.3f} |",
                    flush=True,
                )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--rank"]:
        rank(json.loads(sys.argv[2]))
    else:
        main()
