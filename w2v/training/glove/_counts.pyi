from typing import TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Ints: TypeAlias = NDArray[np.int32]
_Longs: TypeAlias = NDArray[np.int64]

@final
class Rows:
    def __init__(self, words: _Ints, vocab_size: int, capacity: int) -> None: ...
    def count(
        self,
        ids: _Ints,
        offset: int,
        places: _Ints,
        starts: _Longs,
        by_distance: NDArray[np.float64],
    ) -> tuple[_Longs, _Ints]: ...
    def merge(
        self, first: _Ints, first_starts: _Longs, second: _Ints, second_starts: _Longs
    ) -> tuple[_Longs, _Ints]: ...

def find_places(ids: _Ints, words: _Ints) -> tuple[_Ints, _Longs]: ...
def make_cells(
    words: _Ints, starts: _Longs, entries: _Ints, groups: int, x_max: float, exponent: float
) -> tuple[_Ints, _Longs]: ...
