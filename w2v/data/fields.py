"""Numbers and columns in lines of text, as every reader of rows has to find them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

NUMBER = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)"
_match = re.compile(NUMBER, re.IGNORECASE | re.ASCII).fullmatch


def is_number(cell: str) -> bool:
    return _match(cell) is not None


def commonest(widths: Iterable[int]) -> int:
    """Give the width that most rows have, the greater of two that tie, or 0 if there are none."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def body_of(
    rows: list[list[str]], is_number: Callable[[str], bool] = is_number
) -> tuple[list[list[str]], list[bool]]:
    """Give the rows of the commonest width, and whether each of their columns is mostly numbers."""
    width = commonest(map(len, rows))
    body = [row for row in rows if len(row) == width]
    return body, [2 * sum(map(is_number, cells)) >= len(body) for cells in zip(*body, strict=True)]


def trimmed(row: list[str]) -> list[str]:
    """Strip the cells, and leave out the empty ones that spreadsheets add at a row's end."""
    cells = list(map(str.strip, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells
