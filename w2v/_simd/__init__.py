"""SIMD primitives, and the instruction set for which kernels are imported."""

import os

from w2v._simd._cpu import instruction_sets

AVAILABLE = instruction_sets()
INSTRUCTION_SET = os.environ.get("W2V_SIMD") or AVAILABLE[0]
if INSTRUCTION_SET not in AVAILABLE:
    raise ImportError(
        f"W2V_SIMD is {INSTRUCTION_SET!r}, but this machine runs only {', '.join(AVAILABLE)}"
    )
