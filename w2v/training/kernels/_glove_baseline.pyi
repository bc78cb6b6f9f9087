import numpy as np
from numpy.typing import NDArray

def train(
    rows: NDArray[np.float32],
    paces: NDArray[np.float32],
    biases: NDArray[np.float32],
    cells: NDArray[np.int32],
    rate: float,
) -> tuple[float, int]: ...
