from collections.abc import Sequence
from typing import Any

from w2v._arrays import Doubles, Floats, Int64s

def unit(vectors: Floats) -> Floats: ...
def direction(vector: Floats) -> Floats: ...
def cosine(x: Floats, y: Floats) -> float: ...
def look_up(rows: dict[Any, int], words: Sequence[Any]) -> tuple[Int64s, list[int], list[str]]: ...
def mean_rows(
    matrix: Floats, rows: Int64s, lengths: Int64s, to_unit: bool, out: Floats
) -> tuple[list[int], bool]: ...
def centred_means(
    matrix: Floats,
    rows: Int64s,
    lengths: Int64s,
    weights: Floats,
    centre: Floats,
    step: float,
    out: Doubles,
) -> tuple[list[int], bool]: ...
