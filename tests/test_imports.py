"""Imports run one way. Those inside functions and those for type checkers count too."""

import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import w2v

PACKAGE = Path(w2v.__file__).parent
ANIMALS = PACKAGE / "animals.txt"
# From the top down. A private module is at the bottom, and "" is the package's own __init__.
LAYERS = [
    {"__main__"},
    {"cli", "demo", "gensim", "sklearn"},
    {""},
    {"api", "textbook"},
    {"training"},
    {"vectors"},
    {"formats"},
    {"data"},
    {"settings"},
]
IMPORT = re.compile(r"^ *(?:from (\S+) c?import (\([^)]*\)|.*)|c?import (.*))", re.MULTILINE)


def module_of(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def imported(text, modules):
    for parent, names, plain in IMPORT.findall(text):
        assert not parent.startswith("."), "imports are absolute"
        for name in re.findall(r"([\w.]+)(?: as \w+)?", re.sub("#.*", "", names or plain)):
            whole = f"{parent}.{name}" if parent else name
            yield from [module for module in (whole, parent) if module in modules][:1]


@pytest.fixture(scope="module")
def graph():
    """Map each module to those of the package that it imports."""
    suffixes = (".py", ".pyi", ".pyx", ".pxd", ".pxi")
    files = [path for path in PACKAGE.rglob("*") if path.suffix in suffixes]
    graph = {module_of(path): set() for path in files}
    for path in files:
        graph[module_of(path)].update(imported(path.read_text(encoding="utf-8"), graph))
    assert {"w2v.formats", "w2v.training.run", "w2v.data.sources"} <= graph["w2v.api"]
    return graph


def part_of(module):
    return f"{module}.".split(".")[1]


def depth(module):
    part = part_of(module)
    for number, layer in enumerate(LAYERS):
        if part in layer:
            return number
    assert part.startswith("_"), f"{module} belongs to no layer"
    return len(LAYERS)


def test_there_is_no_cycle(graph):
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_each_layer_uses_only_those_below(graph):
    upward = [
        (module, other)
        for module, others in graph.items()
        for other in others
        if part_of(other) != part_of(module) and depth(other) <= depth(module)
        if depth(other) < len(LAYERS)
    ]
    assert upward == []


def test_front_ends_train_only_through_the_public_api(graph):
    for module, others in graph.items():
        if part_of(module) in ("cli", "gensim", "sklearn"):
            assert not {"api", "training"} & set(map(part_of, others)), module


def modules_after(code):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules, file=sys.stderr)"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


def test_a_query_does_not_import_the_trainer(tmp_path):
    path = str(tmp_path / "a.w2v")
    w2v.train(ANIMALS, epochs=1, output=path)
    loaded = modules_after(f"import w2v.cli; assert not w2v.cli.main(['similar', {path!r}, 'cat'])")
    assert "w2v.api" in loaded
    assert not loaded & {"w2v.training", "w2v.textbook", "w2v.data.reader"}


def test_a_plain_run_imports_only_what_it_uses():
    loaded = modules_after(f"import w2v; w2v.train({str(ANIMALS)!r}, epochs=1)")
    assert "w2v.training.fast" in loaded
    assert not loaded & {"w2v.textbook", "w2v.training.glove", "w2v.training.checkpoint", "mpi4py"}
