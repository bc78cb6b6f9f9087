"""An output replaces only its own kind, and what can be known to fail does so before training."""

import errno
import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import w2v
from w2v.cli import main
from w2v.formats import atomic, targets
from w2v.formats.locks import claim

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, locks and resource limits")
TEXT = Path(w2v.__file__).with_name("animals.txt").read_bytes()
NAMES = ["a.w2v", "a.w2v.gz", "a.vec", "a.txt", "a.vec.zst", "a.bin", "a.bin.xz"]
NOT_VECTORS = [
    TEXT,
    gzip.compress(TEXT),
    b"2024 12\nmy notes for december\n",
    b"3 2\n",
    b"7 3\n9 4\n",
    b"1 2 3\n4 5 6\n7 8 9\n",
    b"alice 30\nbob 25\n",
    b"alice 30 1990\nbob 25 1995\n",
    b"apple 1.50\npear 2.25\n",
    b"\x1f\x8b broken",
    b"name,price,weight\nox,1.5,2.5\nelk,3.5,4.5\n",
    b"ox,1.5,2.5\nelk,3.5,4.5\n",
    safetensors.numpy.save({"weight": np.ones(3)}),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("texts").mkdir()
    for name in ("texts/a.txt", "texts/b.txt"):
        Path(name).write_bytes(TEXT)
    train().save("m.w2v")


def train(corpus="texts", **options):
    return w2v.train(corpus, **{"epochs": 2, "embed_dim": 8, "threads": 1} | options)


def unread():
    return map(pytest.fail, ["the corpus was read"])


@pytest.mark.parametrize("content", NOT_VECTORS, ids=range(len(NOT_VECTORS)))
def test_what_is_not_vectors_is_never_replaced(content, capsys):
    for name in NAMES:
        Path(name).write_bytes(content)
        with pytest.raises(ValueError, match=f"{name} exists and is not"):
            train(unread(), output=name)
        for flags in ([], ["--to", "glove"]):
            assert main(["convert", "m.w2v", name, *flags]) == 1
            assert "exists and is not" in capsys.readouterr().err
        assert Path(name).read_bytes() == content


def test_a_forgotten_name_costs_no_text():
    assert main(["train", "-o", "texts/a.txt", "texts/b.txt"]) == 1
    with pytest.raises(ValueError, match="exists and is not"):
        train(Path("texts").glob("*.txt"), output="texts/a.txt")
    assert Path("texts/a.txt").read_bytes() == TEXT


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_file_and_an_earlier_output_are_replaced(name):
    Path(name).touch()
    for dim in (1, 5, 3):
        assert train(output=name, embed_dim=dim) == w2v.load(name)


def test_a_damaged_model_is_replaced_but_not_one_in_another_format():
    whole = Path("m.w2v").read_bytes()
    Path("m.w2v").write_bytes(whole[:-99])
    assert train(output="m.w2v") == w2v.load("m.w2v")
    Path("m.bin").write_bytes(whole)
    with pytest.raises(ValueError, match="not a word2vec binary file"):
        train(output="m.bin")


@pytest.mark.parametrize(
    "command",
    [
        "convert m.w2v a.txt --to glove",
        "convert m.w2v a.tsv --labels b.tsv",
        "plot m.w2v --top 5 -o a.html",
        "plot m.w2v --loss -o a.html",
        "plot m.w2v --loss -o a.png",
        "plot m.w2v --loss -o a.svg",
    ],
)
def test_other_commands_replace_their_own_files_only(command):
    assert [main(command.split()) for _ in range(2)] == [0, 0]
    for path in map(Path, [word for word in command.split() if word[:2] in ("a.", "b.")]):
        ours = path.read_bytes()
        path.write_bytes(b"<html>mine\n")
        assert main(command.split()) == 1
        assert path.read_bytes() == b"<html>mine\n"
        path.write_bytes(ours)


@posix
@pytest.mark.parametrize("linked", ["out/a.vec", "out"])
@pytest.mark.parametrize("exists", [False, True])
def test_an_output_that_the_corpus_links_to_is_refused(linked, exists):
    for name in ("out", "texts/deep"):
        Path(name).mkdir()
    if exists:
        train(output="out/a.vec")
    Path("texts/deep/loop").symlink_to("..")
    Path("texts/deep/link").symlink_to(Path(linked).absolute())
    with pytest.raises(ValueError, match="text of the corpus"):
        train(output="out/a.vec")


@pytest.mark.parametrize("name", ["texts/a.txt", "a.vec"])
def test_an_output_that_is_standard_input_is_refused(name, monkeypatch):
    train(output="a.vec")
    before = Path(name).read_bytes()
    with open(name) as file:
        monkeypatch.setattr(sys, "stdin", file)
        with pytest.raises(ValueError, match=r"exists and is not|is a vector file, not text"):
            train("-", output=name)
    assert Path(name).read_bytes() == before


def leave_free(monkeypatch, n_bytes):
    usage = shutil.disk_usage(".")._replace(free=n_bytes)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)


