import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Doubles = NDArray[np.float64]
_Ints = NDArray[np.int64]

def keep_nearest(
    dots: _Floats, scale: _Floats, first: int, scores: _Floats, rows: _Ints
) -> None: ...
def keep_analogies(
    cosines: _Floats, questions: _Ints, multiply: bool, first: int, scores: _Floats, rows: _Ints
) -> None: ...
def cosine(x: _Floats, y: _Floats) -> float: ...
def cosines(queries: _Floats, matrix: _Floats, rows: _Ints, out: _Doubles) -> None: ...
def mean_rows(
    matrix: _Floats, rows: _Ints, sizes: _Ints, unit: bool, total: _Doubles, out: _Floats
) -> None: ...
