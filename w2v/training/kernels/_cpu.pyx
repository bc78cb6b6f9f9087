"""Which instruction sets this CPU runs."""

from w2v.training.kernels.simd cimport has_avx2, has_avx512


def instruction_sets():
    """List their names, the fastest first."""
    return ["avx512"] * has_avx512() + ["avx2"] * has_avx2() + ["baseline"]
