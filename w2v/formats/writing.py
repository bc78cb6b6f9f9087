"""Write the rows of word2vec text, word2vec binary, GloVe and projector files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from w2v._arrays import Floats
from w2v._machine import parallel_map, usable_cores
from w2v.formats._print import print_rows
from w2v.formats.layout import MAX_DIM, show
from w2v.formats.source import BLOCK_BYTES, MAX_ROW_BYTES, MAX_THREADS

# At the very start of a file, readers take these for a byte order mark, bzip2, zip and zstd.
_SIGNATURE = re.compile("\ufeff|BZh|PK\x03\x04|\0|[P-_]\\*M\x18")
_PRINTED_BYTES = 16  # the longest number and its separator


def encode_words(
    keys: Sequence[str | int], format: str, replace_blanks: bool = False
) -> list[bytes]:
    """Return each key in UTF-8, or refuse keys that would not read back as they are."""
    words = list(map(str, keys))
    blanks = "\t\r\n" if format == "projector" else " \t\r\n"
    if replace_blanks:
        words = [re.sub(f"[{blanks}]", "_", word) or "_" for word in words]
    joined = "".join(words)
    # The projector skips labels that look blank, which shifts all later ones.
    visible = list(map(str.strip, words)) if format == "projector" else words
    if not all(visible) or any(blank in joined for blank in blanks):
        word = next(
            w for w, v in zip(words, visible, strict=True) if not v or re.search(f"[{blanks}]", w)
        )
        replacing = ", or use replace_blanks=True (convert --replace-blanks)"
        raise ValueError(
            f"the key {word!r} is empty or holds a blank that the {format} format cannot store; "
            f"save as .w2v{'' if format == 'projector' else replacing}"
        )
    if format != "projector" and len(set(words)) < len(words):
        word = Counter(words).most_common(1)[0][0]
        raise ValueError(f"two keys would both be written as {word!r}; save as .w2v")
    if format == "glove" and (not words or _SIGNATURE.match(words[0])):
        start = f"the key {words[0]!r}" if words else "no rows"
        raise ValueError(f"a file that starts with {start} cannot be read back without a header")
    try:
        encoded = list(map(str.encode, words))
    except UnicodeEncodeError as error:
        raise ValueError(f"the key {error.object!r} is not valid Unicode; save as .w2v") from None
    if len(longest := max(encoded, key=len, default=b"")) >= MAX_ROW_BYTES // 2:
        raise ValueError(f"the key {show(longest)} is too long for this format; save as .w2v")
    return encoded


def encode(words: list[bytes], matrix: Floats, format: str) -> Iterator[bytes | memoryview]:
    """Yield the file piece by piece."""
    rows, dim = matrix.shape
    if dim > MAX_DIM:
        raise ValueError(f"this format takes {MAX_DIM:,} dimensions, not {dim:,}; save as .w2v")
    value_bytes = 4 if format == "binary" else _PRINTED_BYTES
    step = max(1, BLOCK_BYTES // (dim * value_bytes))

    def render(start: int) -> memoryview:
        block = np.ascontiguousarray(matrix[start : start + step], np.float32)
        if not np.isfinite(block).all():
            word = words[start + int(np.isfinite(block).all(axis=1).argmin())]
            raise ValueError(f"the vector of {show(word)} holds nan or inf")
        return print_rows(words[start : start + step], block, format)

    if format in ("text", "binary"):
        yield b"%d %d\n" % (rows, dim)
    threads = 1 if format == "binary" or rows <= step else min(usable_cores(), MAX_THREADS)
    yield from parallel_map(render, range(0, rows, step), threads)
