"""Write a file so that its name always holds the old content or the whole new one."""

import errno
import glob
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl

StrPath = str | os.PathLike[str]
_SUFFIX = ".partial"
NAME_CHARACTERS = 50  # of the target's name; more could make the draft's name too long


def check_target(path: StrPath) -> None:
    """Raise the OSError that ``atomic_write(path)`` would begin with, and leave no trace."""
    if not is_stream(path):
        with _draft(path):
            pass


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Open a draft beside ``path`` that takes its place if the block ends without an error.

    A symbolic link is followed, and a file that is replaced passes on its permissions. Whoever
    has the old file open or mapped keeps the old content. Pipes and devices are written directly.
    A file that cannot be renamed over is filled from the finished draft.
    """
    if is_stream(path):
        with open(path, "ab") as stream:  # "wb" would empty the file behind `>> log`
            yield stream
        return
    with _draft(path) as (file, draft):
        yield file
        file.flush()
        os.fsync(file.fileno())
        if sys.platform == "win32":  # which cannot rename an open file
            file.close()
        try:
            os.replace(draft, os.path.realpath(path))
        except OSError as error:
            # It is mounted into a container, or is another user's in a folder such as /tmp.
            if error.errno not in (errno.EBUSY, errno.EXDEV, errno.EPERM):
                raise
            _copy_over(draft, path)


def _copy_over(draft: str, path: StrPath) -> None:
    """Fill a file in place, so that at every moment either it or a file beside it is whole."""
    from shutil import copyfileobj

    folder, name = os.path.split(draft)
    spare = os.path.join(folder, name[1:].removesuffix(_SUFFIX) + ".whole")
    old_size = os.path.getsize(path)
    os.rename(draft, spare)  # in plain sight, and not cleared away as drafts are
    try:  # grow it first, so that a full disk shows while the old content is still there
        with open(spare, "rb") as new, open(path, "r+b") as file:
            file.seek(new.seek(old_size))
            copyfileobj(new, file)
    except BaseException:
        os.unlink(spare)
        os.truncate(path, old_size)
        raise
    with open(spare, "rb") as new, open(path, "r+b") as file:
        file.truncate()  # a mixture of old and new rows would load, but a cut file does not
        copyfileobj(new, file)
        file.flush()
        os.fsync(file.fileno())
    os.unlink(spare)


def is_mounted(path: StrPath) -> bool:
    """Tell whether a file is mounted by itself, so that it cannot be replaced atomically.

    ``os.path.ismount`` misses one from the same disk as its folder, but no link crosses a mount.
    """
    if not os.path.isfile(path):
        return False
    with _draft(path) as (_, draft):
        try:
            os.link(os.path.realpath(path), draft + _SUFFIX)
            os.unlink(draft + _SUFFIX)
        except OSError as error:
            return error.errno == errno.EXDEV
    return False


def is_stream(path: StrPath) -> bool:
    """Tell a pipe or a device from a file."""
    if os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


@contextmanager
def _draft(path: StrPath) -> Iterator[tuple[BinaryIO, str]]:
    """Yield a hidden file beside the target, and its name. Remove it unless it was renamed."""
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    if os.path.isdir(target) or not os.path.basename(path):
        raise OSError(errno.EISDIR, "Expected a file's name, not a folder's", os.fspath(path))
    if not os.path.isdir(folder):
        raise OSError(errno.ENOENT, "No such folder", os.path.dirname(path) or target)
    if os.path.exists(target) and not os.access(target, os.W_OK):  # a rename would not ask
        raise OSError(errno.EACCES, "The file is read-only", os.fspath(path))
    if not os.access(folder, os.W_OK):
        raise OSError(errno.EACCES, "Its folder is read-only", os.fspath(path))
    draft = ""
    try:
        old = os.stat(target) if os.path.exists(target) else None
        # A draft stays private until it has the permissions of the file that it replaces.
        prefix = os.path.join(folder, f".{name[:NAME_CHARACTERS]}.")
        descriptor, draft = _new_draft(prefix, 0o600 if old else 0o666)
        with open(descriptor, "wb") as file:
            if old:
                _copy_permissions(old, descriptor)
            yield file, draft
    except OSError as error:  # it should name the user's file, not the draft or nothing
        if error.errno and str(error.filename or _SUFFIX).endswith(_SUFFIX):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        with suppress(OSError):
            os.unlink(draft)


def _new_draft(prefix: str, mode: int) -> tuple[int, str]:
    """Make a draft, and remove those of killed saves. A running save keeps its own locked."""
    for other in glob.glob(f"{glob.escape(prefix)}*{_SUFFIX}"):
        with suppress(OSError):
            if sys.platform == "win32":  # which refuses to remove an open file, so needs no lock
                os.unlink(other)
            else:
                with open(other, "r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    os.unlink(other)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    while True:
        draft = prefix + os.urandom(6).hex() + _SUFFIX
        descriptor = os.open(draft, flags, mode)
        if sys.platform != "win32":
            with suppress(OSError):  # a file system without locks, where no draft is ever removed
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        if os.path.exists(draft):  # or else another save removed it before it was locked
            return descriptor, draft
        os.close(descriptor)


def _copy_permissions(old: os.stat_result, descriptor: int) -> None:
    if sys.platform != "win32":
        for owner in (-1, old.st_uid):  # the group alone may be allowed where the owner is not
            with suppress(OSError):
                os.fchown(descriptor, owner, old.st_gid)
        with suppress(OSError):  # FAT and some network drives have no permissions
            os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
