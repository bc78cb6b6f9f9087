"""Draw maps of words, and the loss per epoch."""

import os
from importlib.util import find_spec

from w2v.formats import StrPath, check_target

KINDS = ("png", "svg", "html")


def check_picture(path: StrPath | None, needs_matplotlib: bool = False) -> str | None:
    """Tell which kind of picture a path asks for, and raise now what writing it would later."""
    kind = None
    if path is not None:
        kind = os.path.splitext(path)[1][1:].lower()
        if kind not in KINDS:
            raise ValueError(f"a picture's name must end in .png, .svg or .html, not {str(path)!r}")
        check_target(path)
    if (needs_matplotlib or kind != "html") and not find_spec("matplotlib"):
        raise ImportError("this picture needs matplotlib: pip install matplotlib")
    return kind
