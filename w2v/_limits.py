"""What a container, a batch job or ``ulimit`` lets this process use.

No library does this job. psutil knows nothing of control groups. loky and joblib read no memory
limit, and only the top group's CPU quota, which misses one that systemd sets on a service or user.
"""

import math
import os
import sys
from collections.abc import Iterator
from functools import cache

OWN_GROUPS, GROUPS = "/proc/self/cgroup", "/sys/fs/cgroup"


@cache
def cpu_quota() -> float:
    """Return how many cores' worth of time the process may use."""
    quotas = [math.inf]
    for group in _groups("cpu"):
        fields = _read(group, "cpu.max") or (
            _read(group, "cpu.cfs_quota_us") + _read(group, "cpu.cfs_period_us")
        )
        if len(fields) == 2 and fields[0].isdecimal():  # no quota is "max" or -1
            quotas.append(int(fields[0]) / int(fields[1]))
    return min(quotas)


def memory_left() -> Iterator[tuple[int, str]]:
    """Yield the bytes that each limit leaves, and words that name the limit."""
    import psutil

    yield psutil.virtual_memory().available, ""
    for group in _groups("memory"):
        limit = _read(group, "memory.max") or _read(group, "memory.limit_in_bytes")
        used = _read(group, "memory.current") or _read(group, "memory.usage_in_bytes") or ["0"]
        if limit and limit[0].isdecimal():
            # Cached files count as used, but give way. Version 1 sums subgroups under "total_".
            fields = _read(group, "memory.stat")
            stat = dict(zip(fields[::2], fields[1::2], strict=False))
            names = ("active_file", "inactive_file")
            cached = sum(int(stat.get(f"total_{name}", stat.get(name, 0))) for name in names)
            yield int(limit[0]) - int(used[0]) + cached, " within the container's or job's limit"
    if sys.platform == "linux":
        import resource

        own = psutil.Process().memory_info()
        for kind, taken, flag in [
            (resource.RLIMIT_AS, own.vms, "-v"),
            (resource.RLIMIT_DATA, own.data, "-d"),
        ]:
            if (most := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield most - taken, f" under ulimit {flag}"


def _groups(controller: str) -> Iterator[str]:
    """Yield the folders of this process's control group and of those above it, which all bind it.

    Inside a container the lower ones may not exist, and the top one is then the container's own.
    """
    for line in _read(OWN_GROUPS, separator="\n"):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # version 2 names none
            top = os.path.join(GROUPS, controller if controllers else "")
            parts = [part for part in path.split("/") if part]
            yield from (os.path.join(top, *parts[:depth]) for depth in range(len(parts) + 1))


def _read(*path: str, separator: str | None = None) -> list[str]:
    try:
        with open(os.path.join(*path), encoding="utf-8", errors="surrogateescape") as file:
            return [field for field in file.read().split(separator) if field]
    except OSError:
        return []
