"""Runs that are broken off and go on, and the callback that watches them."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.cli import main
from w2v.training import checkpoint, fast

BASKETS = np.random.default_rng(0).integers(0, 300, (6000, 8))
SETTINGS = {"embed_dim": 20, "epochs": 4, "threads": 2, "min_count": 1}
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def train(corpus=BASKETS, **options):
    return w2v.train(corpus, **SETTINGS | options)


def bits(vectors):
    arrays = vectors.record.arrays
    tables = [vectors.matrix.tobytes(), *(arrays[name].tobytes() for name in sorted(arrays))]
    return vectors.words, tables, vectors.history, vectors.config


def stop_after(last):
    return lambda epoch, loss, vectors: epoch == last


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.w2v"


@pytest.fixture
def text(tmp_path):
    np.savetxt(tmp_path / "text.txt", BASKETS, "w%d")
    return tmp_path / "text.txt"


@pytest.mark.parametrize(
    "options",
    [
        {"table": "input", "threads": 1},
        {"table": "sum"},
        {"mode": "skip-gram", "objective": "hierarchical-softmax"},
        {"mode": "glove"},
        {"start_from": "whole", "freeze": [3, 4], "table": "sum"},
        {"start_from": "imported"},
        {"start_from": "whole", "full_rate": True, "freeze": [3]},
        {"start_from": "whole", "full_rate": True, "mode": "glove"},
    ],
    ids=str,
)
def test_a_resumed_run_ends_as_an_unbroken_one(path, options):
    if kind := options.get("start_from"):
        old = train(BASKETS[:2000] % 250, table="sum")
        start = old if kind == "whole" else w2v.WordVectors(old.words, old.matrix)
        options = options | {"start_from": start}
    halfway = train(checkpoint=path, callback=stop_after(2), **options)
    assert w2v.load(path) == halfway
    seen = []
    resumed = train(checkpoint=path, callback=lambda epoch, *_: seen.append(epoch), **options)
    assert seen == [3, 4]
    assert bits(resumed) == bits(train(**options))
    assert bits(train(checkpoint=path, callback=pytest.fail, **options)) == bits(resumed)


def test_a_checkpoint_tells_the_full_rate_from_the_usual_one(path):
    old = train(epochs=1)
    train(start_from=old, checkpoint=path, callback=stop_after(1))
    with pytest.raises(ValueError, match="full_rate"):
        train(start_from=old, checkpoint=path, full_rate=True)


def test_a_smaller_machine_goes_on_with_the_saved_number_of_threads(path):
    train(checkpoint=path, callback=stop_after(1), threads=2)
    assert bits(train(checkpoint=path, threads=None)) == bits(train(threads=2))
    path.unlink()
    train(checkpoint=path, callback=stop_after(1), threads=1)
    assert bits(train(checkpoint=path, threads=None)) == bits(train(threads=1))


@pytest.mark.parametrize(("table", "n_tables"), [("input", 2), ("sum", 3)])
def test_no_table_is_saved_twice(path, table, n_tables):
    vectors = train(checkpoint=path, table=table, embed_dim=100, epochs=1)
    assert path.stat().st_size < (n_tables + 0.1) * vectors.matrix.nbytes


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"epochs": 5}, "epochs was 4 and is now 5"),
        ({"rand_seed": 1, "threads": 1}, "rand_seed was 0 and is now 1; threads was 2"),
        ({"corpus": BASKETS[:-1]}, "the corpus was 48,000 words.* and is now 47,992"),
        ({"corpus": BASKETS[[*range(5998), 5999, 5998]]}, "the corpus was"),
        ({"start_from": w2v.WordVectors([1], np.ones((1, 20)))}, "start_from was None"),
    ],
)
def test_another_runs_checkpoint_is_refused_and_kept(path, options, named):
    train(checkpoint=path, callback=stop_after(1))
    before = path.read_bytes()
    with pytest.raises(ValueError, match=named):
        train(checkpoint=path, **options)
    assert path.read_bytes() == before


def test_what_is_no_checkpoint_is_refused_and_kept(path):
    train(checkpoint=path, callback=stop_after(1), table="input")
    good = path.read_bytes()
    flipped = bytearray(good)
    flipped[len(good) // 2] ^= 1
    train(output=path, epochs=1)
    for content, message in [
        (path.read_bytes(), "holds vectors, not a checkpoint"),
        (good[:-100], "cut short"),
        (flipped, "does not match its checksum"),
        (good.replace(b'"epoch":1', b'"epoch":2'), "damaged: 'metadata'"),
        (b"cat 1 2\n", "run.w2v"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            train(checkpoint=path, table="input")
        assert path.read_bytes() == content


def test_bad_paths_are_refused_before_reading(path):
    unread = map(pytest.fail, ["the corpus was read"])
    with pytest.raises(ValueError, match=r"must end in \.w2v"):
        train(unread, checkpoint=path.with_suffix(".bin"))
    with pytest.raises(ValueError, match="a file each"):
        train(unread, checkpoint=path, output=path)
    with pytest.raises(OSError, match="No such folder"):
        train(unread, checkpoint=path / "run.w2v")
    with pytest.raises(ValueError, match="later be read as"):
        train(path.parent, checkpoint=path)


def test_a_run_broken_within_an_epoch(path, monkeypatch):
    monkeypatch.setattr(fast, "STEP_WORK", 5e6)
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    monkeypatch.setattr(checkpoint, "INTERVAL_IN_SAVES", 0)
    unbroken, run_step = train(epochs=2), fast.FastEngine.run_step

    def interrupted(engine, epoch, step, loss):
        if (epoch, step) == (1, 2):
            raise KeyboardInterrupt
        return run_step(engine, epoch, step, loss)

    with monkeypatch.context() as patch:
        patch.setattr(fast.FastEngine, "run_step", interrupted)
        with pytest.raises(KeyboardInterrupt):
            train(checkpoint=path, epochs=2)
    assert w2v.load(path).record.metadata["checkpoint"]["position"]["step"] == 2
    with monkeypatch.context() as patch:
        patch.setattr(fast, "STEP_WORK", 1e7)
        with pytest.raises(ValueError, match="another version"):
            train(checkpoint=path, epochs=2)
    assert bits(train(checkpoint=path, epochs=2)) == bits(unbroken)


def test_a_diverged_run_saves_nothing(path, monkeypatch):
    monkeypatch.setattr(fast, "STEP_WORK", 5e6)
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    with pytest.raises(ValueError, match="lower learning rate"):
        train(checkpoint=path, output=path.with_name("out.w2v"), learning_rate=50)
    assert not list(path.parent.iterdir())


# Forking a process that has imported everything makes each restart cheap.
KILLER = """
import glob, json, os, random, signal, sys, time
import w2v, w2v.training.run
from w2v.cli import main
from w2v.training import checkpoint, fast

