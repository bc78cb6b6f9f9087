"""Put each label as near its point as it can go without covering anything."""

from itertools import count

import numpy as np

from w2v._arrays import Doubles

# Right, left, above and below come first.
_ANGLES = np.pi / 8 * np.array([0, 8, 4, 12, 2, 6, 14, 10, 1, 15, 7, 9, 3, 5, 11, 13])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_DIRECTIONS /= np.abs(_DIRECTIONS).max(axis=1, keepdims=True)  # labels are boxes, not discs


def place(points: Doubles, sizes: Doubles, obstacles: Doubles, radius: float) -> Doubles:
    """Give the centre of each label. Earlier labels choose first, and the plane has no edge.

    ``obstacles`` are spots that no label comes within ``radius`` of.
    """
    used = len(obstacles)
    centres = np.concatenate([obstacles, np.empty_like(points)])
    halves = np.concatenate([np.full_like(obstacles, radius), sizes / 2])
    for point in points:
        half = halves[used]
        for ring in count():
            tries = point + _DIRECTIONS * (half + radius * (1.01 + ring**1.3))
            distances = np.abs(tries[:, None] - centres[:used])
            clear = (distances >= half + halves[:used]).any(axis=2).all(axis=1)
            if clear.any():
                centres[used] = tries[clear.argmax()]
                break
        used += 1
    return centres[len(obstacles) :]
