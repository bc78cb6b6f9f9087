# The engines' compiled half. Each _kernel_*.pyx includes it, and setup.py compiles those with
# their own instruction sets.

cimport cython
from cpython.ref cimport PyObject
from libc.math cimport log, sqrtf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from w2v.training.kernels._phases cimport Phases, Task
from w2v.training.kernels._sampler cimport MAX_STREAMS, Chunk, Sampler, Window
from w2v._simd.simd cimport (
    LANES, always_inlined, by_bits, clamp, exponent, load, magnitude, mantissa, never_inlined,
    popcount, power_of_two, prefetch, prefetch_to_read, splat, sum_each, sum_lanes, vf,
)

import numpy as np

from w2v._simd.memory import aligned_zeros

include "step.pxi"
include "sharing.pxi"
include "merge.pxi"
include "targets.pxi"
include "context.pxi"
include "passes.pxi"
include "rounds.pxi"
include "glove.pxi"
include "subwords.pxi"
