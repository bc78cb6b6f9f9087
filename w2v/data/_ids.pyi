import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Floats, Int32s, Int64s

DROPPED: int

def count(ids: Int32s, counts: Int64s, order: Int32s, n_seen: int) -> int: ...
def renumber(ids: Int32s, new_ids: Int32s) -> int: ...
def sketch_pairs(ids: Int32s, words: Floats, least: float, sketch: NDArray[np.uint16]) -> None: ...
def likely_pairs(ids: Int32s, words: Floats, sketch: NDArray[np.uint16]) -> Int64s: ...
def join_pairs(
    ids: Int32s,
    masks: NDArray[np.uint64],
    starts: Int64s,
    seconds: Int32s,
    joined: Int32s,
) -> tuple[int, int]: ...
