"""The compiled kernels, built once for each instruction set from one source."""

from importlib import import_module
from typing import TYPE_CHECKING

from w2v._simd import AVAILABLE, INSTRUCTION_SET

if TYPE_CHECKING:
    from w2v.training.kernels import _kernel_baseline as kernel
else:
    kernel = import_module(f"{__name__}._kernel_{INSTRUCTION_SET}")

__all__ = ["AVAILABLE", "INSTRUCTION_SET", "kernel"]
