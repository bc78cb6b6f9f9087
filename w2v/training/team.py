"""The processes that share a run. Without ``distributed``, that is this one alone."""

import os
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, TypeVar

from w2v._checks import true_or_false
from w2v._machine import usable_cores
from w2v.data.corpus import Corpus
from w2v.training.loop import ResumableEngine

if TYPE_CHECKING:
    from w2v.data.shares import Share

Value = TypeVar("Value")

# Set by the mpiexec of MPICH and Intel MPI, by that of Open MPI, and by srun.
_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")


class Team:
    """A team of one. In a larger one, every rank must call the same methods in the same order."""

    rank, size = 0, 1  # rank 0 leads: it alone writes files, draws the bar and calls back

    def gather(self, value: Value) -> list[Value]:
        """Return every rank's value."""
        return [value]

    def from_leader(self, value: Value) -> Value:
        return value

    def cores(self) -> int:
        """Count the cores that this rank has to itself."""
        return usable_cores()

    def share(self) -> "Share | None":
        """Return the part of the input that this rank reads, unless it is all."""
        return None

    def balance(self, corpus: Corpus) -> Corpus:
        """Even out the sentences that the ranks have read."""
        return corpus

    def link(self, engine: ResumableEngine, corpus: Corpus, config: object) -> ResumableEngine:
        """Return an engine that starts from the leader's tables and keeps them in step."""
        return engine


def join(distributed: bool | None, *, writes: bool) -> AbstractContextManager[Team]:
    """Join the other ranks or, unless told to train alone, make sure that there are none."""
    if distributed is not None and true_or_false("distributed", distributed):
        from w2v.training.mpi.ranks import join_world

        return join_world()
    if distributed is None and writes and (size := launched_ranks()) > 1:
        raise ValueError(
            f"this is one of {size} ranks, which would each train alone and overwrite one "
            "another's files; add --distributed (distributed=True), or --no-distributed "
            "(distributed=False) if each rank has files of its own"
        )
    return nullcontext(Team())


def launched_ranks() -> int:
    """Count the processes that an MPI launcher started, without starting MPI."""
    sizes = (os.environ.get(name, "") for name in _SIZE_VARIABLES)
    return next((int(size) for size in sizes if size.isdecimal()), 1)
