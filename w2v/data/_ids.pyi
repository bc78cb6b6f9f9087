import numpy as np
from numpy.typing import NDArray

DROPPED: int

def count(
    ids: NDArray[np.int32], counts: NDArray[np.int64], order: NDArray[np.int32], n_seen: int
) -> int: ...
def renumber(ids: NDArray[np.int32], new_ids: NDArray[np.int32]) -> int: ...
def sketch_pairs(
    ids: NDArray[np.int32], words: NDArray[np.float32], least: float, sketch: NDArray[np.uint16]
) -> None: ...
def likely_pairs(
    ids: NDArray[np.int32], words: NDArray[np.float32], sketch: NDArray[np.uint16]
) -> NDArray[np.int64]: ...
def join_pairs(
    ids: NDArray[np.int32],
    masks: NDArray[np.uint64],
    starts: NDArray[np.int64],
    seconds: NDArray[np.int32],
    joined: NDArray[np.int32],
) -> tuple[int, int]: ...
