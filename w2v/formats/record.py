"""What a vector file holds, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Record:
    """Keys and their rows. Only the .w2v format stores the fields after ``matrix``."""

    keys: Sequence[str | int]
    matrix: NDArray[np.float32]
    counts: NDArray[np.int64] | None = None
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
