"""Keys as people see them, in a terminal or a picture."""

from unicodedata import category

LONGEST_LABEL = 40  # characters
# Two are illegal in XML. The others change the direction of the text that follows them.
_UNSAFE = "\ufffe\uffff\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def printable(key: object) -> str:
    """Escape what would break a line, steer a terminal or be illegal in XML."""
    return "".join(
        repr(char)[1:-1] if category(char) in ("Cc", "Cs", "Zl", "Zp") or char in _UNSAFE else char
        for char in str(key)
    )


def label(key: object) -> str:
    """Make a key fit beside its point."""
    text = printable(key)
    if not text.strip():
        return repr(text)
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"
