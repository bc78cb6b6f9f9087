# Every _kernel_* module has this interface.

from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from w2v.training.kernels._phases import Phases
from w2v.training.kernels._sampler import Sampler

@final
class Rounds:
    def __init__(
        self,
        table: NDArray[np.float32],
        dim: int,
        sampler: Sampler,
        *,
        first_output: int,
        cbow: bool,
        objective: int,
        links: NDArray[np.int32] | None,
        max_targets: int,
        mobility: NDArray[np.float32] | None,
        n_workers: int,
    ) -> None: ...
    def take_totals(self) -> tuple[float, int]: ...
    def step(
        self, context: Sequence[int], centre: int, negatives: Sequence[int], rate: float
    ) -> None: ...
    def run(
        self,
        phases: Phases,
        thread: int,
        epoch: int,
        start: int,
        stop: int,
        rate: float,
        rate_step: float,
    ) -> None: ...

def merge_changes(
    rows: NDArray[np.float32],
    totals: NDArray[np.float32],
    squares: NDArray[np.float32],
    rate: float,
) -> None: ...
def sum_of_squares(table: NDArray[np.float32]) -> float: ...
