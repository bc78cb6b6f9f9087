# Each _kernel_*.pyx includes this, and setup.py compiles those with their own instruction sets.
# The callers check every shape and row number.

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport INFINITY, NAN, fabs, fabsf, sqrtf
from libc.stdint cimport int8_t, int32_t, int64_t, uint32_t
from libc.string cimport memcpy

from w2v._simd.simd cimport (
    HALF_SUMS, LANES, above, add_products, always_inlined, never_inlined, popcount,
    prefetch_to_read, splat, splat_int, sum_each, sum_lanes, to_floats, vf, vi, widen,
)

import numpy as np

include "../cosine.pxi"
include "heap.pxi"
include "analogies.pxi"
include "best.pxi"
include "cosines.pxi"
include "sketch.pxi"
include "tsne.pxi"
