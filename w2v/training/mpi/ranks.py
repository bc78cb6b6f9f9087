"""The ranks of an MPI job as a team: how they divide the text, and how they fail together."""

import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any, cast

import numpy as np

from w2v._arrays import Int32s
from w2v._machine import usable_cores
from w2v._warnings import warn
from w2v.data.corpus import SENTENCE_END, Corpus
from w2v.data.reader import read_corpus
from w2v.data.rules import TextRules
from w2v.data.scan import Scan
from w2v.data.sources import Source
from w2v.data.store import IdStore
from w2v.settings import Settings
from w2v.training.fast import FastEngine
from w2v.training.loop import Engine, ResumableEngine
from w2v.training.mpi.exchange import LinkedEngine
from w2v.training.mpi.team import Team, Value

try:
    from mpi4py import MPI
    from mpi4py.run import set_abort_status
    from mpi4py.util import pkl5
except (ImportError, RuntimeError) as error:  # the second, if it finds no MPI library
    raise ImportError(
        "distributed training needs mpi4py and an MPI library: pip install mpi4py, "
        f"and on a machine without MPI also pip install mpich ({str(error).splitlines()[0]})"
    ) from error

GRACE = 5.0  # seconds that a failed rank has to report its error and exit
PIECE_IDS = 1 << 16  # the most that one rank deals to another at a time
MIN_DEALS = 16  # so that every rank gets text from all over a small corpus too
SENTENCE_IDS = 4096  # how far back a cut looks for the start of its sentence


@contextmanager
def join_world(launched: int, threads: int | None) -> Iterator[Team]:
    """Work with the ``launched`` ranks. An error in the block ends the job, even if caught."""
    world = MPI.COMM_WORLD
    if world.size == 1:
        if launched > 1:
            raise ValueError(
                f"{launched} ranks were started, but each finds itself alone: the launcher does "
                f"not belong to the MPI library that mpi4py loaded ({MPI.get_vendor()[0]}); "
                "start them with that library's mpiexec"
            )
        _explain_binding(world, threads)
        yield Team()
        return
    try:
        # A copy, so that no message of the caller's is taken for one of ours. pkl5 lets a Python
        # object pass 2 GiB, which is the most that Open MPI counts in one message.
        comm = pkl5.Intracomm(world.Dup())
        with warnings.catch_warnings():
            if comm.rank:  # the leader says it once
                warnings.simplefilter("ignore", UserWarning)
            _explain_binding(comm, threads)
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


def _explain_binding(comm: MPI.Intracomm, threads: int | None) -> None:
    """Say why cores will lie idle. Open MPI, for one, binds each rank to one core by default.

    The binding stays, since a rank cannot tell that default from one that keeps jobs apart.
    """
    ranks = comm.allgather((MPI.Get_processor_name(), _own_cores(), _offered_cores()))
    for host, cores, offered in {rank[0]: rank for rank in ranks}.values():
        used = len(set().union(*(theirs for name, theirs, _ in ranks if name == host)))
        if used < offered and (threads is None or threads > len(cores)):
            return warn(
                f"the launcher has bound the ranks on {host} to {used} of its {offered} cores; to "
                "use them all, start it as mpiexec --bind-to none, or as srun --cpu-bind=none"
            )


def _own_cores() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()


def _offered_cores() -> int:
    """Count the cores that the job would allow without the binding, by lifting it for a moment."""
    if not (own := _own_cores()):
        return 0
    try:
        os.sched_setaffinity(0, range(os.cpu_count() or 1))
    except OSError:
        return 0
    offered = usable_cores()
    os.sched_setaffinity(0, own)
    return offered


class Ranks(Team):
    def __init__(self, comm: MPI.Intracomm) -> None:
        self._comm, self.rank, self.size = comm, comm.rank, comm.size

    def gather(self, value: Value) -> list[Value]:
        return self._comm.allgather(value)

    def from_leader(self, value: Value) -> Value:
        return cast(Value, self._comm.bcast(value))

    def threads(self, wanted: int | None) -> int:
        # Ranks that the launcher has not bound to cores of their own divide the host's.
        place = MPI.Get_processor_name(), _own_cores()
        cores = max(1, usable_cores() // self.gather(place).count(place))
        fewest = min(self.gather(cores))
        return self.from_leader(wanted or fewest)

    def read(self, source: Source, **options: Any) -> tuple[Corpus, TextRules]:
        share = source.share(self.rank, self.size, self._agree)
        corpus, rules = read_corpus(share, **options, pool=self._pool)
        return self._balance(corpus), rules

    def link(
        self, engine: ResumableEngine, corpus: Corpus, settings: Settings, pauses: int
    ) -> Engine:
        assert isinstance(engine, FastEngine)  # that of every method that can distribute
        return LinkedEngine(engine, corpus, settings, self._comm, pauses)

    def _agree(self, summary: object, problem: str) -> None:
        if self.from_leader(summary) != summary:
            raise ValueError(
                f"rank {self.rank} {problem} than rank 0; give every rank the whole "
                "corpus, in the same order, and each will take its share"
            )

    def _to_leader(self, value: Value) -> Iterator[Value]:
        """Yield each rank's value to the leader, one at a time, and nothing to the others."""
        if self.rank:
            self._comm.ssend(value, 0)
        else:
            yield value
            yield from (self._comm.recv(source=rank) for rank in range(1, self.size))

    def _pool(self, scan: Scan, choose_min_count: Callable[[int], int]) -> int:
        """Give ``scan`` the counts of the whole input, and return the ``min_count`` for that."""
        known = scan.lexicon.keys(np.arange(scan.n_known, dtype=np.int32))
        whole, counts = Scan(known), np.zeros(len(known), np.int64)
        ours = scan.lexicon.keys(scan.order), scan.counts[scan.order]
        for keys, theirs in self._to_leader(ours):
            ids = whole.lexicon.encode(keys)
            counts = np.pad(counts, (0, len(whole.lexicon) - len(counts)))
            counts[ids] += theirs
        min_count = choose_min_count(int(counts.sum()))
        # Most words are too rare to be worth sending. If all are, the commonest is still sent,
        # so that the error can say how often it occurs.
        wanted = counts >= min(min_count, int(counts.max(initial=1)))
        wanted[: len(known)] = counts[: len(known)] > 0
        ids = np.flatnonzero(wanted).astype(np.int32)
        scan.set_counts(*self.from_leader((whole.lexicon.keys(ids), counts[ids])))
        scan.has_token_lists = any(self.gather(scan.has_token_lists))
        return self.from_leader(min_count)

    def _balance(self, corpus: Corpus) -> Corpus:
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
            return replace(corpus, ids=store.array())


def _sentence_start(ids: Int32s, at: int) -> int:
    """Move a cut back to where its sentence starts, unless that is far off."""
    start = max(at - SENTENCE_IDS, 0)
    ends = np.flatnonzero(ids[start:at] == SENTENCE_END)
    if len(ends):
        return start + int(ends[-1]) + 1
    return at if start else 0
