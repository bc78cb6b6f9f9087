"""What a table's cell means as a key, so that an item is the same key wherever it comes from."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

Key = str | int
EXACT_FLOATS = 2**53  # a float beyond this may be a rounded integer
# How databases, spreadsheets, R and pandas write a missing value.
NO_VALUE = frozenset(["", r"\N", "<NA>", "#N/A"])
# These may also be names: of Namibia, of a word, of a film.
MAYBE_NO_VALUE = NO_VALUE | {"NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "NaT", "None"}

# pandas writes 17 as 17.0 in a column that has gaps.
_is_integer = re.compile(r"(?:0|-?[1-9][0-9]{0,19})(?:\.0)?").fullmatch
# R writes 100000 as 1e+05, and numpy.savetxt writes every number so. Excel's 1.2E+11 is rounded.
_is_scientific = re.compile(r"-?[0-9](?:\.[0-9]+)?e\+[01][0-9]").fullmatch


def as_key(value: Any) -> Any:
    """Give a string or an integer, "" for a missing value, and anything else as it is."""
    if isinstance(value, str | int | np.integer):
        return value
    if hasattr(value, "as_py"):  # Arrow's
        return as_key(value.as_py())
    kind = type(value).__name__
    if isinstance(value, float | np.floating) or kind == "Decimal":
        if value != value:
            return ""
        if abs(value) < (2**63 if kind == "Decimal" else EXACT_FLOATS) and value == int(value):
            return int(value)
    if kind in ("UUID", "date", "datetime", "Timestamp", "Decimal"):
        return str(value)
    return "" if kind in ("NoneType", "NAType", "NaTType") else value


def as_integer(text: str) -> Key:
    """Give the integer that ``text`` spells, or else ``text``. Leading zeros make it a name."""
    if _is_integer(text) and -(2**63) <= (number := int(text.removesuffix(".0"))) < 2**64:
        return number
    if _is_scientific(text) and isinstance(whole := as_key(float(text)), int):
        return whole
    return text


def typed_like(known: Sequence[Key], keys: list[Key]) -> list[Key]:
    """Give new data's keys the type that an old model's have.

    One day's ids may all be integers while the next day's include "85123A", and so are all read
    as strings. Keys that are of both types already were meant to be, and stay as they are.
    """
    old_types, new_types = set(map(type, known)), set(map(type, keys))
    if not known or len(new_types) != 1 or old_types == new_types:
        return keys
    if old_types == {str}:
        return list(map(str, keys))
    old = set(known)
    return [
        key if key in old else text if (text := str(key)) in old else as_integer(text)
        for key in keys
    ]
