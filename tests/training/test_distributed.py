"""Real MPI ranks on this machine, and the parts of a distributed run that need none."""

import gzip
import os
import shutil
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v._machine import usable_cores
from w2v.cli import main
from w2v.data.files import TextFile
from w2v.data.sources import Files
from w2v.settings import Settings
from w2v.training import merging
from w2v.training.mpi.exchange import cut_epoch

ANIMALS = Path(w2v.__file__).with_name("animals.txt")
MPIEXEC = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
mpi = pytest.mark.skipif(
    not (find_spec("mpi4py") and MPIEXEC and os.name == "posix"), reason="needs mpi4py and mpiexec"
)
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # With more ranks than cores, MPICH's must nap as they wait, and Open MPI's be allowed.
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT": "10",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
PRELUDE = """
import os, signal, time
import numpy as np, w2v
from mpi4py import MPI
from pathlib import Path
from w2v.training import checkpoint
from w2v.training.mpi import exchange, ranks
rank = MPI.COMM_WORLD.rank
def train(corpus="shards", **options):
    defaults = dict(embed_dim=16, epochs=3, subsample=0, window_size=5, negative_num=None)
    return w2v.train(corpus, distributed=True, **defaults | options)
"""


@pytest.fixture(autouse=True)
def shards(tmp_path, monkeypatch):
    """Ten topics of 20 words, sorted by topic, in three files that differ in size and kind."""
    monkeypatch.chdir(tmp_path)
    words = np.random.default_rng(0).integers(0, 20, (6000, 8))
    lines = [" ".join(f"t{i // 600}w{w}" for w in row) + "\n" for i, row in enumerate(words)]
    lines[0] = lines[-1] = "rare rare t0w0\n"  # frequent enough only for all ranks together
    Path("shards").mkdir()
    Path("shards/a.txt").write_text("".join(lines[:5000]))
    Path("shards/b.txt.gz").write_bytes(gzip.compress("".join(lines[5000:5900]).encode()))
    Path("shards/c.txt").write_text("".join(lines[5900:]), "utf-16")


