"""A table's column as numbers or times, to order events or to weigh edges by."""

import warnings
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v.data.fields import is_number
from w2v.data.keys import MAYBE_NO_VALUE


def as_numbers(values: NDArray[Any], time_format: str | None) -> NDArray[Any]:
    """Give integers, floats or times. NaN and NaT stand for missing values."""
    if values.dtype.kind in "iufM":
        return values
    if values.dtype.kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    cells = values.tolist()
    if time_format is None and set(map(type, cells)) <= {str, int}:
        with suppress(ValueError, OverflowError):
            return np.array(cells, np.int64)
    cells = ["nan" if (cell := str(value).strip()) in MAYBE_NO_VALUE else cell for value in cells]
    if time_format is not None:
        seconds = {cell: _seconds(cell, time_format) for cell in dict.fromkeys(cells)}
        return np.array([seconds[cell] for cell in cells])
    if is_number(next((cell for cell in cells if cell != "nan"), "nan")):
        return np.array(cells, np.float64)
    try:
        return _iso_times(cells)
    except ValueError as error:
        raise ValueError(
            f"the values must be all numbers, or all times such as 2024-12-31 23:59 ({error}); "
            "a log's times in another spelling need time_format= (--time-format), such as "
            "'%m/%d/%Y %H:%M'"
        ) from None


def _seconds(cell: str, time_format: str) -> float:
    if cell == "nan":
        return np.nan
    time = datetime.strptime(cell, time_format)
    # Unlike timestamp(), this does not depend on the machine's own zone.
    utc = time.replace(tzinfo=None) - datetime(1970, 1, 1) - (time.utcoffset() or timedelta())
    return utc.total_seconds()


def _iso_times(cells: list[str]) -> NDArray[np.datetime64]:
    for cell in cells:
        if cell[4:5] != "-" and cell != "nan":  # NumPy would read 31-12-24 and 20241231 as years
            raise ValueError(f"not {cell!r:.40}")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*timezone")  # NumPy does convert to UTC
        return np.array(["" if c == "nan" else c.removesuffix(" UTC") for c in cells], "M8[us]")


class Numbers:
    """A column that grows in place, and so is never held twice."""

    def __init__(self) -> None:
        self._bytes, self._type = bytearray(), np.dtype(np.int64)

    def array(self) -> NDArray[Any]:
        return np.frombuffer(self._bytes, self._type)

    def extend(self, more: NDArray[Any]) -> None:
        if not self._bytes:
            self._type = more.dtype
        elif more.dtype != self._type:
            so_far = self.array()
            if "M" in (so_far.dtype.kind, more.dtype.kind):
                so_far, more = _as_times(so_far), _as_times(more)
            if (common := np.result_type(so_far, more)) != self._type:
                self._bytes, self._type = bytearray(so_far.astype(common).tobytes()), common
            more = more.astype(common)
            del so_far  # a bytearray cannot grow while an array looks at it
        self._bytes += more.tobytes()


def _as_times(values: NDArray[Any]) -> NDArray[Any]:
    """Some rows that have only gaps were taken for numbers."""
    if values.dtype.kind == "M":
        return values
    if not np.isnan(values).all():
        raise ValueError("it mixes numbers and times")
    return np.full(len(values), "NaT", "M8[us]")
