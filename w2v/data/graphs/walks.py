"""DeepWalk's and node2vec's random walks, as a source for ``train``."""

import zlib
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np

from w2v._arrays import Int32s
from w2v._checks import INT32_MAX, real_number, true_or_false, whole_number
from w2v._machine import parallel_map
from w2v.data import columns
from w2v.data.corpus import SENTENCE_END
from w2v.data.graphs._walker import Walker
from w2v.data.graphs.edges import is_networkx, is_path, read_edges
from w2v.data.graphs.graph import Graph, build
from w2v.data.graphs.layout import Choice
from w2v.data.rules import TextRules
from w2v.data.scan import Scan
from w2v.data.shares import Agree
from w2v.data.sources import Source
from w2v.settings import Settings

BLOCK_IDS = 1 << 17  # walked by one thread at a time
# Where p and q favour some edges so many times over others, a step in a dense graph may take
# thousands of tries. Blocks are then smaller, since Ctrl-C waits for them.
STEEP_BIAS, STEEP_BLOCK_IDS = 100, 1 << 12
MAX_LENGTH = 1_000_000
MAX_BIAS = 1e100  # so that the ratio of p and q is still a number
SAMPLED_WALKS = 256  # to tell how much dead ends shorten them

# docs/performance.md has the measurements behind these.
DEFAULTS = {
    "mode": "skip-gram",
    "embed_dim": 128,
    "window_size": 5,
    "negative_num": 5,
    "noise_exponent": 0.75,
    "subsample": 0.0,
    "min_count": 1,
}
# Epochs repeat the walks until the mean node is trained so many times, unless all steps together
# would then pass the limit.
VISITS_PER_NODE, MOST_STEPS, MOST_EPOCHS = 2400, 200_000_000, 200


def walks(
    edges: Any,
    *,
    length: int = 80,
    per_node: int = 10,
    p: float = 1,
    q: float = 1,
    directed: bool | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | bool | None = None,
    rand_seed: int = 0,
    encoding: str | None = None,
    skip_bad_lines: bool = False,
) -> "Walks":
    """Read a graph, and give its random walks to ``w2v.train``.

    Args:
        edges: An edge list as a file, a table, an array or tuples; a SciPy sparse matrix; or a
            NetworkX graph.
        length: The nodes in a walk, unless it meets a dead end.
        per_node: The walks that start at each node.
        p: node2vec's return parameter. Below 1, walks step back more often.
        q: node2vec's in-out parameter. Below 1, walks move away; above 1, they stay close.
        directed: Whether edges lead only one way (default: only in a directed NetworkX graph).
        source: The column where edges begin (default: by its name, or the first).
        target: The column where edges end (default: by its name, or the second).
        weight: The column or attribute of weights, or False to ignore any (default: "weight",
            or the third column where there is no header).
        rand_seed: The same graph and seed give the same walks.
        encoding: Of the files, as for ``train``.
        skip_bad_lines: Leave out the lines of a file that do not decode or parse, and count them.
    """
    length = whole_number("length", length, 2, MAX_LENGTH)
    per_node = whole_number("per_node", per_node, 1, INT32_MAX)
    p, q = (real_number(*each, 1 / MAX_BIAS, MAX_BIAS, 0) for each in (("p", p), ("q", q)))
    given = Settings(rand_seed=rand_seed, encoding=encoding, skip_bad_lines=skip_bad_lines)
    if directed is None:
        directed = is_networkx(edges) and edges.is_directed()
    directed = true_or_false("directed", directed)
    if (source is None) != (target is None):
        raise ValueError("source= and target= (--source, --target) must be given together")
    if not (weight is None or isinstance(weight, str | bool)):
        raise TypeError(f"weight must be a name, True or False, not {weight!r:.40}")
    found = read_edges(edges, Choice(source, target, weight), encoding, skip_bad_lines)
    paths = columns.paths_of(edges) if is_path(edges) else ()
    return Walks(build(found, directed), length, per_node, (p, q, given.rand_seed % 2**32), paths)


class Walks(Source):
    """The walks over a graph. Iterating gives each as a list of nodes, the same every time."""

    maker, defaults, has_phrases = "w2v.walks", DEFAULTS, False

    def __init__(
        self,
        graph: Graph,
        length: int,
        per_node: int,
        steering: tuple[float, float, int],  # p, q and the seed
        paths: Sequence[str],
    ) -> None:
        self._graph, self._length, self._steering, self.paths = graph, length, steering, paths
        self._numbers = range(per_node * len(graph.nodes))

    def __len__(self) -> int:
        return len(self._numbers)

    def __repr__(self) -> str:
        return f"<{len(self):,} walks of {self._length:,} over {len(self._graph.nodes):,} nodes>"

    def __iter__(self) -> Iterator[list[str | int]]:
        nodes = np.array([*self._graph.nodes, None], object)
        for block in self._blocks(self._rows(), threads=1):
            keys, start = nodes[block].tolist(), 0
            for end in np.flatnonzero(block == SENTENCE_END).tolist():
                yield keys[start:end]
                start = end + 1

    def tuned(self, n_tokens: int) -> dict[str, Any]:
        # With start_from, ``n_tokens`` counts the old text too, but the walks alone are trained.
        n_nodes = len(self._graph.nodes)
        epochs = min(VISITS_PER_NODE * n_nodes, MOST_STEPS) / (len(self) * self._mean_length())
        return {
            "epochs": min(max(round(epochs), 1), MOST_EPOCHS),
            "learning_rate": 0.025,
            "table": "sum",
        }

    def scan(self, scan: Scan, rules: TextRules) -> None:
        for block in self._blocks(scan.encode_keys(self._graph.nodes), scan.threads):
            scan.add_ids(block)

    def share(self, index: int, n_shares: int, agree: Agree) -> "Walks":
        parts: list[Any] = [repr(self._graph.nodes).encode(), *self._graph[1:]]
        checksums = [zlib.crc32(part) for part in parts if part is not None]
        agree((checksums, len(self), self._length, self._steering), "was given other walks")
        part = copy(self)
        part._numbers = range(len(self) * index // n_shares, len(self) * (index + 1) // n_shares)
        return part

    def _walker(self) -> Walker:
        return Walker(*self._graph[1:], *self._steering)

    def _rows(self) -> Int32s:
        return np.arange(len(self._graph.nodes), dtype=np.int32)

    def _blocks(self, ids: Int32s, threads: int) -> Iterator[Int32s]:
        p, q, _ = self._steering
        n_ids = STEEP_BLOCK_IDS if max(p, q, 1) > STEEP_BIAS * min(p, q, 1) else BLOCK_IDS
        walker, size, stop = self._walker(), n_ids // self._length + 1, self._numbers.stop
        firsts = self._numbers[::size]
        return parallel_map(
            lambda first: walker.walk(first, min(first + size, stop), self._length, ids),
            firsts,
            max(min(threads, len(firsts)), 1),
        )

    def _mean_length(self) -> float:
        if np.diff(self._graph.starts).all():
            return self._length
        walker, rows = self._walker(), self._rows()
        sample = range(0, len(rows), len(rows) // SAMPLED_WALKS + 1)
        return sum(len(walker.walk(i, i + 1, self._length, rows)) - 1 for i in sample) / len(sample)
