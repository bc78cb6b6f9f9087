"""Read the edges of a graph, in whichever form it comes."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from w2v._checks import INT32_MAX, is_frame, whole_number
from w2v._warnings import warn
from w2v.data import columns, kinds, tables
from w2v.data._lexicon import Lexicon
from w2v.data.files import TextFile
from w2v.data.graphs.graph import Edges
from w2v.data.graphs.layout import UNNAMED, Choice, EdgeList


def is_path(graph: object) -> bool:
    """Tell whether this is a path or a list of paths."""
    first = graph[0] if isinstance(graph, list | tuple) and graph else graph
    return isinstance(first, str | os.PathLike)


def is_networkx(graph: object) -> bool:
    return hasattr(graph, "is_multigraph")


def read_edges(graph: Any, choice: Choice, encoding: str | None, skip_bad_lines: bool) -> Edges:
    if is_path(graph):
        return _from_files(graph, choice, encoding, skip_bad_lines)
    if encoding is not None or skip_bad_lines:
        raise ValueError("encoding= and skip_bad_lines= apply only to files")
    is_matrix = hasattr(graph, "tocoo")  # one kind of which is also a dict
    if is_frame(graph) or (isinstance(graph, dict) and not is_matrix):
        return _from_table(graph, choice)
    if choice.source is not None:
        raise ValueError("source= and target= name the columns of a table or a file")
    if is_networkx(graph):
        return _from_networkx(graph, choice)
    return _from_matrix(graph, choice) if is_matrix else _from_rows(graph, choice)


def _from_files(paths: Any, choice: Choice, encoding: str | None, skips: bool) -> Edges:
    files, lists = columns.files_of(paths, encoding, skips), []
    picked: list[list[str]] = []

    def read(file: TextFile) -> Iterator[Any]:
        if file.kind in (kinds.PARQUET, kinds.JSON_LINES):
            if not os.path.isfile(file.path):  # its names are read first, which would use it up
                raise ValueError(f"{file.name} is {file.kind.what}, whose edges need a real file")
            names = choice.among(columns.column_names(file.path, encoding), file.name)
            batches = tables.read_batches(file, names)
        else:
            lists.append(edge_list := EdgeList(file, choice))
            names, batches = edge_list.columns, edge_list.batches()
        picked.extend([names] if names else [])
        if names and len(names) != len(picked[0]):
            raise ValueError(f"some files have weights and some have none, such as {file.name}")
        return batches

    batches = columns.file_batches(files, read)
    if (first := next(batches, None)) is None:
        raise ValueError(f"there are no edges in {files[0].name if files else paths}")
    names = picked[0]
    found = columns.collect(chain([first], batches), files, names[:2], names[2:], shared=True)
    edges = _from_columns(found, names)
    if lists and all(each.has_attributes and not each.found_attribute for each in lists):
        edges = _unweighted(edges, choice)
    if lists and lists[0].doubted and _stands_alone(edges):
        warn(
            f"{files[0].name}: its first row, {lists[0].doubted}, is taken for an edge, but those "
            "nodes have no other; if it is a header, name the columns with source= and target= "
            "(--source, --target)"
        )
    return edges


def _stands_alone(edges: Edges) -> bool:
    """Tell whether no other edge touches the first."""
    ends = edges.sources[0], edges.targets[0]
    return not any(np.isin(others[1:], ends).any() for others in (edges.sources, edges.targets))


def _unweighted(edges: Edges, choice: Choice) -> Edges:
    if choice.weight:
        raise ValueError(f"no edge has the attribute {choice.attribute!r} to weight it by")
    return edges._replace(weights=None)


def _from_columns(found: columns.Columns, names: Sequence[Any]) -> Edges:
    weights = found.numbers[names[2]] if len(names) > 2 else None
    if weights is not None and weights.dtype.kind == "M":
        raise ValueError(f"{names[2]!r} holds times; weight=False (--no-weight) ignores them")
    nodes, sources, targets = found.keys[names[0]], found.codes[names[0]], found.codes[names[1]]
    return Edges(nodes, sources, targets, None if weights is None else weights.astype(np.float64))


def _from_table(table: Any, choice: Choice) -> Edges:
    names = columns.column_names(table)
    if isinstance(table, dict) and choice.source is None and not choice.is_header(names):
        raise ValueError(
            "a dict must hold columns, named with source= and target=; if it holds each node's "
            "neighbours, pass [(a, b) for a in graph for b in graph[a]]"
        )
    if names == list(range(len(names))) and choice.source is None:  # pandas' header=None
        return _from_unnamed([table[name] for name in names], choice, "the table")
    names = choice.among(names, "the table")
    return _from_columns(columns.read_columns(table, names[:2], names[2:], shared=True), names)


def _from_unnamed(unnamed: Sequence[Any], choice: Choice, what: str) -> Edges:
    table = dict(zip(choice.unnamed(len(unnamed), what), unnamed, strict=True))
    return _from_table(table, choice)


def _from_rows(rows: Any, choice: Choice) -> Edges:
    """Take an array with a row for each edge, or tuples of two nodes and perhaps a weight."""
    if hasattr(rows, "__array__") and (array := np.asarray(rows)).ndim == 2:
        if array.shape[0] <= len(UNNAMED) < array.shape[1] and choice.weight is None:
            raise ValueError(
                f"the array's shape is {array.shape}, but each row must be an edge; transpose it"
            )
        if array.shape[0] == array.shape[1] > len(UNNAMED):
            raise ValueError("pass an adjacency matrix as scipy.sparse.csr_array(matrix)")
        return _from_unnamed(list(array.T), choice, "the array")
    if isinstance(rows, np.ndarray):
        rows = rows.tolist()  # of records
    elif isinstance(rows, Mapping) and callable(rows):
        rows = rows()  # NetworkX's graph.edges, in which a multigraph's keys would pass for weights
    if not isinstance(rows, Iterable) or isinstance(rows, bytes):
        raise TypeError(
            "the edges must be a path, a table, an array, a list of pairs, a SciPy sparse matrix "
            f"or a NetworkX graph, not {rows!r:.40}"
        )
    edges, has_weights = [], False
    for row in rows:
        edge = tuple(row) if isinstance(row, Iterable) and not isinstance(row, str | dict) else ()
        if len(edge) not in (2, 3):
            raise ValueError(f"an edge must be two nodes and perhaps a weight, not {row!r:.40}")
        weight = edge[2] if len(edge) > 2 else None
        if isinstance(weight, Mapping):
            weight = weight.get(choice.attribute)
        has_weights |= weight is not None
        edges.append((*edge[:2], 1 if weight is None else weight))
    if not edges:
        raise ValueError("the graph has no edges")
    found = _from_unnamed(
        list(zip(*edges, strict=True)), Choice(weight=choice.weight is not False), "the edges"
    )
    return found if has_weights else _unweighted(found, choice)


def _from_networkx(graph: Any, choice: Choice) -> Edges:
    try:
        Lexicon().encode(graph)
    except TypeError as error:
        raise TypeError(
            f"{str(error).replace('tokens', 'nodes')}; networkx.relabel_nodes(graph, str) "
            "converts them"
        ) from None
    edges = _from_rows(graph.edges(data=True), choice)
    linked = set(edges.nodes)
    alone = (node if isinstance(node, str) else int(node) for node in graph if node not in linked)
    return edges._replace(nodes=[*edges.nodes, *alone])


def _from_matrix(matrix: Any, choice: Choice) -> Edges:
    if matrix.shape != (matrix.shape[0],) * 2:
        raise ValueError(
            f"an adjacency matrix must be square, not {matrix.shape}; if its rows and columns are "
            "different things, pass scipy.sparse.bmat([[None, matrix], [matrix.T, None]])"
        )
    if isinstance(choice.weight, str):
        raise ValueError(f"a matrix's values are its weights; it has no {choice.weight!r}")
    n_nodes, cells = (
        whole_number("the number of nodes", matrix.shape[0], 0, INT32_MAX),
        matrix.tocoo(),
    )
    stored = cells.data != 0
    weights = cells.data[stored].astype(np.float64)
    has_weights = choice.weight is not False and (weights != 1).any()
    sources, targets = (ends[stored].astype(np.int32) for ends in (cells.row, cells.col))
    return Edges(list(range(n_nodes)), sources, targets, weights if has_weights else None)
