import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.cli import queries
from w2v.data.rules import TextRules
from w2v.formats import Record


@pytest.fixture(autouse=True)
def model(run):
    words = ["man", "king", "woman", "queen", "猫", 42, -7]
    matrix = [[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1], [4, -3, 0], [-1, 0, 0], [-4, -3, 0]]
    metadata = {"text": TextRules().to_dict(), "history": [2.0, 1.0], "config": {"mode": "cbow"}}
    record = Record(words, np.array(matrix, "f4"), np.arange(7, 0, -1), metadata=metadata)
    w2v.WordVectors.from_record(record).save("m.w2v")


def python(*arguments, **options):
    environment = {**os.environ, "PYTHONPATH": str(Path(w2v.__file__).parents[1])}
    environment.pop("PYTHONUNBUFFERED", None)
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True, **options)


def test_similar(run):
    assert run("similar", "m.w2v", "Man", "-k", "2") == (0, "猫    0.8000\nking  0.7071\n", "")
    _, out, _ = run("similar", "m.w2v", "king", "--json", "woman", "--negative", "man")
    expected = w2v.load("m.w2v").analogy("man", "king", "woman")
    assert [(item["word"], item["score"]) for item in json.loads(out)] == expected


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_analogy(run, method):
    command = "analogy", "m.w2v", "man", "king", "woman", "--method", method, "--json"
    expected = w2v.load("m.w2v").analogy("man", "king", "woman", method=method, within=4)[0][1]
    assert json.loads(run(*command, "--within", "4")[1]) == [{"word": "queen", "score": expected}]
    assert json.loads(run(*command, "--within", "4", "--exclude", "queen", "yeti")[1]) == []


def test_integer_keys_can_be_typed(run):
    assert run("similar", "m.w2v", "42", "-k", "1")[1] == "-7  0.8000\n"
    assert json.loads(run("similar", "m.w2v", "-7", "--json")[1])[0]["word"] == 42
    w2v.WordVectors(["1", 1, "-ing"], [[1, 0], [0, 1], [3, 4]]).save("both.w2v")
    assert run("similar", "both.w2v", "1", "-k", "1")[1] == "-ing  0.6000\n"
    assert run("similar", "both.w2v", "+1", "-k", "1")[1] == "-ing  0.8000\n"
    assert run("similar", "-k", "1", "both.w2v", "--", "-ing")[1] == "1  0.8000\n"


def test_a_key_cannot_steer_the_terminal(run):
    w2v.WordVectors(["a", "\x1b[2J\n"], np.eye(2)).save("odd.w2v")
    assert run("similar", "odd.w2v", "a")[1] == "\\x1b[2J\\n  0.0000\n"


def test_evaluate(run):
    Path("a.txt").write_text(": royal\nman king woman queen\n: other\nman king woman x\nstray\n")
    Path("p.csv").write_text("man,king,9\nman,woman,2\nman,x,1\n")
    status, out, err = run("evaluate", "m.w2v", "a.txt", "p.csv")
    assert status == 0
    assert out.splitlines() == [
        "a.txt",
        "       accuracy  correct  attempted  total  coverage",
        "royal    1.0000        1          1      1    100.0%",
        "other         -        0          0      1      0.0%",
        "all      1.0000        1          1      2     50.0%",
        "",
        "p.csv",
        "     spearman  pearson  attempted  total  coverage",
        "all    1.0000   1.0000          2      3     66.7%",
    ]
    assert err.startswith("w2v: warning: a.txt: skipped 1 line")
    assert err.count("\n") == 1
    analogies, pairs = json.loads(run("evaluate", "m.w2v", "a.txt", "p.csv", "--json")[1])
    assert analogies["sections"]["royal"]["correct"] == 1
    assert (pairs["file"], pairs["attempted"]) == ("p.csv", 2)


def test_convert(run):
    assert run("convert", "m.w2v", "m.bin.gz", "--limit", "2") == (0, "", "")
    assert run("convert", "m.bin.gz", "out", "--to", "glove")[0] == 0
    assert w2v.load("out", format="glove") == w2v.load("m.w2v", limit=2)
    assert run("convert", "out", "v.tsv", "--labels", "l.tsv")[0] == 0
    assert Path("l.tsv").read_text() == "man\nking\n"
    assert np.loadtxt("v.tsv", delimiter="\t").tolist() == [[1, 0, 0], [1, 0, 1]]


def test_info(run):
    assert run("info", "m.w2v")[1].splitlines() == [
        "words        7",
        "embed_dim    3",
        "tokens       28",
        "first words  man, king, woman, queen, 猫, 42, -7",
        "loss         2.0000 in epoch 1, 1.0000 in epoch 2",
        "mode         cbow",
    ]
    Path("m.vec").write_text("ox 1 2\n")
    assert json.loads(run("info", "m.vec", "--json")[1]) == {
        "words": 1,
        "embed_dim": 2,
        "tokens": None,
        "first_words": ["ox"],
        "history": [],
        "config": {},
    }


