"""Time loading and saving vector files beside gensim, each run in a process of its own.

    python benchmarks/files.py
    python benchmarks/files.py --rows 1000000 --repeats 1

Both libraries read the same files, from the page cache, and save to a new name. w2v's times
include flushing the file to disk; gensim's do not. Peak memory is the process's growth after its
imports, the matrix included. At a million rows the files take 9 GB and gensim several minutes.
"""

import argparse
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import w2v

EXTENSIONS = {"text": ".vec", "binary": ".bin", "w2v": ".w2v"}


def in_new_process(function, *args):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def peak_bytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def write_inputs(folder, rows, dim, formats):
    random = np.random.default_rng(0)
    matrix = random.standard_normal((rows, dim), dtype=np.float32)
    matrix *= 0.2
    stems = ["cat", "running", "Straße", "international", "词语"]
    vectors = w2v.WordVectors([f"{stems[row % 5]}{row}" for row in range(rows)], matrix)
    for format in {"binary", *formats}:
        vectors.save(folder / f"input{EXTENSIONS[format]}")


def measure(library, action, format, folder):
    """Return the seconds and the peak bytes that one load or save takes."""
    if library == "gensim":
        from gensim.models import KeyedVectors

        def load(path):
            return KeyedVectors.load_word2vec_format(path, binary=path.suffix == ".bin")

        def save(vectors, path):
            vectors.save_word2vec_format(str(path), binary=path.suffix == ".bin")
    else:
        load, save = partial(w2v.load, mmap=action == "map"), w2v.WordVectors.save

    baseline = peak_bytes()
    source = folder / f"input{EXTENSIONS['binary' if action == 'save' else format]}"
    target = folder / f"output{EXTENSIONS[format]}"
    start = time.perf_counter()
    vectors = load(source)
    if action == "save":
        start = time.perf_counter()
        save(vectors, target)
    seconds = time.perf_counter() - start
    target.unlink(missing_ok=True)
    return seconds, peak_bytes() - baseline


def compare(action, format, folder, args):
    """Return one row of the table, from runs of the two libraries in turn."""
    repeats = {"w2v": args.repeats, "gensim": 0 if format == "w2v" else args.peer_repeats}
    runs = {library: [] for library in repeats}
    for turn in range(max(repeats.values())):
        for library in repeats:
            if turn < repeats[library]:
                runs[library].append(in_new_process(measure, library, action, format, folder))
    seconds = {name: statistics.median(s for s, _ in done) for name, done in runs.items() if done}
    matrix_bytes = 4 * args.rows * args.dim
    return [
        f"{format} {action}",
        *(f"{seconds[name]:.3f} s" if name in seconds else "" for name in runs),
        f"{seconds['gensim'] / seconds['w2v']:.1f}x" if "gensim" in seconds else "",
        *(
            f"{max(p for _, p in done) / matrix_bytes:.2f}" if done else ""
            for done in runs.values()
        ),
    ]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--dim", type=int, default=300)
    parser.add_argument("--formats", nargs="+", choices=EXTENSIONS, default=list(EXTENSIONS))
    parser.add_argument("--repeats", type=int, default=3, help="runs of w2v; the median counts")
    parser.add_argument("--peer-repeats", type=int, default=1, help="runs of gensim; 0 skips it")
    parser.add_argument("--folder", help="where to put the temporary files")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.folder) as name:
        in_new_process(write_inputs, Path(name), args.rows, args.dim, args.formats)
        print(
            f"| {args.rows:,} x {args.dim} | w2v | gensim | speed-up "
            "| w2v peak / matrix | gensim peak / matrix |\n|---|--:|--:|--:|--:|--:|"
        )
        for format in args.formats:
            for action in ("load", "map", "save") if format == "w2v" else ("load", "save"):
                print("|", " | ".join(compare(action, format, Path(name), args)), "|", flush=True)


if __name__ == "__main__":
    main()
