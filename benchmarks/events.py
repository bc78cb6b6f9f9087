"""Time and memory to read a generated log of events, with its rows in random order.

    python benchmarks/events.py --events 10000000

Each case runs in a process of its own. A data frame's memory is what reading adds to its own.
"""

import argparse
import multiprocessing
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import psutil

import w2v
from w2v.data.reader import read_corpus

EVENTS_PER_USER, EVENTS_PER_ITEM = 20, 100
# The file, whether pandas opens it first, and the columns of users, items and times.
CASES = {
    "CSV, integers": ("log.csv", False, "user", "item", "time"),
    "CSV, integers, as baskets": ("log.csv", False, "user", "item", None),
    "CSV, strings and dates": ("text.csv", False, "name", "sku", "date"),
    "Parquet, integers": ("log.parquet", False, "user", "item", "time"),
    "Parquet, strings and dates": ("log.parquet", False, "name", "sku", "date"),
    "pandas, integers": ("log.parquet", True, "user", "item", "time"),
    "JSON Lines, integers": ("log.jsonl", False, "user", "item", "time"),
}


def write(folder: Path, n: int) -> None:
    import polars as pl

    rng = np.random.default_rng(0)
    numbers = pl.DataFrame(
        {
            "user": rng.integers(n // EVENTS_PER_USER, size=n),
            "item": ((n // EVENTS_PER_ITEM) ** rng.random(n)).astype(int),  # Zipf's law
            "time": rng.integers(1_600_000_000, 1_700_000_000, n),
        }
    )
    text = numbers.select(
        name=pl.format("user-{}", "user"),
        sku=pl.format("SKU-{}", "item"),
        date=pl.from_epoch("time"),
    )
    numbers.write_csv(folder / "log.csv")
    numbers.write_ndjson(folder / "log.jsonl")
    text.write_csv(folder / "text.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    numbers.hstack(text).write_parquet(folder / "log.parquet")


def measure(folder: Path, case: str) -> None:
    name, as_frame, by, item, order = CASES[case]
    table = folder / name
    if as_frame:
        import pandas as pd

        table = pd.read_parquet(table, columns=[by, item, order])
    source, process = w2v.sessions(table, by=by, item=item, order=order), psutil.Process()
    before = peak = process.memory_info().rss
    start, reading = time.perf_counter(), ThreadPoolExecutor().submit(read_corpus, source)
    while wait([reading], 0.01).not_done:
        peak = max(peak, process.memory_info().rss)
    reading.result()
    seconds, used = time.perf_counter() - start, peak - before * as_frame
    print(f"{case:28} {seconds:5.1f} s {used / 1e6:5.0f} MB", flush=True)


def apart(function, *arguments) -> None:
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit(process.exitcode)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--events", type=int, default=10_000_000)
    n = parser.parse_args().events
    with tempfile.TemporaryDirectory() as folder:
        apart(write, Path(folder), n)
        for case in CASES:
            apart(measure, Path(folder), case)


if __name__ == "__main__":
    main()
