"""Threads for work that takes only a millisecond or so."""

import os
from _thread import start_new_thread
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from w2v._machine import usable_cores

Task = TypeVar("Task")
Result = TypeVar("Result")

_STAY_SECONDS = 0.2


def threads_for(n_shares: int) -> int:
    """Follow OMP_NUM_THREADS as BLAS does, since that is how servers and joblib share out cores."""
    if n_shares <= 1:
        return 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(n_shares, usable_cores(), (limit.isdecimal() and int(limit)) or n_shares)


def share_out(
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> list[Result]:
    """Give ``function(task)`` for each task, or raise the error of the first that fails.

    The caller works too, and never waits for a thread to start, as ``threading`` and its pools do.
    On busy cores that wait alone takes several times as long as a query.
    """
    if threads == 1:
        return list(map(function, tasks))
    waiting = deque((at, function, task) for at, task in enumerate(tasks))
    finished: SimpleQueue[tuple[int, Any]] = SimpleQueue()

    def work() -> None:
        with suppress(IndexError):  # no task is left
            while True:
                at, call, task = waiting.popleft()
                try:
                    finished.put((at, call(task)))
                except Exception as error:
                    finished.put((at, error))

    try:
        _crew(os.getpid()).ask(work, threads - 1)
        work()
    finally:
        waiting.clear()  # after Ctrl-C
    results = [result for _, result in sorted(finished.get() for _ in tasks)]
    for result in results:
        if isinstance(result, Exception):
            raise result
    return results


class _Crew:
    """Threads that stay for a moment after their work, since the next query may follow."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._members: list[None] = []  # a count that changes atomically

    def ask(self, work: Callable[[], None], n_threads: int) -> None:
        with suppress(RuntimeError):  # the system has no more threads to give
            for at in range(n_threads):
                if at >= len(self._members):
                    start_new_thread(self._serve, ())
                    self._members.append(None)
                self._calls.put(work)

    def _serve(self) -> None:
        with suppress(Empty):
            while True:
                self._calls.get(timeout=_STAY_SECONDS)()
        self._members.pop()


@lru_cache(1)
def _crew(process: int) -> _Crew:
    """A forked process has none of its parent's threads, and so gets a crew of its own."""
    return _Crew()
