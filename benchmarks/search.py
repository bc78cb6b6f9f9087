"""Time exact search beside gensim and FAISS, and an HTML map, on vectors trained from a text.

    python benchmarks/search.py corpus.txt --dims 100 300

FAISS brings an OpenBLAS of its own, which is slow on a CPU that it does not know. Name one that it
does, as in OPENBLAS_CORETYPE=SkylakeX. The answers are compared with FAISS's before timing.
"""

import argparse
import json
import re
import tempfile
import time
from functools import partial
from pathlib import Path

import faiss
import numpy as np
from gensim.models import KeyedVectors
from queries import show

import w2v

TOP = 10


def median_seconds(call, arguments):
    time.sleep(0.2)  # the threads of whatever ran before spin for a while
    times = []
    for argument in arguments:
        start = time.perf_counter()
        call(argument)
        times.append(time.perf_counter() - start)
    return np.median(times)


def neighbours_kept(vectors, page):
    """Give the share of each word's nearest among those on the map that are nearest there too."""
    data = json.loads(re.search(r'application/json">(.*?)</script', page.read_text("utf-8"))[1])
    points = np.array(data["points"], np.float32)
    unit = vectors.to_matrix(data["words"])
    faiss.normalize_L2(unit)
    _, near = faiss.knn(unit, unit, TOP + 1, faiss.METRIC_INNER_PRODUCT)
    on_map = (np.argpartition(np.hypot(*(points - p).T), TOP)[: TOP + 1] for p in points)
    return np.mean([len(set(a[1:]) & set(b)) for a, b in zip(near, on_map, strict=True)]) / TOP


def compare(vectors, map_words):
    rows = np.random.default_rng(0).choice(np.flatnonzero(vectors.matrix.any(axis=1)), 1000)
    words = [vectors.words[row] for row in rows]
    gensim = KeyedVectors(vectors.embed_dim)
    gensim.add_vectors(list(vectors.words), vectors.matrix)
    unit, index = vectors.matrix.copy(), faiss.IndexFlatIP(vectors.embed_dim)
    faiss.normalize_L2(unit)
    index.add(unit)
    batch, flat = partial(vectors.most_similar_batch, arrays=True), partial(index.search, k=TOP + 1)
    assert np.allclose(batch(words).scores, flat(unit[rows])[0][:, 1:], atol=1e-5)

    print(f"\n| {len(vectors):,} x {vectors.embed_dim} | w2v | Against |\n|---|--:|--:|")
    with np.errstate(invalid="ignore"):  # gensim divides by the length of a zero row
        ours, theirs = (median_seconds(v.most_similar, words[:100]) for v in (vectors, gensim))
    print(f"| one query, against gensim | {show(ours)} | {theirs / ours:.1f}x |")
    ours, theirs = median_seconds(batch, [words] * 5), median_seconds(flat, [unit[rows]] * 5)
    print(f"| 1,000 queries, against FAISS | {show(ours)} | {theirs / ours:.1f}x |")
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "map.html")
        taken = median_seconds(partial(vectors.plot, top=map_words), [page])
        print(f"| map; neighbours kept | {show(taken)}; {neighbours_kept(vectors, page):.3f} | |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--dims", type=int, nargs="+", default=[100, 300])
    parser.add_argument("--map-words", type=int, default=10_000)
    args = parser.parse_args()
    for dim in args.dims:
        compare(w2v.train(args.corpus, embed_dim=dim, min_count=2, epochs=1), args.map_words)


if __name__ == "__main__":
    main()
