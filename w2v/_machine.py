"""What this machine offers: cores, memory, and threads to use them with."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_UNCHECKED_BYTES = 1 << 26  # so little memory is not worth importing psutil for


def usable_cores() -> int:
    """Count the cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def require_memory(n_bytes: int, purpose: str, advice: str) -> None:
    """Refuse at once what would otherwise end with the system killing the process."""
    if n_bytes < _UNCHECKED_BYTES:
        return
    import psutil

    available = psutil.virtual_memory().available
    if n_bytes > available:
        raise MemoryError(
            f"{purpose} would take {n_bytes / 1e9:,.1f} GB of memory, "
            f"but {available / 1e9:,.1f} GB is available; {advice}"
        )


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
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