def launch(n, *arguments):
    command = [MPIEXEC, "-n", str(n), sys.executable, *map(str, arguments)]
    with subprocess.Popen(
        command,
        env=os.environ | ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as job:
        try:
            printed = job.communicate(timeout=120)[0]
        finally:
            job.terminate()  # which, unlike a kill, mpiexec passes on to its ranks
    return job.returncode, printed


def script(n, code):
    return launch(n, "-c", PRELUDE + code)


def succeed(n, code):
    status, printed = script(n, code)
    assert status == 0, printed


def knows_topics(vectors):
    words = [word for word in vectors if word != "rare"]
    found = vectors.most_similar_batch(words, 5, within=words)
    return all(
        near[:2] == word[:2] for word, row in zip(words, found, strict=True) for near, _ in row
    )


@mpi
def test_each_feature_works_on_two_ranks_or_is_refused():
    printed = launch(2, Path(__file__).parents[1] / "test_crossing.py")[1]
    assert "crossed" in printed, printed


@mpi
def test_the_command_learns_what_one_process_does():
    flags = ["train", "shards", "--embed-dim", "16", "--epochs", "10", "--min-count", "3"]
    assert launch(3, "-m", "w2v", *flags, "-o", "out.w2v", "--distributed") == (0, "")
    assert main([*flags, "-o", "alone.w2v"]) == 0
    ours, alone = w2v.load("out.w2v"), w2v.load("alone.w2v")
    assert (ours.words, ours.counts.tolist()) == (alone.words, alone.counts.tolist())
    assert "rare" in ours
    assert knows_topics(ours)
    assert ours.history[-1] == pytest.approx(alone.history[-1], rel=0.03)


@mpi
def test_ranks_share_subwords_and_resume_them():
    code = """
whole = train(subwords=True)
train(subwords=True, checkpoint="run.w2v", callback=lambda epoch, *_: epoch == 1)
resumed = train(subwords=True, checkpoint="run.w2v", output="out.w2v")
assert resumed == whole == MPI.COMM_WORLD.bcast(whole)
"""
    succeed(2, code)
    assert knows_topics(vectors := w2v.load("out.w2v"))
    assert vectors.most_similar("t7w99", 1)[0][0].startswith("t7")


@mpi
def test_ranks_read_paragraphs_and_natural_words_as_one_process_does():
    Path("wrapped.txt").write_text(
        "".join(f"won't AB-{i % 7}\n\n" for i in range(500)).replace(" ", "\n")
    )
    succeed(3, """
for unit in ("paragraph", "file"):  # by lines, no word would have a context
    vectors = train("wrapped.txt", unit=unit)
    assert vectors.words == ["won't", *(f"ab-{i}" for i in range(7))]
    assert vectors.counts.sum() == 1000
""")  # fmt: skip


@mpi
def test_every_kind_of_run_gives_all_ranks_the_same_vectors():
    succeed(2, """
def same(vectors):
    assert MPI.COMM_WORLD.bcast(vectors) == vectors
    return vectors
same(train(mode="skip-gram", threads=2, epochs=1, output="skip-gram.w2v"))
same(train(objective="hierarchical-softmax", output="tree.w2v"))
same(train(objective="softmax", output="softmax.w2v"))
same(train(["t0w1 t0w2 yak t0w3"] * 30, start_from="tree.w2v", freeze=["t0w1"], output="more.w2v"))
few, old = ["t0w1 t1w1 t0w3"] * 4, w2v.load("skip-gram.w2v") if rank == 0 else None
old = MPI.COMM_WORLD.bcast(old)
held, free = (same(train(few, start_from=old, full_rate=f, freeze=["t0w3"])) for f in (False, True))
moves = [np.linalg.norm(each["t0w1"] - old["t0w1"]) for each in (held, free)]
assert moves[1] > 5 * moves[0] and (free["t0w3"] == old["t0w3"]).all(), moves
bare = w2v.WordVectors(["t0w1", "t0w2"], np.eye(2, 16))
same(train(["t0w1 yak", "t0w2 gnu"], start_from=bare, table="sum"))

baskets = np.arange(4000).reshape(-1, 5) % 70
ours, alone = same(train(iter(baskets))), w2v.train(baskets, epochs=1)
assert dict(zip(ours, ours.counts)) == dict(zip(alone, alone.counts))
assert ours.rules == alone.rules
assert same(train([["one", "sentence"]])).words == ["one", "sentence"]

calls = []
stopped = same(train(callback=lambda epoch, *_: calls.append(epoch) or True))
assert (len(stopped.history), calls) == (1, [] if rank else [1])
""")  # fmt: skip
    assert all(knows_topics(w2v.load(f"{name}.w2v")) for name in ("skip-gram", "tree", "softmax"))
    old, new = w2v.load("tree.w2v"), w2v.load("more.w2v")
    assert {word for word in old if (old[word] != new[word]).any()} == {"t0w2", "t0w3"}
    assert new.words == [*old.words, "yak"]


@mpi
def test_a_killed_rank_ends_the_job_which_then_resumes_exactly():
    several_steps = "exchange.IDS_PER_ROW = 15\n"
    status, _ = script(2, several_steps + """
checkpoint.INTERVAL = checkpoint.INTERVAL_IN_SAVES = 0
run_step = exchange.LinkedEngine.run_step
def dying(engine, epoch, step, loss):
    if (rank, epoch, step) == (1, 1, 2):
        os.kill(os.getpid(), signal.SIGKILL)
    return run_step(engine, epoch, step, loss)
exchange.LinkedEngine.run_step = dying
train(checkpoint="run.w2v", output="out.w2v")
""")  # fmt: skip
    assert status != 0
    assert not Path("out.w2v").exists()
    position = w2v.load("run.w2v").record.metadata["checkpoint"]["position"]
    assert (position["epoch"], position["step"]) in [(1, 1), (1, 2)]
    with pytest.raises(ValueError, match="the number of ranks was 2 and is now 1"):
        w2v.train("shards", checkpoint="run.w2v")
    succeed(2, several_steps + """
calls = []
train(checkpoint="run.w2v", output="out.w2v", callback=lambda epoch, *_: calls.append(epoch))
assert rank or calls == [2, 3]
train(output="unbroken.w2v")
""")  # fmt: skip
    assert Path("out.w2v").read_bytes() == Path("unbroken.w2v").read_bytes()


@mpi
def test_bad_text_in_one_share_ends_the_job_with_its_offset():
    Path("text.txt").write_bytes(b"a b c\n" * 900 + b"caf\xe9 d\n")
    status, printed = launch(2, "-m", "w2v", "train", "text.txt", "-o", "o.w2v", "--distributed")
    assert status != 0
    assert "text.txt is not utf-8 text at byte 5403" in printed
    assert "Traceback" not in printed


@mpi
def test_an_error_that_the_caller_swallows_still_ends_the_job():
    status, _ = script(2, """
ranks.GRACE = 0.1
try:
    train(callback=lambda *_: 1 / 0)
except ZeroDivisionError:
    time.sleep(1000)
""")  # fmt: skip
    assert status != 0


@mpi
@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("epochs=2 + rank", "epochs is 2 on rank 0 and 3 on rank 1"),
        ("Path('shards', ['a.txt', 'c.txt'][rank])", "rank 1 sees other files"),
        ("['a b c', 'd e'][:: 1 - 2 * rank]", "rank 1 was given other sentences"),
    ],
)
def test_ranks_that_disagree_are_refused(call, message):
    status, printed = script(2, f"train({call})")
    assert status != 0
    assert message in printed


