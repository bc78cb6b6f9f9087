from typing import TypeAlias, final

from w2v._arrays import Doubles, Int32s, Int64s

_Ints: TypeAlias = Int32s
_Longs: TypeAlias = Int64s

@final
class Rows:
    def __init__(self, words: _Ints, vocab_size: int, capacity: int) -> None: ...
    def count(
        self,
        ids: _Ints,
        offset: int,
        places: _Ints,
        starts: _Longs,
        by_distance: Doubles,
    ) -> tuple[_Longs, _Ints]: ...
    def merge(
        self, first: _Ints, first_starts: _Longs, second: _Ints, second_starts: _Longs
    ) -> tuple[_Longs, _Ints]: ...

def find_places(ids: _Ints, words: _Ints) -> tuple[_Ints, _Longs]: ...
def make_cells(
    words: _Ints, starts: _Longs, entries: _Ints, groups: int, x_max: float, exponent: float
) -> tuple[_Ints, _Longs]: ...
