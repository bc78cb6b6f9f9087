"""Which instruction sets this CPU runs."""

from w2v._simd.simd cimport has_avx2, has_avx512, has_vnni


def instruction_sets():
    """List their names, the fastest first."""
    return ["avx512"] * has_avx512() + ["avx2"] * has_avx2() + ["baseline"]


def multiplies_bytes():
    """Tell whether its AVX-512 includes VNNI, the dot products of bytes."""
    return has_vnni()
