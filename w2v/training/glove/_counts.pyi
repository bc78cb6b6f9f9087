from typing import final

from w2v._arrays import Doubles, Int32s, Int64s

@final
class Rows:
    def __init__(self, words: Int32s, vocab_size: int, capacity: int) -> None: ...
    def count(
        self, ids: Int32s, offset: int, places: Int32s, starts: Int64s, by_distance: Doubles
    ) -> tuple[Int64s, Int32s]: ...
    def merge(
        self, first: Int32s, first_starts: Int64s, second: Int32s, second_starts: Int64s
    ) -> tuple[Int64s, Int32s]: ...

def find_places(ids: Int32s, words: Int32s) -> tuple[Int32s, Int64s]: ...
def make_cells(
    words: Int32s, starts: Int64s, entries: Int32s, groups: int, x_max: float, exponent: float
) -> tuple[Int32s, Int64s]: ...
