"""Read and write vector files."""

from w2v.formats.atomic import StrPath, atomic_write, check_target
from w2v.formats.files import check_writable, read, write, write_projector
from w2v.formats.keys import PackedKeys
from w2v.formats.record import Record

__all__ = [
    "PackedKeys",
    "Record",
    "StrPath",
    "atomic_write",
    "check_target",
    "check_writable",
    "read",
    "write",
    "write_projector",
]
