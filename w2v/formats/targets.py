"""Whether a file may be replaced, and whether there is room, asked before any long work."""

import errno
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from io import BufferedReader

from w2v._streams import open_stream, split_name
from w2v.data.kinds import is_fasttext
from w2v.formats import native
from w2v.formats.atomic import StrPath, check_target, is_stream
from w2v.formats.files import format_to_write, read

_SAMPLE_ROWS = 50
_SAMPLE_BYTES = 1 << 12
_KINDS = {
    "w2v": ".w2v",
    "text": "word2vec text",
    "binary": "word2vec binary",
    "glove": "GloVe",
    "fasttext": "fastText",
}
# The bytes that a trained number takes in text, plain and compressed, measured and rounded up.
_TEXT_BYTES, _COMPRESSED_TEXT_BYTES = 14, 6
_OTHER_BYTES = 1 << 12  # for a header and the settings


def check_output(path: StrPath, format: str | None = None) -> None:
    """Refuse a path that cannot be written, or that holds anything but vectors in that format."""
    check_target(path)
    format = format_to_write(path, format)
    if has_content(path) and not _holds(path, format):
        raise _not_ours(path, f"a {_KINDS[format]} file of vectors")


def check_projector_output(vectors_path: StrPath, labels_path: StrPath) -> None:
    """Labels look like any list of words, so they are ours only beside as many rows of numbers."""
    check_target(vectors_path)
    check_target(labels_path)
    check_marked_output(vectors_path, rb"\A[-+.e\d\t\n]+\Z", "a table of numbers")
    if has_content(labels_path) and not (
        has_content(vectors_path) and _count_lines(labels_path) == _count_lines(vectors_path)
    ):
        raise _not_ours(labels_path, f"the labels of {os.fspath(vectors_path)}")


def check_marked_output(path: StrPath, mark: bytes, kind: str) -> None:
    """Refuse to replace a file unless the pattern ``mark`` occurs near its start."""
    if has_content(path) and not re.search(mark, _start(path)):
        raise _not_ours(path, kind)


def _not_ours(path: StrPath, kind: str) -> ValueError:
    return ValueError(
        f"{os.fspath(path)} exists and is not {kind}, so the output would replace something "
        "else; write to another name, or remove it first"
    )


def has_content(path: StrPath) -> bool:
    return not is_stream(path) and os.path.exists(path) and os.path.getsize(path) > 0


def _start(path: StrPath) -> bytes:
    try:
        with open_stream(path) as stream:
            stream.may_be_cut = True
            return BufferedReader(stream).read(_SAMPLE_BYTES)
    except ValueError:
        return b""


def _count_lines(path: StrPath) -> int:
    with open(path, "rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def _holds(path: StrPath, format: str) -> bool:
    if format == "w2v":
        return native.is_ours(_start(path))
    if format == "fasttext":
        return is_fasttext(_start(path))
    with warnings.catch_warnings(record=True) as oddities:
        warnings.simplefilter("always")
        try:
            rows = read(path, limit=_SAMPLE_ROWS, format=format, partial=True)
        except ValueError:
            return False
    if oddities or format != "glove":
        return not oddities
    # Without a header, a table, a price list, or lines of counts or ids would read as vectors.
    has_spaced_numbers = re.match(rb"\S+( [-+.e\d]+){2}\s", _start(path)) is not None
    return has_spaced_numbers and bool((rows.matrix % 1).any())


def expected_bytes(path: StrPath, keys: Sequence[str | int], dim: int, n_tables: float) -> int:
    """Estimate a file's size, erring on the large side. Only .w2v stores several tables."""
    format = format_to_write(path, None)
    if format == "w2v":
        row = int(4 * dim * n_tables) + 24  # with a count, and a few more numbers for each key
    elif format == "binary":
        row = 4 * dim
    else:
        row = dim * (_COMPRESSED_TEXT_BYTES if split_name(path)[1] else _TEXT_BYTES)
    sample = keys[:: len(keys) // 1000 + 1]
    key = sum(len(str(key).encode(errors="replace")) + 2 for key in sample) / max(len(sample), 1)
    return int(len(keys) * (row + key)) + _OTHER_BYTES


def require_room(sizes: Mapping[StrPath, int], saved_often: StrPath | None = None) -> None:
    """Refuse files of these sizes unless their disks can take all of them together.

    The file that is ``saved_often`` needs room for its draft as well as for its previous self.
    """
    needed = Counter[int]()
    for path, size in sizes.items():
        if is_stream(path):
            continue
        from shutil import disk_usage  # a run that writes nothing starts sooner without it

        _require_allowed_size(path, size)
        target = os.path.realpath(path)
        if path == saved_often:
            size += max(size - (os.path.getsize(target) if os.path.exists(target) else 0), 0)
        # A file that is mounted into a container may lie on another disk than its draft does.
        places = filter(os.path.exists, (target, os.path.dirname(target)))
        for device, place in {os.stat(place).st_dev: place for place in places}.items():
            needed[device] += size
            disk = disk_usage(place)
            if disk.total and disk.free < needed[device]:  # some network drives report zeros
                raise OSError(
                    errno.ENOSPC,
                    f"No space for the result: saving needs about {needed[device] / 1e6:,.1f} MB, "
                    f"but {disk.free / 1e6:,.1f} MB is free",
                    os.fspath(path),
                )


def _require_allowed_size(path: StrPath, size: int) -> None:
    if sys.platform != "win32":
        import resource

        if 0 <= (most := resource.getrlimit(resource.RLIMIT_FSIZE)[0]) < size:
            problem = f"File too large: about {size:,} bytes, where ulimit -f allows {most:,}"
            raise OSError(errno.EFBIG, problem, os.fspath(path))
