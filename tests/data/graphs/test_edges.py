"""A graph gives the same walks in every form, or an error that names the cause."""

import gzip
import io
import json
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import w2v
from w2v.cli import main

WEIGHTED = [(0, 1, 2.0), (0, 2, 0.5), (1, 2, 1.0), (2, 3, 4.0), (3, 3, 3.0), (3, 4, 1.5)]
PLAIN = [edge[:2] for edge in WEIGHTED]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def walked(edges, **options):
    return list(w2v.walks(edges, length=12, per_node=5, q=2, **options))


def lines(form, edges=WEIGHTED):
    return "".join(form.format(*edge) for edge in edges)


def saved(text, name="edges.txt"):
    Path(name).write_text(text, "utf-8", newline="")
    return name


@pytest.mark.parametrize("name", ["edges.txt", "edges.csv", "edges.tsv"])
@pytest.mark.parametrize(
    ("text", "edges"),
    [
        (lines("{} {}\n"), PLAIN),
        (lines("{}\t{}\r\n").strip(), PLAIN),
        (lines("{}\t{}\r"), PLAIN),
        (lines("  {} \t  {} \n\n"), PLAIN),
        (lines("{0} {1}\n{1} {0}\n") + "0 1\n", PLAIN),
        ("# Directed graph: a.txt\n# FromNodeId\tToNodeId\n" + lines("{}\t{}\n"), PLAIN),
        ("#made here\n" + lines("{} {} # an edge\n"), PLAIN),
        (lines("{} {} {{}}\n"), PLAIN),
        ("\ufeffcites,cited\n" + lines("{},{}\n"), PLAIN),
        ("Id,Target,Source,Type\n" + lines("7,{1},{0},Undirected\n"), PLAIN),
        ("source,target,room\n" + lines("{},{},Room # 1\n"), PLAIN),
        ("%%MatrixMarket matrix coordinate pattern\n%\n5 5 6\n" + lines("{} {}\n"), PLAIN),
        (lines("{:.18e} {:.18e}\n"), PLAIN),
        (",0,1\n" + lines("9,{},{}\n"), PLAIN),
        (lines("{} {} {}\n"), WEIGHTED),
        (lines("{}, {}, {}\n"), WEIGHTED),
        ("% sym weighted\n" + lines("{} {}\t{:e}\n"), WEIGHTED),
        (lines("{0} {1} {2}\n") + lines("{1} {0} {2}\n", WEIGHTED[:4] + WEIGHTED[5:]), WEIGHTED),
        (lines("{} {} {}\n", WEIGHTED[1:]) + "0 1 1.5\n1 0 0.5\n", WEIGHTED),
        (lines("{} {} {{'colour': 'red', 'weight': {}}}\n"), WEIGHTED),
        (lines("{},{},{{'weight': np.float64({}), 'n': 1}}\n"), WEIGHTED),
        ('"","a","b","Weight"\n' + lines('"9","{}","{}",{}\n'), WEIGHTED),
        ("My graph\n\nsource;target;weight\n" + lines("{};{};{}\n"), WEIGHTED),
        ("u v weight\n" + lines("{} {} {}\n"), WEIGHTED),
    ],
)
def test_files_as_they_are_written(text, edges, name):
    assert walked(saved(text, name)) == walked(edges)


def test_a_long_file_takes_the_fast_way_past_comments_and_gives_the_line_of_a_fault():
    edges = np.random.default_rng(0).integers(0, 300, (50_000, 2))
    text = lines("{}\t{}\n", edges[:45_000]) + "# more\n" + lines("{}\t{}\n", edges[45_000:])
    assert walked(saved(text), directed=True) == walked(edges, directed=True)
    with pytest.raises(ValueError, match="line 50002"):
        walked(saved(text + "1\t2\t3\n"))


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
def test_names_keep_their_spelling(delimiter):
    names = ["#python", "%C3%A9", "007", "Paris" + ("_" if delimiter == " " else " ") + "TX", "na"]
    edges = [(names[a], names[b]) for a, b in PLAIN]
    assert walked(saved("# a comment\n" + lines(f"{{}}{delimiter}{{}}\n", edges))) == walked(edges)