@mpi
def test_ranks_without_the_flag_write_nothing():
    status, printed = launch(2, "-m", "w2v", "train", "shards", "-o", "out.w2v")
    assert status != 0
    assert "add --distributed" in printed
    assert os.listdir() == ["shards"]


@mpi
def test_one_rank_is_a_plain_run_and_refuses_what_several_would():
    succeed(1, """
import pytest
assert train() == w2v.train("shards", embed_dim=16, epochs=3, subsample=0, window_size=5)
for options in ({"mode": "glove"}, {"phrases": 1}):
    with pytest.raises(ValueError, match="distributed"):
        w2v.train("shards", distributed=True, **options)
os.environ["PMI_SIZE"] = "4"
with pytest.raises(ValueError, match="each finds itself alone"):
    train()
""")  # fmt: skip


@pytest.mark.parametrize("variable", ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_launched_ranks_must_say_whether_they_work_together(variable, monkeypatch):
    monkeypatch.setenv(variable, "4")
    with pytest.raises(ValueError, match="one of 4 ranks"):
        w2v.train(ANIMALS, checkpoint="run.w2v")
    assert main(["train", str(ANIMALS), "-o", "own.w2v", "--epochs", "1", "--no-distributed"]) == 0
    assert w2v.train(ANIMALS, epochs=1) == w2v.load("own.w2v")


def test_a_shell_that_srun_opened_is_no_rank_but_those_started_from_it_are(monkeypatch):
    shell = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0", "SLURM_PTY_PORT": "40001"}
    for name, value in (shell | {"PMI_SIZE": "4", "PMI_RANK": "0"}).items():
        monkeypatch.setenv(name, value)
    assert w2v.train(ANIMALS, epochs=1, output="own.w2v") == w2v.load("own.w2v")
    for name in ("SLURM_PROCID", "PMI_RANK", "OMPI_COMM_WORLD_SIZE"):
        with monkeypatch.context() as inner:
            inner.setenv(name, "2")
            with pytest.raises(ValueError, match="one of 4 ranks"):
                w2v.train(ANIMALS, epochs=1, output="own.w2v")


@mpi
def test_torchrun_cannot_start_a_distributed_run():
    code = "import w2v; w2v.train('shards', distributed=True, output='out.w2v')"
    env = os.environ | {"WORLD_SIZE": "4", "RANK": "1", "SLURM_STEP_NUM_TASKS": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert done.returncode == 1
    assert "4 ranks were started, but each finds itself alone" in done.stderr
    assert os.listdir() == ["shards"]


@mpi
@pytest.mark.skipif(sys.platform != "linux" or usable_cores() < 2, reason="needs cores to bind")
@pytest.mark.parametrize("n", [1, 2])
def test_ranks_that_are_bound_to_too_few_cores_say_so(n):
    succeed(n, """
import warnings
def said(**options):
    with warnings.catch_warnings(record=True) as caught:
        train(epochs=1, **options)
    return sum("--bind-to none" in str(warning.message) for warning in caught)
os.sched_setaffinity(0, range(os.cpu_count()))
assert said() == 0
os.sched_setaffinity(0, one := {min(os.sched_getaffinity(0))})
assert (said(), said(threads=1), said(threads=2)) == (rank == 0, 0, rank == 0)
assert os.sched_getaffinity(0) == one
""")  # fmt: skip


@mpi
def test_a_large_object_travels_as_a_buffer_of_its_own():
    """A pickle with its arrays inside would stop at 2 GiB on Open MPI."""
    succeed(2, """
from mpi4py.util import pkl5
sizes, dumps = [], pkl5.pickle.dumps_oob
class Watched(pkl5.Pickle):
    def dumps_oob(self, value):
        data, buffers = dumps(value)
        sizes.extend(len(buffer) for buffer in buffers)
        return data, buffers
pkl5.pickle = Watched()
with ranks.join_world(2, 1) as team:
    assert team.from_leader(np.full(1 << 20, rank + 1, np.uint8)).sum() == 1 << 20
assert rank or 1 << 20 in sizes
""")  # fmt: skip


def test_mpi4py_is_needed_only_for_distributed_runs():
    code = (
        "import sys; sys.modules['mpi4py'] = None; import w2v;"
        "w2v.train(['a b c'], checkpoint='run.w2v', epochs=1); print('trained');"
        "w2v.train(['a b c'], distributed=True)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.strip() == "trained"
    assert "pip install mpi4py" in done.stderr.splitlines()[-1]


def lines_of(file):
    with file.open():
        return list(file.lines())


def share_of(paths, index, n_shares, column=None):
    return (
        Files(paths, Settings(column=column))
        .share(index, n_shares, lambda summary, problem: None)
        .files
    )


@pytest.mark.parametrize("size", [2, 3, 7, 40])
@pytest.mark.parametrize(
    "content", ["\ufeffé ü\r\nb c\r\n" * 9, "a b\rc d\r" * 9, "no break", "", "\n\n\nx"]
)
def test_shares_hold_every_line_once_and_in_order(content, size):
    Path("shards/b2.txt").write_bytes(content.encode())
    for paths in (["shards/b2.txt"], sorted(map(str, Path("shards").iterdir()))):
        files = [TextFile(path, None) for path in paths]
        parts = [part for r in range(size) for part in share_of(paths, r, size)]
        ours, whole = (
            [words for f in some for line in lines_of(f) if (words := line.strip("\ufeff").split())]
            for some in (parts, files)
        )
        assert ours == whole


def test_one_endless_line_is_cut_between_words():
    Path("line.txt").write_text("größe wort " * 100_000, "utf-8")
    parts = [share_of(["line.txt"], r, 3)[0] for r in range(3)]
    counts = [Counter("".join(lines_of(part)).split()) for part in parts]
    assert sum(counts, Counter()) == {"größe": 100_000, "wort": 100_000}
    assert all(abs(count["wort"] - 33_333) < 3 for count in counts)


def test_a_table_is_never_cut_and_a_stream_is_refused():
    Path("t.csv").write_text('text\n"a\nb"\n' * 50)
    [whole] = [file for r in range(4) for file in share_of(["t.csv"], r, 4, "text")]
    assert "".join(lines_of(whole)) == Path("t.csv").read_bytes().decode()
    with pytest.raises(ValueError, match="standard input is a stream"):
        share_of(["-"], 0, 2)


def test_frequent_rows_are_merged_often_and_every_row_by_a_steps_end():
    visits = np.random.default_rng(0).permutation(np.r_[0, 1e7 / np.arange(1, 50_000) ** 1.4])
    steps, spans = cut_epoch(len(visits), ids=20_000_000, least=10, rounds=2000, pauses=0)
    wanted = merging.merges_per_epoch(visits, 4, 80_000_000, merging.RANKS_PATIENCE)
    schedule = merging.Schedule(wanted / (steps * spans), spans)
    merges = np.zeros(len(visits))
    for span in range(steps * spans):
        rows = schedule.order[: schedule.due[span % spans]]
        merges[rows] += 1
        assert (len(rows) == len(visits) - 1) == ((span + 1) % spans == 0)
    ranked = merges[np.argsort(visits)]
    assert (np.diff(ranked) >= 0).all()
    assert (ranked[0], ranked[1], ranked[-1]) == (
        0,
        steps,
        steps * spans,
    )
    assert spans > 16
