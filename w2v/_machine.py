"""What this machine offers: cores, memory, and threads to use them with."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from w2v._limits import cpu_quota, memory_left

Item = TypeVar("Item")
Result = TypeVar("Result")

_UNCHECKED_BYTES = 1 << 26  # so little memory is not worth importing psutil for


def usable_cores() -> int:
    """Count the cores this process may run on, and has the CPU time for."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, cpu_quota()))


def require_memory(n_bytes: int, purpose: str, advice: str) -> None:
    """Refuse at once what would otherwise end with the system killing the process."""
    if n_bytes < _UNCHECKED_BYTES:
        return
    available, limit = min(memory_left())
    if n_bytes > available:
        raise MemoryError(
            f"{purpose} would take {_amount(n_bytes)} of memory, "
            f"but {_amount(max(available, 0))} is available{limit}; {advice}"
        )


def _amount(n_bytes: int) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.0f} MB"


@contextmanager
def explaining_threads() -> Iterator[None]:
    """Give the likely causes if a thread fails to start."""
    try:
        yield
    except RuntimeError as error:
        if str(error) != "can't start new thread":
            raise
        raise MemoryError(
            "the system refused another thread; raise the limit on memory (ulimit -v) or on "
            "processes (ulimit -u, or the container's), or use fewer threads"
        ) from error


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Yield ``function(item)`` in order, reading only a few items ahead.

    ``function`` should release the GIL and return well within a second: an error or Ctrl-C
    waits for the calls that have started.
    """
    if threads == 1:
        yield from map(function, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads, thread_name_prefix="w2v")
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            with explaining_threads():
                pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
