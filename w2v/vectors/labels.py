"""Keys as people see them, in a terminal or a picture."""

from unicodedata import category

LONGEST_LABEL = 40  # characters


def printable(key: object) -> str:
    """Escape what would break a line, steer a terminal or be illegal in XML."""
    return "".join(
        repr(char)[1:-1]
        if category(char) in ("Cc", "Cs", "Zl", "Zp") or char in "\ufffe\uffff"
        else char
        for char in str(key)
    )


def label(key: object) -> str:
    """Make a key fit beside its point."""
    text = printable(key)
    if not text.strip():
        return repr(text)
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"
