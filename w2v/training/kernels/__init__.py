"""The compiled kernels, built once for each instruction set from one source."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from w2v.training.kernels._cpu import instruction_sets

AVAILABLE = [name for name in instruction_sets() if find_spec(f"{__name__}._kernel_{name}")]
INSTRUCTION_SET = os.environ.get("W2V_SIMD") or AVAILABLE[0]
if INSTRUCTION_SET not in AVAILABLE:
    raise ImportError(
        f"W2V_SIMD is {INSTRUCTION_SET!r}, but this machine runs only {', '.join(AVAILABLE)}"
    )

if TYPE_CHECKING:
    from w2v.training.kernels import _kernel_baseline as kernel
else:
    kernel = import_module(f"{__name__}._kernel_{INSTRUCTION_SET}")

__all__ = ["AVAILABLE", "INSTRUCTION_SET", "kernel"]