def test_files_may_be_several_compressed_or_piped(monkeypatch):
    Path("parts").mkdir()
    saved("source,target\n" + lines("{},{}\n", PLAIN[:3]), "parts/a.csv")
    saved("", "parts/b.csv")
    Path("parts/c.gz").write_bytes(gzip.compress(lines("{} {}\n", PLAIN[3:]).encode()))
    assert walked("parts") == walked(sorted(Path("parts").iterdir())) == walked(PLAIN)
    pipe = io.BufferedReader(io.BytesIO(lines("{} {} {}\n").encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
    assert walked("-") == walked(WEIGHTED)
    saved("4 0 2.5\n", "parts/d.txt")
    with pytest.raises(ValueError, match="some files have weights"):
        walked("parts")


def test_tables_and_arrays():
    frame = pd.DataFrame(WEIGHTED, columns=["src", "dst", "weight"])
    frame.to_csv("edges.csv")
    frame.to_parquet("edges.parquet")
    saved("\n".join(map(json.dumps, frame.to_dict("records"))), "edges.jsonl")
    tables = ["edges.csv", "edges.parquet", "edges.jsonl", frame, frame.to_dict("list")]
    rows = [np.array(WEIGHTED), frame.to_records(index=False), iter(WEIGHTED)]
    for table in [*tables, pd.DataFrame(WEIGHTED), *rows]:
        assert walked(table, directed=True) == walked(WEIGHTED, directed=True)
    for table in [*tables, np.array(WEIGHTED), WEIGHTED]:
        assert walked(table, weight=False) == walked(PLAIN) != walked(WEIGHTED)
    frame.columns = ["a", "b", "calls"]
    reverse = walked([(b, a, weight) for a, b, weight in WEIGHTED], directed=True)
    assert walked(frame, source="b", target="a", weight="calls", directed=True) == reverse


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 5)), st.integers(1, 9)),
    st.booleans(),
    st.booleans(),
)
def test_networkx_its_files_and_its_matrix_agree(tmp_path_factory, weights, directed, weighted):
    graph = nx.path_graph(6, nx.DiGraph if directed else nx.Graph)
    graph.add_edges_from((*ends, {"weight": w} if weighted else {}) for ends, w in weights.items())
    nx.write_edgelist(graph, path := tmp_path_factory.mktemp("graph") / "edges")
    matrix = nx.to_scipy_sparse_array(graph)
    for other in (path, graph.edges(data=True), matrix, sparse.dok_matrix(matrix)):
        assert walked(other, directed=directed) == walked(graph)


def test_networkx_graphs_keep_lone_nodes_parallel_edges_and_named_weights():
    graph = nx.MultiGraph([(0, 1, {"calls": 1.5}), (0, 1, {"calls": 0.5})])
    graph.add_weighted_edges_from(WEIGHTED[1:], weight="calls")
    assert walked(graph, weight="calls") == walked(WEIGHTED)
    assert walked(graph) == walked(graph.edges) == walked(PLAIN)
    graph.add_node("alone")
    assert not w2v.train(w2v.walks(graph, length=5), epochs=1)["alone"].any()
    assert walked(nx.DiGraph(PLAIN), directed=False) == walked(PLAIN)


@pytest.mark.parametrize("graph", [nx.Graph(PLAIN), sparse.csr_array(np.ones((3, 3), int))])
def test_a_graph_given_straight_to_train_is_pointed_here(graph):
    with pytest.raises(TypeError, match=r"w2v\.walks"):
        w2v.train(graph)


