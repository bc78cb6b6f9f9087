"""The one form in which every kind of graph reaches the walker."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Doubles, Int32s, Int64s, as_pairs
from w2v._warnings import warn
from w2v.data.graphs._walker import accumulate


class Edges(NamedTuple):
    """Edge i leads from ``nodes[sources[i]]`` to ``nodes[targets[i]]``. Edges may repeat."""

    nodes: list[str | int]
    sources: Int32s
    targets: Int32s
    weights: Doubles | None


class Graph(NamedTuple):
    """Compressed rows, as ``Walker`` takes them. Row v belongs to ``nodes[v]``."""

    nodes: list[str | int]
    starts: Int64s
    targets: Int32s
    totals: Doubles | None


def build(edges: Edges, directed: bool) -> Graph:
    """Merge repeated edges, adding up their weights.

    The nodes are sorted, so that a graph gives the same walks in any form and any order.
    """
    nodes, sources, targets, weights = edges
    is_mixed = len(set(map(type, nodes))) > 1
    ranks: list[Any] = [(isinstance(node, str), node) for node in nodes] if is_mixed else nodes
    order = sorted(range(len(nodes)), key=ranks.__getitem__)
    rows = np.empty(len(nodes), np.int32)
    rows[order] = np.arange(len(nodes))
    sources, targets = rows[sources], rows[targets]
    if weights is not None:
        used = _usable(edges, weights)
        sources, targets, weights = sources[used], targets[used], weights[used]
    if (is_loop := sources == targets).all():
        raise ValueError("the graph has no edge between two nodes, so there is nowhere to walk")
    if is_loop.any():  # a node with nothing but a loop is as alone as one with no edge
        is_linked = np.zeros(len(nodes), bool)
        is_linked[sources[~is_loop]] = is_linked[targets[~is_loop]] = True
        used = is_linked[sources]
        sources, targets = sources[used], targets[used]
        weights = None if weights is None else weights[used]
    if weights is not None:  # by a power of two, which is exact, so that no sum overflows
        weights = np.ldexp(weights, -np.frexp(weights.max())[1])
    pairs, weights = _merged(as_pairs(sources, targets), weights)
    if not directed:
        pairs, weights = _both_ways(pairs, weights)
    starts = np.searchsorted(pairs, np.arange(len(nodes) + 1) << 32).astype(np.int64)
    if weights is not None and weights.min() == weights.max():
        weights = None
    if weights is not None:
        accumulate(starts, weights)
    return Graph([nodes[i] for i in order], starts, pairs.astype(np.int32), weights)


def _usable(edges: Edges, weights: Doubles) -> NDArray[np.bool_]:
    """Tell which edges have any weight, and refuse a weight that cannot be a chance."""
    if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
        at = int(bad.argmax())
        source, target = (edges.nodes[ends[at]] for ends in (edges.sources, edges.targets))
        raise ValueError(
            f"{bad.sum():,} edge(s) have a weight that is negative or not finite, such as "
            f"{weights[at]:g} from {source!r} to {target!r}; weight=False (--no-weight) ignores "
            "the weights"
        )
    if n_zeros := np.count_nonzero(weights == 0):
        warn(
            f"left out {n_zeros:,} edge(s) of weight 0; if the numbers are not weights, pass "
            "weight=False (--no-weight)"
        )
    return weights > 0


def _merged(pairs: Int64s, weights: Doubles | None) -> tuple[Int64s, Doubles | None]:
    if weights is None:
        pairs.sort()
    else:
        order = np.argsort(pairs, kind="stable")
        pairs, weights = pairs[order], weights[order]
    is_first = np.append(True, pairs[1:] != pairs[:-1])
    sums = None if weights is None else np.add.reduceat(weights, np.flatnonzero(is_first))
    return pairs[is_first], sums


def _both_ways(pairs: Int64s, weights: Doubles | None) -> tuple[Int64s, Doubles | None]:
    """Add each edge's reverse, unless the edges are symmetric already. A loop has no reverse."""
    reverse = as_pairs(pairs.astype(np.int32), (pairs >> 32).astype(np.int32))
    if weights is None:
        return _merged(np.concatenate([pairs, reverse]), None)
    order = np.argsort(reverse)
    reverse, theirs = reverse[order], weights[order]
    if np.array_equal(reverse, pairs) and np.array_equal(theirs, weights):
        return pairs, weights
    theirs[reverse >> 32 == reverse.astype(np.int32)] = 0
    return _merged(np.concatenate([pairs, reverse]), np.concatenate([weights, theirs]))
