"""Checks on arguments. Each returns a plain value, or says what it got and what it expected."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import TypeVar

INT32_MIN, INT32_MAX = -(2**31), 2**31 - 1
# Ends the error for a key of another type.
HOW_TO_CONVERT = (
    "; convert a UUID or a date with str(), a whole float with int() once missing values are "
    "dropped, and Arrow data with to_pylist()"
)

Choice = TypeVar("Choice", bound=str)
Number = TypeVar("Number", int, float)


def whole_number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> int:
    """Accept an integer from ``low`` to ``high``, but not a bool or a float."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    return _in_range(name, int(value), low, high)


def real_number(name: str, value: object, low: float, high: float, above: float) -> float:
    """Accept a finite number from ``low`` to ``high`` that is strictly greater than ``above``."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise ValueError(f"{name} must be a finite number, not {number}")
    if number <= above:
        raise ValueError(f"{name} must be greater than {above:,}, not {number}")
    return _in_range(name, number, low, high)


def true_or_false(name: str, value: object) -> bool:
    """Accept only a bool: the string ``"false"`` would otherwise count as true."""
    if isinstance(value, bool):
        return value
    import numpy as np  # only now, since the command line's parser must not wait for it

    if not isinstance(value, np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: object, choices: Iterable[Choice]) -> Choice:
    """Return the choice that equals ``value``. ``choices`` may be an enum of strings."""
    by_text = {str.__str__(choice): choice for choice in choices}
    if not isinstance(value, str) or value not in by_text:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, by_text))}, not {value!r}")
    return by_text[value]


def is_frame(value: object) -> bool:
    """Tell a table of pandas, polars or Arrow, without importing any of them."""
    return hasattr(type(value), "columns")


def _in_range(name: str, number: Number, low: float, high: float) -> Number:
    if number < low:
        raise ValueError(f"{name} must be at least {low:,}, not {number}")
    if number > high:
        raise ValueError(f"{name} must be at most {high:,}, not {number}")
    return number
