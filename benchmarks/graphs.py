"""Time the way from an edge list to vectors, and score them by how well they predict labels.

EDGES has two integers and a tab between them on each line, and LABELS a node and its labels. Half
of the nodes train a logistic regression for each label. Each other node is given as many labels
as it truly has, as in the papers on DeepWalk and node2vec. Every run is a process of its own, timed
from start to exit. The peers pin old versions of NumPy, so --python names their interpreter.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np

# The node2vec paper's settings for BlogCatalog. The rest are gensim's, which both peers train with.
LENGTH, PER_NODE, P, Q, DIM, WINDOW = 80, 10, 0.25, 0.25, 128, 10
GENSIM = {
    "learning_rate": 0.025,
    "negative_num": 5,
    "noise_exponent": 0.75,
    "subsample": 0,  # PecanPy thins out hubs a little, but fastnode2vec keeps them all
    "table": "input",
}
SPLITS = 5


def defaults(edges, threads, seed):
    import w2v

    vectors = w2v.train(w2v.walks(edges, rand_seed=seed), threads=threads, rand_seed=seed)
    return vectors.words, vectors.matrix


def equal(edges, threads, seed):
    import w2v

    walks = w2v.walks(edges, length=LENGTH, per_node=PER_NODE, p=P, q=Q, rand_seed=seed)
    vectors = w2v.train(
        walks,
        embed_dim=DIM,
        window_size=WINDOW,
        epochs=1,
        threads=threads,
        rand_seed=seed,
        **GENSIM,
    )
    return vectors.words, vectors.matrix


def fastnode2vec(edges, threads, seed):
    from fastnode2vec import Graph, Node2Vec

    with open(edges) as lines:
        graph = Graph(map(str.split, lines), directed=False, weighted=False, verbose=False)
    # Given a seed, it repeats its random numbers in every batch, which lowers its scores.
    model = Node2Vec(graph, DIM, LENGTH, WINDOW, P, Q, workers=threads)
    model.train(epochs=PER_NODE, verbose=False)
    return model.wv.index_to_key, model.wv.vectors


def pecanpy(edges, threads, seed):
    from pecanpy.pecanpy import SparseOTF

    graph = SparseOTF(p=P, q=Q, workers=threads, random_state=seed)
    graph.read_edg(edges, weighted=False, directed=False)
    return graph.nodes, graph.embed(DIM, PER_NODE, LENGTH, WINDOW, epochs=1)


CASES = {case.__name__: case for case in (defaults, equal, fastnode2vec, pecanpy)}


def score(nodes, matrix, path):
    """Return Micro-F1 and Macro-F1 in percent, as means over several splits."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.preprocessing import MultiLabelBinarizer

    labels = {}
    for node, *theirs in map(str.split, Path(path).read_text().splitlines()):
        labels.setdefault(int(node), []).extend(theirs)
    rows = [row for row in np.argsort(nodes) if nodes[row] in labels]
    truth = MultiLabelBinarizer().fit_transform([labels[node] for node in nodes[rows]])
    matrix, scores = matrix[rows], []
    for seed in range(SPLITS):
        known, unseen = np.array_split(np.random.default_rng(seed).permutation(len(rows)), 2)
        model = OneVsRestClassifier(LogisticRegression(max_iter=1000))
        chances = model.fit(matrix[known], truth[known]).predict_proba(matrix[unseen])
        given = (-chances).argsort().argsort() < truth[unseen].sum(axis=1, keepdims=True)
        scores.append(
            [f1_score(truth[unseen], given, average=a, zero_division=0) for a in ("micro", "macro")]
        )
    return 100 * np.mean(scores, axis=0)


def write_random(path, n_nodes, n_edges):
    """Write a graph in which a few nodes have very many edges, and every node has one."""
    rng = np.random.default_rng(0)
    with open(path, "x") as file:
        for sources in np.array_split(np.arange(n_edges) % n_nodes, n_edges // 100_000 + 1):
            targets = (n_nodes * rng.random(len(sources)) ** 2).astype(int)
            file.writelines(map("{}\t{}\n".format, sources.tolist(), targets.tolist()))


def measure(case, seed, args, result):
    python = sys.executable if case in ("defaults", "equal") else args.python
    command = [python, __file__, args.edges, "--cases", case, "--threads", str(args.threads)]
    start = time.perf_counter()
    child = subprocess.Popen([*command, "--child", result, str(seed)])
    _, status, usage = os.wait4(child.pid, 0)
    taken = time.perf_counter() - start
    if status:
        raise SystemExit(f"{case} failed")
    return [case, f"{taken:.2f} s", f"{usage.ru_maxrss * 1024 / 1e6:,.0f} MB"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", metavar="EDGES")
    parser.add_argument("--labels", metavar="LABELS")
    parser.add_argument("--cases", nargs="*", choices=CASES, default=["defaults", "equal"])
    parser.add_argument("--python", default=sys.executable, help="that has the peers installed")
    parser.add_argument("--runs", type=int, default=1, help="of each case, each with its own seed")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument(
        "--random", nargs=2, type=int, metavar="N", help="first write EDGES: so many nodes, edges"
    )
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        result, seed = args.child
        nodes, matrix = CASES[args.cases[0]](args.edges, args.threads, int(seed))
        np.savez(result, nodes=np.array(nodes).astype(int), matrix=matrix)
        return
    if args.random:
        write_random(args.edges, *args.random)
    print("| Case | Time | Memory |" + " Micro-F1 | Macro-F1 |" * bool(args.labels))
    with tempfile.TemporaryDirectory() as folder:
        runs = product(args.cases, range(args.runs))
        results = {os.path.join(folder, f"{case}{seed}.npz"): (case, seed) for case, seed in runs}
        # All run before any is scored, as a child's peak memory is at least its parent's.
        rows = [measure(*run, args, result) for result, run in results.items()]
        for cells, result in zip(rows, results, strict=True):
            if args.labels:
                cells += [f"{value:.1f}" for value in score(**np.load(result), path=args.labels)]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
