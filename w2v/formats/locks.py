"""Keep a second run away from the files that a run will write."""

import errno
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from w2v.formats.atomic import NAME_CHARACTERS, StrPath, is_stream


@contextmanager
def claim(path: StrPath) -> Iterator[None]:
    """Lock a hidden file beside ``path``. The system frees the lock if the process is killed.

    The file itself cannot carry the lock, since each save puts another in its place.
    """
    if is_stream(path):
        yield
        return
    folder, name = os.path.split(os.path.realpath(path))
    unique = zlib.crc32(os.fsencode(name))  # long names may differ only in their ends
    lock = os.path.join(folder, f".{name[:NAME_CHARACTERS]}.{unique:08x}.lock")
    try:
        descriptor = _lock(lock)
    except (BlockingIOError, FileExistsError):
        problem = "Another run is writing this file; wait for it to end, or use another name"
        raise OSError(errno.EBUSY, problem, os.fspath(path)) from None
    try:
        yield
    finally:
        with suppress(OSError):  # first, so that nobody locks a file that is about to go
            os.unlink(lock)
        os.close(descriptor)


def _lock(path: str) -> int:
    if sys.platform == "win32":  # which removes a temporary file when its process ends
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
    from fcntl import LOCK_EX, LOCK_NB, flock

    while True:
        # Another user's lock may be read-only, which serves everywhere but on NFS.
        access = os.O_RDWR if os.access(path, os.W_OK) or not os.path.exists(path) else os.O_RDONLY
        descriptor = os.open(path, access | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        try:
            flock(descriptor, LOCK_EX | LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise
        except OSError:  # a file system without locks must still be usable
            return descriptor
        with suppress(FileNotFoundError):  # the last holder removed it in the meantime
            if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                return descriptor
        os.close(descriptor)
