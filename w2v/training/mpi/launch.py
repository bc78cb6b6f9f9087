"""Find out which team this process belongs to."""

import os
from contextlib import AbstractContextManager, nullcontext

from w2v.settings import Settings
from w2v.training.mpi.team import Team

# Set by the mpiexec of MPICH and Intel MPI, by that of Open MPI, and by srun. An mpiexec may run
# inside a step of srun, so the first that is set counts.
_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")


def join(settings: Settings) -> AbstractContextManager[Team]:
    """Join the other ranks or, unless told to train alone, make sure that there are none."""
    launched = next(filter(None, map(_number, _SIZE_VARIABLES)), 1)
    if settings.distributed:
        from w2v.training.mpi.ranks import join_world  # this import starts MPI

        # torchrun sets WORLD_SIZE. It counts only here, as its programs often train on one rank.
        return join_world(max(launched, _number("WORLD_SIZE")), settings.threads)
    writes = settings.output is not None or settings.checkpoint is not None
    if settings.distributed is None and writes and launched > 1 and not _is_slurm_shell():
        raise ValueError(
            f"this is one of {launched} ranks, which would each train alone and overwrite one "
            "another's files; add --distributed (distributed=True), or --no-distributed "
            "(distributed=False) if each rank has files of its own"
        )
    return nullcontext(Team())


def _number(variable: str) -> int:
    value = os.environ.get(variable, "")
    return int(value) if value.isdecimal() else 0


def _is_slurm_shell() -> bool:
    """``srun -n 4 --pty bash`` speaks of four tasks, but only the first has a terminal to type in.

    Ranks that are started from that shell inherit its variables, but all except one have a number.
    """
    has_terminal = "SLURM_PTY_PORT" in os.environ or os.isatty(0)
    is_first = not _number("SLURM_PROCID") and not _number("PMI_RANK")
    by_srun = "SLURM_STEP_NUM_TASKS" in os.environ and "OMPI_COMM_WORLD_SIZE" not in os.environ
    return by_srun and has_terminal and is_first
