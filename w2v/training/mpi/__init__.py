"""Training across the ranks of an MPI job. Nothing else in the package imports mpi4py."""
