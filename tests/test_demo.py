import json
import subprocess
import sys
from pathlib import Path

import pytest

from w2v import demo

REFERENCE = Path(__file__).parent / "reference"
CASES = json.loads((REFERENCE / "demo/cases.json").read_bytes())
DEFAULT_OUTPUT = (REFERENCE / "demo/defaults.txt").read_bytes().decode()

# Where stderr deliberately says more than the original's.
STDERR = {
    "epochs1": "warning: with one epoch the original's schedule trains only at "
    "min_learning_rate (0.0001) and learns almost nothing; use 2 or more epochs\n",
    "invalid_config": "[Word2Vec::Init] Invalid config: embed_dim must be at least 1, not 0\n",
}


@pytest.fixture
def run(capsys):
    return lambda *flags: (demo.main([str(flag) for flag in flags]), *capsys.readouterr())


@pytest.mark.parametrize("split", [[], ["--split", "ascii"]], ids=["words", "ascii"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_recorded_runs(case, split, run):
    assert run("--corpus-file", REFERENCE / case["corpus"], *case["flags"], *split) == (
        case["exit_code"],
        (REFERENCE / case["stdout_file"]).read_bytes().decode(),
        STDERR.get(case["name"], case["stderr"]),
    )


@pytest.mark.parametrize(("word", "exit_code"), [("cat", 0), ("zebra", 1)])
def test_as_a_program_with_its_built_in_corpus(word, exit_code, tmp_path):
    command = [sys.executable, "-m", "w2v.demo", "--query-word", word]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    expected = REFERENCE / "demo" / ("unknown_query.txt" if exit_code else "defaults.txt")
    assert (done.returncode, done.stdout) == (exit_code, expected.read_text())


def test_help(capsys):
    with pytest.raises(SystemExit) as stop:
        demo.main(["--help"])
    assert stop.value.code == 0
    assert "(default: 0.08)" in " ".join(capsys.readouterr().out.split())


def test_the_last_occurrence_wins_and_equals_signs_work(run):
    flags = "--mode", "nonsense", "--epochs", "3", "--mode", "skip-gram", "--epochs=30"
    assert run(*flags) == (0, DEFAULT_OUTPUT, "")


@pytest.mark.parametrize("word", ["--help", "-x", "--", ""])
def test_a_value_is_always_the_next_argument(word, run):
    code, _, err = run("--query-word", word)
    assert (code, err) == (1, f"Unknown query word: {word}\n")


@pytest.mark.parametrize("top_k", [0, -3])
def test_no_neighbours_leaves_the_heading(top_k, run):
    lines = DEFAULT_OUTPUT.splitlines(keepends=True)
    assert run("--top-k", top_k) == (0, "".join(lines[:3] + lines[-2:]), "")


def test_a_huge_window_is_the_whole_sentence(run):
    assert run("--window-size", 2**31 - 1, "--show-pairs") == run(
        "--window-size", 9, "--show-pairs"
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--epoch 3", "unrecognized arguments: --epoch"),
        ("--epochs", "--epochs: expected one argument"),
        ("--epochs 2.9", "invalid int value: '2.9'"),
        ("--epochs 2x", "invalid int value: '2x'"),
        ("--mode CBOW", "mode must be one of 'skip-gram', 'cbow', not 'CBOW'"),
        ("--learning-rate nan", "learning_rate must be a finite number"),
        ("--learning-rate -1e-3", "learning_rate must be greater than 0"),
        ("--learning-rate 1", "training diverged"),
        ("--rand-seed 2147483648", "rand_seed must be at most 2,147,483,647"),
        ("--top-k 2147483648", "top_k must be at most"),
        ("--split letters", "letters"),
        ("--encoding morse", "morse"),
        ("--corpus-file no-such-file.txt", "no-such-file.txt"),
    ],
)
def test_a_failure_is_one_line_that_names_the_cause(flags, cause, run):
    code, out, err = run(*flags.split())
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert cause in err


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "no words"), (b"?! --\n", "no words"), (b"caf\xe9 cat", "utf-8")]
)
def test_an_unusable_corpus(content, cause, run, tmp_path):
    (corpus := tmp_path / "corpus.txt").write_bytes(content)
    code, out, err = run("--corpus-file", corpus)
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert cause in err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_corpus_saved_on_windows(encoding, run, tmp_path):
    corpus = tmp_path / "corpus.txt"
    corpus.write_text(demo.BUILT_IN_CORPUS.read_text(), encoding=encoding, newline="\r\n")
    assert run("--corpus-file", corpus) == (0, DEFAULT_OUTPUT, "")


@pytest.mark.parametrize(
    ("flags", "encoding", "word"),
    [
        ("", "utf-8", "café"),
        ("--encoding cp1252", "cp1252", "café"),
        ("--split ascii", "utf-8", "caf"),
        ("--split ascii", "cp1252", "caf"),
    ],
)
def test_only_the_originals_rule_cuts_accented_words(flags, encoding, word, run, tmp_path):
    (corpus := tmp_path / "corpus.txt").write_text("cat… café", encoding=encoding)
    assert f"  cat -> {word}\n" in run("--corpus-file", corpus, "--show-pairs", *flags.split())[1]