fast.STEP_WORK = 2e7
checkpoint.INTERVAL = checkpoint.INTERVAL_IN_SAVES = 0
command = "train text.txt -o out.w2v --epochs 3 --threads 2 --embed-dim 50".split()
with_checkpoint = [*command, "--checkpoint", "run.w2v"]
began = time.monotonic()
assert main(with_checkpoint) == 0
duration = time.monotonic() - began
assert main(command) == 0
expected = open("out.w2v", "rb").read()
os.remove("run.w2v")

def is_saving():
    try:
        return any(map(os.path.getsize, glob.glob(".*.partial")))
    except FileNotFoundError:
        return False

random.seed(0)
kills = in_saves = within_epochs = 0
reached = 0, 0
while True:
    enough = kills >= 20 and in_saves >= 5 and within_epochs >= 5
    if not (child := os.fork()):
        os._exit(main(with_checkpoint))
    if not enough:
        time.sleep(random.uniform(0, duration / 2))
        deadline = time.monotonic() + duration
        while kills % 2 and not is_saving() and time.monotonic() < deadline:
            pass
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    assert open("out.w2v", "rb").read() == expected
    if os.path.exists("run.w2v") or reached > (0, 0):
        position = w2v.load("run.w2v").record.metadata["checkpoint"]["position"]
        assert (position["epoch"], position["step"]) >= reached
        reached = position["epoch"], position["step"]
    if status:
        kills, in_saves = kills + 1, in_saves + is_saving()
        within_epochs += reached[1] > 0
    elif enough:
        break
    else:
        os.remove("run.w2v")
        reached = 0, 0
