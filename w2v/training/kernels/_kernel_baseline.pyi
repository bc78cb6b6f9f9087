# Every _kernel_* module has this interface.

from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Floats, Int32s, Int64s
from w2v.training.kernels._phases import Phases
from w2v.training.kernels._sampler import Sampler

@final
class Rounds:
    def __init__(
        self,
        table: Floats,
        dim: int,
        sampler: Sampler,
        *,
        first_output: int,
        cbow: bool,
        objective: int,
        links: Int32s | None,
        max_targets: int,
        few_words: bool,
        mobility: Floats | None,
        n_workers: int,
        lasting: NDArray[np.uint32],
        due: NDArray[np.uint32],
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

def find_changes(
    table: Floats, rows: NDArray[np.uint32], agreed: Floats, changes: Floats, squares: Floats
) -> None: ...
def merge_changes(
    table: Floats,
    rows: NDArray[np.uint32],
    agreed: Floats,
    totals: Floats,
    squares: Floats,
    rate: float,
) -> None: ...
def sum_of_squares(table: Floats) -> float: ...
def train_glove(
    rows: Floats, paces: Floats, biases: Floats, cells: Int32s, rate: float
) -> tuple[float, int]: ...

SPARE_LINKS: int

def take_changes(table: Floats, places: Int32s, settled: Floats, squares: Floats) -> None: ...
def find_ngram_steps(
    steps: Floats,
    weights: Floats,
    starts: Int64s,
    links: Int32s,
    changes: Floats,
    squares: Floats | None,
    boldness: float,
) -> None: ...
def follow_ngrams(
    table: Floats,
    places: Int32s,
    changes: Floats,
    sizes: Floats,
    shares: Floats,
    starts: Int64s,
    links: Int32s,
    steps: Floats,
) -> None: ...
