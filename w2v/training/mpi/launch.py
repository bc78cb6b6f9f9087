"""Find out which team this process belongs to."""

import os
from contextlib import AbstractContextManager, nullcontext

from w2v.settings import Settings
from w2v.training.mpi.team import Team

# Set by the mpiexec of MPICH and Intel MPI, by that of Open MPI, and by srun.
_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")


def join(settings: Settings) -> AbstractContextManager[Team]:
    """Join the other ranks or, unless told to train alone, make sure that there are none."""
    sizes = (os.environ.get(name, "") for name in _SIZE_VARIABLES)
    launched = next((int(size) for size in sizes if size.isdecimal()), 1)
    if settings.distributed:
        from w2v.training.mpi.ranks import join_world  # this import starts MPI

        return join_world(launched)
    writes = settings.output is not None or settings.checkpoint is not None
    if settings.distributed is None and writes and launched > 1:
        raise ValueError(
            f"this is one of {launched} ranks, which would each train alone and overwrite one "
            "another's files; add --distributed (distributed=True), or --no-distributed "
            "(distributed=False) if each rank has files of its own"
        )
    return nullcontext(Team())