print(json.dumps([kills, in_saves, within_epochs]))
"""


@posix
def test_kill_9_at_any_moment_damages_nothing(text):
    command = [sys.executable, "-c", KILLER]
    done = subprocess.run(command, cwd=text.parent, stdout=subprocess.PIPE, check=True, timeout=300)
    assert json.loads(done.stdout)[0] >= 20
    assert sorted(os.listdir(text.parent)) == ["out.w2v", "run.w2v", "text.txt"]


@posix
def test_ctrl_c_keeps_the_checkpoint_and_the_earlier_output(text, path):
    output = path.with_name("out.w2v")
    earlier = w2v.WordVectors(["earlier"], [[1]])
    earlier.save(output)
    flags = ["train", str(text), "-o", str(output), "--embed-dim", "8", "--epochs", "40"]
    command = [sys.executable, "-m", "w2v", *flags, "--checkpoint", str(path)]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while not path.exists() and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)
    assert w2v.load(output) == earlier
    assert 1 <= len(w2v.load(path).history) < 40
    assert main(command[3:]) == 0
    resumed = output.read_bytes()
    assert main(flags) == 0
    assert output.read_bytes() == resumed


@posix
def test_a_full_disk_keeps_the_last_checkpoint(path):
    import resource

    limits, saved = resource.getrlimit(resource.RLIMIT_FSIZE), []

    def fill_disk(*_):
        saved.append(path.read_bytes())
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(saved[0]) // 2, limits[1]))

    try:
        with pytest.raises(OSError, match=r"run\.w2v"):
            train(checkpoint=path, callback=fill_disk)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in path.parent.iterdir()] == saved
    assert bits(train(checkpoint=path)) == bits(train())


def test_the_callback_sees_each_epochs_mean_loss_and_vectors_that_stay():
    calls = []
    result = train(callback=lambda *call: calls.append((*call, call[2].matrix.copy())))
    assert [call[:2] for call in calls] == list(enumerate(result.history, 1))
    assert all(np.array_equal(vectors.matrix, then) for *_, vectors, then in calls)
    assert calls[0][2] != result == calls[-1][2]
    assert bits(result) == bits(train())
    # A mean for each epoch, whatever the number of threads, and no running total.
    assert result.history[-1] < result.history[0]
    assert result.history == pytest.approx(train(threads=1).history, rel=0.02)


@pytest.mark.parametrize(("answer", "epochs"), [(True, 1), (np.True_, 1), (7, 4), ("log", 4)])
def test_only_true_stops_the_run(answer, epochs):
    assert len(train(callback=lambda *_: answer).history) == epochs


def test_a_failing_callback_loses_no_epoch(path):
    with pytest.raises(ZeroDivisionError):
        train(checkpoint=path, callback=lambda *_: 1 / 0)
    assert len(w2v.load(path).history) == 1


def test_another_process_with_other_hashes_resumes_to_the_same_bits(text, path):
    options = {"epochs": 2, "threads": 4, "rand_seed": 7}
    script = (
        f"import sys, w2v; w2v.train(sys.argv[1], checkpoint=sys.argv[2], **{options}, "
        "callback=lambda *_: True)"
    )
    env = os.environ | {"PYTHONHASHSEED": "12345"}
    subprocess.run([sys.executable, "-c", script, text, path], env=env, check=True)
    assert bits(w2v.train(text, checkpoint=path, **options)) == bits(w2v.train(text, **options))


def test_a_run_saved_in_version_1_goes_on_with_the_defaults_that_it_chose(tmp_path):
    path = shutil.copy(Path(__file__).with_name("version1-checkpoint.w2v"), tmp_path)
    lines = [[f"w{(i * i + i * j + j) % 9}" for j in range(10)] for i in range(12_000)]
    saved = w2v.load(path)
    with pytest.raises(ValueError, match="window_size was 8 and is now 3"):
        w2v.train(lines, embed_dim=2, window_size=3, checkpoint=path)
    resumed = w2v.train(lines, embed_dim=2, checkpoint=path)
    assert resumed.config.items() >= saved.config.items()
    assert (resumed.history[:2], len(resumed.history)) == (saved.history, 16)
    assert w2v.train(lines, embed_dim=2, checkpoint=path) == resumed
