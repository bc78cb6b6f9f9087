"""All that knows about the ranks of an MPI job. The rest of the package sees only a ``Team``."""
