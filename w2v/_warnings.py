"""Warnings that point at the user's own line."""

import sys
import warnings


def warn(message: str) -> None:
    """Blame the nearest caller outside the package, however deep inside it we are."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("w2v."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
