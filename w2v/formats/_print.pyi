import numpy as np
from numpy.typing import NDArray

def print_rows(words: list[bytes], matrix: NDArray[np.float32], format: str) -> memoryview: ...