def test_plot(run):
    options = "--neighbours", "0", "--analogy", "man", "king", "woman", "--arrow", "man", "-7"
    assert run("plot", "m.w2v", "-o", "map.html", "42", *options) == (0, "", "")
    page = Path("map.html").read_text("utf-8")
    assert '"words":["man","king","woman","queen","-7","42"]' in page
    assert '"arrows":[[0,1],[2,3],[0,4]]' in page
    assert run("plot", "m.w2v", "--loss", "-o", "loss.svg") == (0, "", "")
    assert "mean loss" in Path("loss.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("", 2, "required: COMMAND; see 'w2v --help'"),
        ("similar m.w2v man --topn 3", 2, "unrecognized arguments: --topn"),
        ("similar m.w2v kign", 1, "'kign' is not in the vocabulary; did you mean 'king'?"),
        ("similar m.w2v 2", 1, "'2' is not in the vocabulary"),
        ("similar m.w2v man -k -1", 1, "top_k must be at least 0"),
        ("info absent.w2v", 1, "absent.w2v: No such file or directory"),
        ("evaluate m.w2v m.w2v", 1, "m.w2v is a .w2v or safetensors file"),
        ("convert m.w2v m.w2v --limit 1", 1, "is the file being converted"),
        ("convert absent.vec out.csv", 1, "cannot tell a format"),
        ("plot m.w2v man --loss -o a.png", 1, "--loss draws no map"),
    ],
)
def test_an_error_is_one_line(run, command, status, message):
    result, out, err = run(*command.split())
    assert (result, out) == (status, "")
    assert err.startswith("w2v: error: ")
    assert message in err
    assert err.count("\n") == 1
    assert os.listdir() == ["m.w2v"]


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("info cut.vec", "--partial"),
        ("convert blank.vec out.vec", "--replace-blanks"),
        ("info wide.vec", "--format text"),
        ("info bare.vec", "--format glove"),
    ],
)
def test_an_error_names_the_flag_that_helps(run, command, flag):
    Path("cut.vec").write_text("3 2\nox 1 2\n")
    Path("blank.vec").write_text("el paso 1 2\n")
    Path("wide.vec").write_text("1 1\nox 1 2\n")
    Path("bare.vec").write_text("0.5 1\n1.5 2\n")
    status, _, err = run(*command.split())
    assert status == 1
    assert flag in err
    assert run(*command.split(), *flag.split())[0] == 0


@pytest.mark.parametrize("name", ["similar", "analogy", "evaluate", "convert", "info", "plot"])
def test_help_has_an_example(run, name):
    status, out, _ = run(name, "--help")
    assert status == 0
    assert f"\n  w2v {name} " in out


def test_help_shows_defaults_and_the_version(run):
    assert "(default: 10)" in run("similar", "--help")[1]
    assert run("--version") == (0, f"w2v {w2v.__version__}\n", "")


def test_the_parser_imports_nothing_heavy():
    code = "import sys, w2v.cli; w2v.cli.build_parser(); sys.exit('numpy' in sys.modules)"
    assert python("-c", code).returncode == 0


def test_ctrl_c_is_quiet(run, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(queries, "load_model", interrupt)
    assert run("similar", "m.w2v", "man") == (130, "", "")


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is another error there")
def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        result = python("-m", "w2v", "similar", "m.w2v", "man", stdout=pipe)
    assert (result.returncode, result.stderr) == (141, "")


@pytest.mark.skipif(sys.platform == "win32", reason="needs preexec_fn")
def test_closed_streams_read_and_write_nothing():
    command = "-m", "w2v", "train", "-", "-o", "out.w2v"
    result = python(*command, preexec_fn=lambda: os.closerange(0, 2))
    assert (result.returncode, result.stderr) == (1, "w2v: error: the corpus has no words\n")


def test_recommend_warns_only_of_items_that_it_skips(run):
    w2v.train(["red fox ran", "blue owl sat"], epochs=1, output="text.w2v")
    assert run("recommend", "text.w2v", "Fox") == run("recommend", "text.w2v", "fox")
    assert "skipped 1 unknown item(s)" in run("recommend", "text.w2v", "Fox", "yeti")[2]


@pytest.mark.parametrize(
    ("flags", "loss"),
    [
        ("--column item --subwords", "cannot give unseen words a vector;"),
        ("--column item --mode doc2vec", "cannot be updated by doc2vec;"),
        ("--by user --item code", "cannot recommend;"),
    ],
)
def test_train_says_what_a_format_will_lose(run, flags, loss):
    Path("a.csv").write_text("user,item,code\n1,green tea,a\n1,red jam,b\n")
    status, _, errors = run("train", "a.csv", "-o", "a.bin", *flags.split())
    assert status == 0
    assert loss in errors
    assert run("train", "a.csv", "-o", "a.w2v.gz", *flags.split()) == (0, "", "")
