"""The manual's examples run, its links resolve, and it names all that is public.

A page's ``python`` and ``sh`` blocks run in order, in one namespace, in a folder that holds only
corpus.txt. Of an ``sh`` block, the lines that start with ``w2v`` or ``python -m w2v`` run, and
other programs (pip, mpiexec, benchmarks) do not. A block that needs files of the reader's own opens
with ``sh norun``. A w2v command that does not run, there or in a block of no language, must still
have valid flags.
"""

import argparse
import dataclasses
import inspect
import re
import shlex
import shutil
import textwrap
from argparse import SUPPRESS
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pytest

import w2v
from w2v import cli, demo
from w2v._gensim_names import FROM_GENSIM

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    page.relative_to(ROOT).as_posix()
    for page in [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]
)
FENCE = re.compile(r"^( *)```([^\n`]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
[COMMANDS] = [
    action.choices
    for action in cli.build_parser()._actions
    if isinstance(action, argparse._SubParsersAction)
]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def run_page(text, name):
    namespace = {"__name__": "__main__"}
    for block in FENCE.finditer(text):
        kind, code = block[2].split(), textwrap.dedent(block[3])
        if kind[:1] == ["python"]:
            if "gensim" in re.findall(r"^(?:from|import) (\w+)", code, re.MULTILINE):
                pytest.importorskip("gensim")  # it lags behind new versions of Python
            padding = "\n" * text.count("\n", 0, block.start(3))  # for a traceback's line numbers
            exec(compile(padding + code, name, "exec"), namespace)
        elif kind[:1] in (["sh"], []):
            for line in code.replace("\\\n", " ").splitlines():
                run_line(line, runs=kind == ["sh"])


def run_line(line, runs):
    if not (call := re.search(r"(?:^|(?<=\s))(python3? -m )?(w2v|w2v\.demo)(\s.*|$)", line)):
        return
    words = shlex.shlex(call[3], posix=True, punctuation_chars=True)
    words.whitespace_split = True
    arguments = list(takewhile(lambda word: word[:1] not in ("|", "&", ";", "<", ">"), words))
    if runs and not call.start():
        main = demo.main if call[2] == "w2v.demo" else cli.main
        assert main(arguments) == 0, line
    elif arguments and arguments[0] in COMMANDS:
        cli.build_parser().parse_args(arguments)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copy(demo.BUILT_IN_CORPUS, tmp_path / "corpus.txt")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page):
    run_page(read(page), str(ROOT / page))


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("kind", "code", "error"),
    [
        ("python", "import w2v\nw2v.load('absent.w2v')", FileNotFoundError),
        ("sh", "pip install .\nw2v info absent.w2v | head", AssertionError),
        ("sh", "python -m w2v.demo \\\n  --query-word absent", AssertionError),
        ("sh", "mpiexec -n 2 w2v train big.txt -o big.w2v --absent", SystemExit),
        ("sh norun", "w2v info big.w2v --absent", SystemExit),
        ("", "w2v info big.w2v --absent", SystemExit),
    ],
)
def test_a_broken_example_is_caught(kind, code, error):
    with pytest.raises(error):
        run_page(f"Text.\n\n```{kind}\n{code}\n```\n", "page")


def anchors(path):
    titles = re.findall(r"^#+ (.*)", FENCE.sub("", read(path)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    prose, broken = re.sub("`[^`\n]*`", "", FENCE.sub("", read(page))), set()
    for link in re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"\s]+)', prose):
        name, _, anchor = unquote(link).partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.add(link)
    assert not broken


def test_the_readme_lists_every_page():
    readme = read("README.md")
    assert [page for page in PAGES if page != "README.md" and f"({page}" not in readme] == []


def missing(names, *pages):
    """Give the names that the pages never show as code."""
    spans = [
        span for page in pages for span in re.findall("`([^`\n]+)`", FENCE.sub("", read(page)))
    ]
    return set(names) - set(re.findall(r"[\w-]+", " ".join(spans)))


def parameters(function):
    listed = inspect.signature(function).parameters.values()
    return {p.name for p in listed if p.kind is not p.VAR_KEYWORD} - {"self"}


@pytest.mark.parametrize("name", w2v.__all__)
def test_every_public_name_is_described(name):
    value = getattr(w2v, name)
    members = dir(value) if inspect.isclass(value) else parameters(value)
    page = "docs/parity.md" if value.__module__.startswith("w2v.textbook.") else "docs/api.md"
    assert not missing([name], "docs/api.md")
    assert not missing([member for member in members if not member.startswith("_")], page)


def test_the_api_page_has_every_keyword_of_the_vectors():
    methods = inspect.getmembers(w2v.WordVectors, inspect.isfunction)
    own = [method for name, method in methods if name[0] != "_" and name in vars(w2v.WordVectors)]
    assert not missing(set().union(*map(parameters, own)), "docs/api.md")


@pytest.mark.parametrize("owner", ["Word2Vec", "WordTokenizer", "GloVe"])
def test_every_setting_is_described(owner):
    fields = [field.name for field in dataclasses.fields(getattr(w2v, owner).Config)]
    assert not missing(fields, "docs/parity.md")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_and_flag_is_described(command):
    assert f"`w2v {command} " in read("docs/commands.md")
    options = [a.option_strings for a in COMMANDS[command]._actions if a.help != SUPPRESS]
    flags = [next(name for name in names if name.startswith("--")) for names in options if names]
    assert not missing(flags, "docs/commands.md", "docs/plots.md")


def test_the_gensim_page_has_every_keyword_that_train_translates():
    assert not missing(FROM_GENSIM, "docs/gensim.md")
