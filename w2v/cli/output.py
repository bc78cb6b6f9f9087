"""Results go to stdout, as a table or JSON; errors and warnings to stderr, one line each."""

import sys
from collections.abc import Sequence
from unicodedata import category, east_asian_width

from w2v.vectors.labels import printable


def complain(kind: str, message: str) -> None:
    print(f"w2v: {kind}: {printable(message)}", file=sys.stderr)


def print_json(value: object) -> None:
    import json

    print(json.dumps(value, allow_nan=False))


def print_table(rows: Sequence[Sequence[object]], align: str) -> None:
    """Print columns, each aligned as its character in ``align`` says: ``<`` or ``>``."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            f"{cell:{side}{width + len(cell) - _width(cell)}}"
            for cell, side, width in zip(row, align, widths, strict=True)
        )
        print("  ".join(padded).rstrip(" "))


def _width(text: str) -> int:
    """Count terminal columns: two for a Chinese character, none for a combining mark."""
    if text.isascii():
        return len(text)
    visible = (char for char in text if category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in visible)