@pytest.mark.parametrize("name", NAMES)
def test_an_output_that_will_not_fit_is_refused_before_training(name, monkeypatch):
    train(output=name, embed_dim=300)
    size = os.path.getsize(name)
    leave_free(monkeypatch, size - 1)
    with pytest.raises(OSError, match=f"No space.*{name}"):
        train(output=name, embed_dim=300, callback=pytest.fail)
    leave_free(monkeypatch, size * 3 // 2)
    train(output=name, embed_dim=300)


@pytest.mark.parametrize("options", [{"table": "input"}, {"table": "sum"}, {"mode": "glove"}])
def test_a_checkpoint_needs_room_for_two_and_for_the_output(options, monkeypatch):
    options = options | {"output": "a.w2v", "checkpoint": "run.w2v", "embed_dim": 320}
    train(**options)
    size = os.path.getsize("a.w2v") + 2 * os.path.getsize("run.w2v")
    os.remove("run.w2v")
    leave_free(monkeypatch, size - 1)
    with pytest.raises(OSError, match="No space"):
        train(**options, callback=pytest.fail)
    leave_free(monkeypatch, size * 11 // 10)
    train(**options)


@posix
def test_the_limit_on_a_files_size_counts():
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="ulimit -f"):
            targets.require_room({"a.w2v": 1001})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def failing(code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.mark.parametrize("keyword", ["output", "checkpoint"])
def test_the_error_of_a_failed_save_holds_the_vectors(keyword, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.EDQUOT))
    with pytest.raises(OSError, match=r"a\.w2v") as caught:
        train(epochs=1, **{keyword: "a.w2v"})
    assert caught.value.vectors == train(epochs=1)


def test_the_command_rescues_vectors_that_it_could_not_save(monkeypatch, capsys, tmp_path):
    replace = os.replace
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(
        os, "replace", lambda a, b: (failing(errno.EIO) if "a.vec" in b else replace)(a, b)
    )
    assert (
        main(
            ["train", "texts", "-o", "a.vec", "--epochs", "2", "--embed-dim", "8", "--threads", "1"]
        )
        == 1
    )
    [rescued] = tmp_path.glob("w2v-*/rescued.w2v")
    assert str(rescued) in capsys.readouterr().err
    assert w2v.load(rescued) == train()


@posix
def test_a_mounted_file_is_filled_in_place_and_survives_a_full_disk(monkeypatch):
    monkeypatch.setattr(os, "replace", failing(errno.EBUSY))  # as Linux answers for a mount
    inode = os.stat("m.w2v").st_ino
    for dim in (2000, 4):
        assert train(output="m.w2v", embed_dim=dim) == w2v.load("m.w2v")
    before = Path("m.w2v").read_bytes()

    def fill_disk(source, target):
        target.write(source.read(10))
        failing(errno.ENOSPC)()

    monkeypatch.setattr(shutil, "copyfileobj", fill_disk)
    with pytest.raises(OSError, match=r"m\.w2v"):
        train().save("m.w2v")
    assert (os.stat("m.w2v").st_ino, Path("m.w2v").read_bytes()) == (inode, before)
    assert sorted(os.listdir()) == ["m.w2v", "texts"]


@posix
def test_an_interrupted_copy_onto_a_mounted_file_loses_nothing_and_mixes_nothing(monkeypatch):
    train(output="a.bin")
    new, copy = train(rand_seed=1), shutil.copyfileobj

    def interrupt(source, target):
        if target.tell():
            return copy(source, target)
        target.write(source.read(500))
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", failing(errno.EBUSY))
    monkeypatch.setattr(shutil, "copyfileobj", interrupt)
    with pytest.raises(KeyboardInterrupt):
        new.save("a.bin")
    with pytest.raises(ValueError, match="cut short"):
        w2v.load("a.bin")
    atomic.check_target("a.bin")  # which clears drafts away
    [spare] = Path().glob("a.bin.*.whole")
    assert w2v.load(spare) == new


def test_a_checkpoint_that_is_mounted_by_itself_is_refused(monkeypatch):
    Path("run.w2v").touch()
    assert not atomic.is_mounted("run.w2v")
    monkeypatch.setattr(os, "link", failing(errno.EXDEV))
    with pytest.raises(ValueError, match="mount its folder"):
        train(unread(), checkpoint="run.w2v")
    assert sorted(os.listdir()) == ["m.w2v", "run.w2v", "texts"]


@pytest.mark.parametrize("first", ["checkpoint", "output"])
@pytest.mark.parametrize("second", ["checkpoint", "output"])
def test_a_second_run_on_the_same_file_is_refused(first, second):
    refused = []

    def start_another(epoch, *_):
        with pytest.raises(OSError, match="Another run"):
            train(unread(), rand_seed=1, **{second: os.path.abspath("run.w2v")})
        refused.append(epoch)

    assert train(callback=start_another, **{first: "run.w2v"}) == w2v.load("run.w2v")
    assert refused == [1, 2]
    assert sorted(os.listdir()) == ["m.w2v", "run.w2v", "texts"]


def test_a_killed_run_leaves_no_lock_in_the_way():
    code = "from w2v.formats.locks import claim\nwith claim('a.w2v'): print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as other:
        other.stdout.readline()
        with pytest.raises(OSError, match="Another run"):
            train(checkpoint="a.w2v")
        other.kill()
    assert train(checkpoint="a.w2v") == w2v.load("a.w2v")


@posix
def test_locks_tell_long_names_apart_and_are_done_without_where_there_are_none(monkeypatch):
    with claim("x" * 200 + "1"), claim("x" * 200 + "2"):
        assert len(list(Path().glob(".*.lock"))) == 2
    monkeypatch.setattr("fcntl.flock", failing(errno.ENOLCK))
    assert train(output="a.w2v") == w2v.load("a.w2v")
