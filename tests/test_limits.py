"""The limits of a container, a batch job and ulimit count."""

import os
import sys
import threading

import numpy as np
import psutil
import pytest

import w2v
from w2v import _limits
from w2v._machine import parallel_map, require_memory, usable_cores
from w2v._simd.memory import aligned_zeros

linux = pytest.mark.skipif(sys.platform != "linux", reason="Linux's limits")
MB = 10**6
BASKETS = np.random.default_rng(0).integers(0, 5000, (20_000, 8))
V1 = "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/\n"


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Pretend to be on 64 cores, in control groups that have these files."""

    def make(own, files):
        for name, content in {"own": own, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        _limits.cpu_quota.cache_clear()

    monkeypatch.setattr(_limits, "OWN_GROUPS", str(tmp_path / "own"))
    monkeypatch.setattr(_limits, "GROUPS", str(tmp_path))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    yield make
    _limits.cpu_quota.cache_clear()


@pytest.mark.parametrize(
    ("own", "files", "cores"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/a b/c", {"a b/cpu.max": "250000 100000", "a b/c/cpu.max": "max 100000"}, 3),
        (V1, {"cpu/cpu.cfs_quota_us": 200000, "cpu/cpu.cfs_period_us": 50000}, 4),
        (V1, {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 64),
        ("", {}, 64),
    ],
)
def test_the_cores_follow_the_cpu_quota(host, own, files, cores):
    host(own, files)
    assert usable_cores() == cores


def test_training_takes_its_threads_from_the_quota(host):
    host("0::/", {"cpu.max": "200000 100000"})
    assert w2v.train(BASKETS, epochs=1, embed_dim=4).config["threads"] == 2


@pytest.mark.parametrize(
    ("own", "files"),
    [
        (
            "0::/job/step",
            {
                "job/step/memory.max": "max",
                "job/memory.max": 200 * MB,
                "job/memory.current": 190 * MB,
                "job/memory.stat": f"anon 1\nactive_file {30 * MB}\ninactive_file {60 * MB}",
            },
        ),
        (
            V1,
            {
                "memory/memory.limit_in_bytes": 200 * MB,
                "memory/memory.usage_in_bytes": 190 * MB,
                "memory/memory.stat": f"inactive_file 0\ntotal_inactive_file {90 * MB}",
            },
        ),
    ],
)
def test_memory_follows_the_containers_limit_and_cached_files_give_way(host, own, files):
    host(own, files)
    require_memory(99 * MB, "this", "")
    with pytest.raises(MemoryError, match="100 MB is available within the container's"):
        w2v.train(BASKETS, embed_dim=3000)


@linux
def test_ulimit_is_named(tmp_path):
    import resource

    path = tmp_path / "a.w2v"
    w2v.WordVectors(range(1000), np.ones((1000, 18_000), np.float32)).save(path)
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(
        resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 50 * MB, limits[1])
    )
    try:
        with pytest.raises(MemoryError, match=r"a\.w2v: .* 72 MB .* under ulimit -v"):
            w2v.load(path)
        with pytest.raises(OSError, match=r"Cannot map.*a\.w2v"):
            w2v.load(path, mmap=True)
        with pytest.raises(MemoryError, match="a table of 60 MB"):
            aligned_zeros(60 * MB, np.uint8)
        assert len(w2v.load(path, limit=10)) == 10
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


def test_a_thread_that_cannot_start_is_explained(host, monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    def from_now_on(*_):
        monkeypatch.setattr(threading.Thread, "start", refuse)

    host("", {})
    with pytest.raises(MemoryError, match="refused another thread"):
        w2v.train(BASKETS, epochs=2, embed_dim=4, threads=2, callback=from_now_on)
    with pytest.raises(MemoryError, match="refused another thread"):
        list(parallel_map(abs, [1], 2))
