from typing import final

from w2v._arrays import Doubles, Int32s, Int64s

def accumulate(starts: Int64s, weights: Doubles) -> None: ...

@final
class Walker:
    def __init__(
        self, starts: Int64s, targets: Int32s, totals: Doubles | None, p: float, q: float, seed: int
    ) -> None: ...
    def walk(self, first: int, stop: int, length: int, ids: Int32s) -> Int32s: ...
