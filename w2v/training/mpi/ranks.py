"""The ranks of an MPI job as a team: how they divide the text, and how they fail together."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from w2v._machine import usable_cores
from w2v.data.corpus import SENTENCE_END, Corpus
from w2v.data.shares import Share
from w2v.data.store import IdStore
from w2v.training.config import Config
from w2v.training.fast import FastEngine
from w2v.training.loop import ResumableEngine
from w2v.training.mpi.exchange import LinkedEngine
from w2v.training.team import Team, Value, launched_ranks

try:
    from mpi4py import MPI
    from mpi4py.run import set_abort_status
except (ImportError, RuntimeError) as error:  # the second, if it finds no MPI library
    raise ImportError(
        "distributed training needs mpi4py and an MPI library: pip install mpi4py, "
        f"and on a machine without MPI also pip install mpich ({str(error).splitlines()[0]})"
    ) from error

GRACE = 5.0  # seconds that a failed rank has to report its error and exit
PIECE_IDS = 1 << 16  # the most that one rank deals to another at a time
MIN_DEALS = 16


@contextmanager
def join_world() -> Iterator[Team]:
    """Work with all ranks. An error that leaves the block ends the job, even if it is caught."""
    world = MPI.COMM_WORLD
    if world.size == 1:
        if (size := launched_ranks()) > 1:
            raise ValueError(
                f"{size} ranks were started, but each finds itself alone: the launcher does not "
                f"belong to the MPI library that mpi4py loaded ({MPI.get_vendor()[0]})"
            )
        yield Team()
        return
    try:
        comm = world.Dup()  # so that no message of the caller's is taken for one of ours
        with warnings.catch_warnings():
            if comm.rank:  # the leader says it once
                warnings.simplefilter("ignore", UserWarning)
            yield Ranks(comm)
        comm.Barrier()  # no rank reports success before the leader has saved
        comm.Free()
    except BaseException as error:
        # The others wait for this rank, and a normal exit would wait for them in MPI_Finalize.
        status = 130 if isinstance(error, KeyboardInterrupt) else 1
        set_abort_status(status)
        timer = threading.Timer(GRACE, world.Abort, [status])
        timer.daemon = True
        timer.start()
        raise


class Ranks(Team):
    def __init__(self, comm: MPI.Intracomm) -> None:
        self._comm, self.rank, self.size = comm, comm.rank, comm.size

    def gather(self, value: Value) -> list[Value]:
        return self._comm.allgather(value)

    def from_leader(self, value: Value) -> Value:
        value = self._comm.bcast(value)
        return value

    def to_leader(self, value: Value) -> Iterator[Value]:
        """One at a time, so that the leader never holds them all."""
        if self.rank:
            self._comm.ssend(value, 0)
        else:
            yield value
            yield from (self._comm.recv(source=rank) for rank in range(1, self.size))

    def cores(self) -> int:
        """Ranks that the launcher has not bound to cores of their own divide the host's."""
        allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
        place = MPI.Get_processor_name(), allowed
        return max(1, usable_cores() // self.gather(place).count(place))

    def share(self) -> Share:
        return Share(self)

    def balance(self, corpus: Corpus) -> Corpus:
        """Deal every rank's sentences out to all, at 4 bytes a word.

        Each then has as much as any other, and of every topic, whatever the files were like.
        """
        ids = corpus.ids
        n_deals = max(max(self.gather(len(ids))) // (self.size * PIECE_IDS) + 1, MIN_DEALS)
        n_pieces = n_deals * self.size
        cuts = [_sentence_start(ids, len(ids) * i // n_pieces) for i in range(n_pieces + 1)]
        pieces = [ids[start:stop] for start, stop in pairwise(cuts)]
        with closing(store := IdStore()):
            for first in range(0, n_pieces, self.size):
                dealt = self._comm.alltoall(pieces[first : first + self.size])
                # In one order, all ranks would train on the same stretch of text at the same time.
                for piece in dealt[self.rank :] + dealt[: self.rank]:
                    store.append(piece)
                    if len(piece) and piece[-1] != SENTENCE_END:
                        store.append(np.array([SENTENCE_END], np.int32))
            if not store.size:  # a rank with nothing to train on still takes part
                store.append(np.array([SENTENCE_END], np.int32))
            return replace(corpus, ids=store.array(), shares=self.size)

    def link(self, engine: ResumableEngine, corpus: Corpus, config: object) -> ResumableEngine:
        assert isinstance(engine, FastEngine)
        assert isinstance(config, Config)
        return LinkedEngine(engine, corpus, config, self._comm)


def _sentence_start(ids: NDArray[np.int32], at: int) -> int:
    """Move a cut back to where its sentence starts, unless that is far off."""
    start = max(at - 4096, 0)
    ends = np.flatnonzero(ids[start:at] == SENTENCE_END)
    return start + int(ends[-1]) + 1 if len(ends) else at if start else 0
