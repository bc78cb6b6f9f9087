from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Sampler:
    def __init__(
        self,
        ids: NDArray[np.int32],
        keep: NDArray[np.uint32],
        alias: NDArray[np.uint32],
        seed: int,
        *,
        n_chunks: int,
        pieces: int,
        jump: int,
        streams: int,
        window: int,
        margin: int,
        shrink: bool,
        negatives: int,
        portion: int,
        spacing: int,
        paired: bool,
        document_ends: NDArray[np.int64] | None = None,
    ) -> None: ...
    def samples(self, epoch: int, number: int) -> list[tuple[int, list[int], list[int]]]: ...

def fill_uniform(rows: NDArray[np.float32], first_row: int, seed: int, limit: float) -> None: ...