def test_huge_weights_do_not_overflow():
    assert walked([(a, b, weight * 2.0**1021) for a, b, weight in WEIGHTED]) == walked(WEIGHTED)


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ("# nothing\n", {}, "no edges in edges.txt"),
        ("source,target\n", {}, "no edges in edges.txt"),
        ("1 1\n", {}, "no edge between two nodes"),
        ("1\n2\n", {}, "1 column"),
        ("1 2 3 4\n2 1\n3 1\n", {}, "line 1: 4 cell.*adjacency list"),
        ("1 2 5 1082040961\n", {}, "4 column.*weight=True"),
        ("1 2 1\n2 3 -1\n", {}, "-1 from 2 to 3.*weight=False"),
        ("from;to;weight\n1;2;3\n2;3;0,5\n", {}, "'weight': could not convert .*'0,5'"),
        ("a knows b\nb likes c\n", {}, "numbers.*weight=False"),
        ("from,to,weight\n1,2,2020-01-31\n", {}, "times.*weight=False"),
        ("id,a,b\n0,1,2\n", {}, "'id', 'a', 'b'.*source="),
        ("1 2\n", {"weight": True}, "no column 'weight'"),
        ("a,b\n1,2\n", {"source": "a", "target": "c"}, "no column 'c'"),
        ('<?xml version="1.0"?>\n<graphml>', {}, "XML"),
        ([], {}, "no edges"),
        (5, {}, "must be a path"),
        ([(1, 2, 3, 4)], {}, "two nodes"),
        ([(1.5, 2)], {}, "string or integer"),
        ({"a": ["b"], "b": ["a"]}, {}, "neighbours"),
        (np.ones((2, 9), int), {}, "transpose"),
        (np.ones((5, 5)), {"weight": True}, "sparse"),
        (sparse.csr_array(np.ones((2, 3))), {}, "square"),
        (nx.grid_2d_graph(2, 2), {}, "relabel_nodes"),
        (nx.path_graph(3), {"weight": "calls"}, "attribute 'calls'"),
    ],
)
def test_errors_name_the_cause(edges, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        walked(saved(edges) if isinstance(edges, str) else edges, **options)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("source,target,score\n" + lines("{},{},{}\n"), {}, "not weighted by the column 'score'"),
        ("source,target\n" + lines("{},{}\n") + ",4\n", {}, "left out 1 of 7"),
        ("source,target\n" + lines("{},{}\n") + "Total,\n", {}, "left out 1 of 7"),
        (lines("{} {} 1\n") + "0 4 0\n", {}, "1 edge.* of weight 0"),
        (lines("{} {}\n") + "1 2 3\n", {"skip_bad_lines": True}, "skipped 1 bad"),
    ],
)
def test_what_is_left_out_is_reported(text, options, message):
    with pytest.warns(UserWarning, match=message):
        assert walked(saved(text), **options) == walked(PLAIN)


def test_a_stray_name_among_integers_is_reported():
    with pytest.warns(UserWarning, match="1 of 21 are not integers, such as '1,260'"):
        walked(saved(lines("{} {}\n", nx.path_graph(20).edges) + "3 1,260\n"))


def test_a_doubtful_header_is_reported():
    name = saved("person,friend\nAda,Bo\nBo,Cy\n")
    with pytest.warns(UserWarning, match="'person', 'friend'.*header"):
        walked(name)
    assert walked(name, source="person", target="friend") == walked([("Ada", "Bo"), ("Bo", "Cy")])


def test_the_command_line_trains_as_python_does(capsys):
    name = saved("a\tb\tcalls\n" + lines("{}\t{}\t{}\n"), "edges.tsv")
    flags = "--length 9 --per-node 3 --p 2 --q 0.5 --directed --source b --target a --weight calls"
    assert main(["train", name, "--graph", *flags.split(), "--rand-seed=4", "-o", "n.w2v"]) == 0
    options = {"source": "b", "target": "a", "weight": "calls", "directed": True, "rand_seed": 4}
    walks = w2v.walks(name, length=9, per_node=3, p=2, q=0.5, **options)
    assert w2v.load("n.w2v") == w2v.train(walks, rand_seed=4)
    assert main(["train", name, "--per-node", "3", "-o", "n.w2v"]) == 1
    assert "--per-node needs --graph" in capsys.readouterr().err


def test_the_output_may_not_lie_among_the_edges():
    Path("parts").mkdir()
    saved(lines("{} {}\n"), "parts/edges.txt")
    with pytest.raises(ValueError, match="later be read as"):
        w2v.train(w2v.walks("parts"), output="parts/nodes.w2v")
