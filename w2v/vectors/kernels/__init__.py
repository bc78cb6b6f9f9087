"""The compiled loops of searches and maps, built once for each instruction set from one source."""

from importlib import import_module
from typing import TYPE_CHECKING

from w2v._simd import INSTRUCTION_SET
from w2v._simd._cpu import multiplies_bytes


def module_for(instruction_set: str) -> str:
    if instruction_set == "avx512":  # without VNNI, it adds too little for a build of its own
        instruction_set = "avx512vnni" if multiplies_bytes() else "avx2"
    return f"{__name__}._kernel_{instruction_set}"


if TYPE_CHECKING:
    from w2v.vectors.kernels import _kernel_baseline as kernel
else:
    kernel = import_module(module_for(INSTRUCTION_SET))

__all__ = ["kernel"]
