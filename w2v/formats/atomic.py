"""Write a file so that its name always holds the old content or the whole new one."""

import errno
import io
import itertools
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO

StrPath = str | os.PathLike[str]
_SYNC_BYTES = 1 << 27


class _Draft(io.BufferedWriter):
    """Reaches the disk in instalments, because Ctrl-C cannot interrupt one long fsync."""

    _unsynced = 0

    def write(self, data: Any, /) -> int:
        count = super().write(data)
        self._unsynced += count
        if self._unsynced >= _SYNC_BYTES:
            self.sync()
        return count

    def sync(self) -> None:
        self.flush()
        os.fsync(self.fileno())
        self._unsynced = 0


def check_target(path: StrPath) -> None:
    """Raise the OSError that ``atomic_write(path)`` would begin with, and leave no trace."""
    with _errors_naming(path):
        if not _is_stream(path):
            with _draft(path):
                pass


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Open a draft beside ``path`` that takes its place if the block ends without an error.

    A symbolic link is followed, and a file that is replaced passes on its permissions. Whoever
    has the old file open or mapped keeps the old content. Pipes and devices are written directly.
    """
    with _errors_naming(path):
        if _is_stream(path):
            with open(path, "ab") as stream:  # "wb" would empty the file behind `>> log`
                yield stream
            return
        with _draft(path) as file:
            yield file
            file.sync()
            if sys.platform == "win32":  # which cannot rename an open file
                file.close()
            os.replace(file.name, os.path.realpath(path))


@contextmanager
def _errors_naming(path: StrPath) -> Iterator[None]:
    """Give the caller's path in errors that would name the draft or nothing."""
    try:
        yield
    except OSError as error:
        if error.errno is None or not str(error.filename or ".partial").endswith(".partial"):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _is_stream(path: StrPath) -> bool:
    if os.path.abspath(path).startswith(
        ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
    ):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


@contextmanager
def _draft(path: StrPath) -> Iterator[_Draft]:
    """Create and hold a hidden file beside the target; remove it unless it was renamed."""
    target = os.path.realpath(path)
    if os.path.isdir(target) or not os.path.basename(path):
        raise OSError(errno.EISDIR, "Expected a file's name, not a folder's", os.fspath(path))
    if not os.path.isdir(os.path.dirname(target)):
        raise OSError(errno.ENOENT, "No such folder", os.path.dirname(path) or target)
    old = None
    with suppress(FileNotFoundError):
        old = os.stat(path)
    if old and not os.access(target, os.W_OK):  # a rename would go through regardless
        raise OSError(errno.EACCES, "The file is read-only", os.fspath(path))
    file = _claim_draft(target, 0o600 if old else 0o666)
    identity = os.fstat(file.fileno())
    try:
        if old and sys.platform != "win32":
            for owner in (-1, old.st_uid):  # the group alone may be allowed where the owner is not
                with suppress(OSError):
                    os.fchown(file.fileno(), owner, old.st_gid)
            with suppress(OSError):  # FAT and some network drives have no permissions
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
        yield file
    finally:
        # On a full disk, closing fails as the write did.
        with suppress(OSError), file:
            if sys.platform == "win32":  # which cannot remove an open file
                file.close()
            if os.path.samestat(identity, os.lstat(file.name)):  # else it is another save's by now
                os.unlink(file.name)


def _claim_draft(target: str, mode: int) -> _Draft:
    """Take the first draft name that no running save holds.

    The names are the same each time, so a save clears away what a killed one left.
    """
    folder, name = os.path.split(target)
    for number in itertools.count():
        draft = os.path.join(folder, f".{name[:50]}.{number}.partial")
        with suppress(OSError):
            _remove_abandoned(draft)
        try:
            file = _Draft(io.FileIO(draft, "x", opener=partial(os.open, mode=mode)))
        except FileExistsError:
            continue
        try:
            if _lock(file):
                break
        except OSError:  # a file system without locks, where no draft is taken for abandoned
            break
        file.close()
    return file


def _remove_abandoned(draft: str) -> None:
    if sys.platform == "win32":  # which refuses while the file is open
        os.unlink(draft)
    else:
        with open(draft, "r+b") as file:
            if _lock(file):
                os.unlink(draft)


def _lock(file: BinaryIO) -> bool:
    """Lock ``file`` until it is closed or the process dies, if it still has its name."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(file.fileno()), os.lstat(file.name))
    except (BlockingIOError, FileNotFoundError):
        return False
