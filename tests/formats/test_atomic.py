"""A save replaces the old file whole or not at all."""

import errno
import os
import stat
import subprocess
import sys

import numpy as np
import pytest

from w2v import formats
from w2v.formats import atomic_write

posix = pytest.mark.skipif(sys.platform == "win32", reason="POSIX behaviour")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "a.w2v").write_bytes(b"old")
    return tmp_path / "a.w2v"


def save(path, data=b"new"):
    with atomic_write(path) as file:
        file.write(data)


def in_child(code, path, **options):
    code = f"import os, sys; from w2v.formats import atomic_write\n{code}"
    return subprocess.run([sys.executable, "-c", code, path], check=False, **options)


def test_an_interrupt_leaves_only_the_old_file(old):
    with pytest.raises(KeyboardInterrupt), atomic_write(old):
        raise KeyboardInterrupt
    assert os.listdir(old.parent) == [old.name]
    assert old.read_bytes() == b"old"


@posix
@pytest.mark.parametrize("name", ["a.w2v", "a.vec", "a.bin.gz", "a.vec.xz"])
def test_a_write_that_runs_out_of_room_names_the_file_and_keeps_it(tmp_path, make_record, name):
    import resource

    path = tmp_path / name
    path.write_bytes(b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match=name) as error:
            formats.write(make_record(100, 50), path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (error.value.errno, error.value.filename) == (errno.EFBIG, str(path))
    assert os.listdir(tmp_path) == [name]
    assert path.read_bytes() == b"old"


def test_killed_saves_keep_the_old_file_and_do_not_pile_up(old):
    for _ in range(2):
        in_child("with atomic_write(sys.argv[1]) as f: f.write(bytes(99999)); os._exit(9)", old)
        assert old.read_bytes() == b"old"
        assert len(os.listdir(old.parent)) == 2
    save(old)
    assert os.listdir(old.parent) == [old.name]


def test_data_reaches_the_disk_before_the_rename(old, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda f: synced.append((os.fstat(f).st_size, old.read_bytes()))
    )
    with atomic_write(old) as file:
        file.writelines([b"ab"] * 5)
    assert synced == [(10, b"old")]


def test_saves_that_overlap_do_not_mix(old):
    with atomic_write(old) as file:
        file.write(b"slow")
        save(old, b"quick")
        assert old.read_bytes() == b"quick"
    assert old.read_bytes() == b"slow"
    assert os.listdir(old.parent) == [old.name]


@posix
def test_a_draft_that_is_removed_before_it_is_locked_is_made_again(old, monkeypatch):
    def create(*arguments):
        monkeypatch.undo()
        descriptor = os.open(*arguments)
        save(old, b"quick")
        removed.append(not os.path.exists(arguments[0]))
        return descriptor

    removed = []
    monkeypatch.setattr(os, "open", create)
    save(old, b"slow")
    assert removed == [True]
    assert os.listdir(old.parent) == [old.name]
    assert old.read_bytes() == b"slow"


@posix
def test_a_file_system_without_locks_still_saves(old, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", flock)
    test_saves_that_overlap_do_not_mix(old)


@posix
def test_permissions_are_inherited_or_follow_the_umask(old):
    old.chmod(0o640)
    with atomic_write(old) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o640
    assert stat.S_IMODE(old.stat().st_mode) == 0o640
    (old.parent / "plain").write_bytes(b"")
    save(old.parent / "atomic")
    assert (old.parent / "atomic").stat().st_mode == (old.parent / "plain").stat().st_mode


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() == 0, reason="needs a plain user")
@pytest.mark.parametrize("folder", [False, True])
def test_what_is_read_only_is_refused(old, folder):
    (old.parent if folder else old).chmod(0o555)
    for attempt in (save, formats.check_writable):
        with pytest.raises(PermissionError, match=r"a\.w2v'"):
            attempt(old)
    old.parent.chmod(0o755)


@posix
def test_a_symbolic_link_stays_one(old):
    link = old.with_name("latest.w2v")
    link.symlink_to(old.name)
    save(link)
    assert link.is_symlink()
    assert old.read_bytes() == b"new"


@posix
def test_a_mapped_file_can_be_saved_over(old, make_record):
    record = make_record(2000)
    formats.write(record, old)
    mapped = formats.read(old, mmap=True)
    formats.write(formats.read(old, limit=1), old)
    assert len(formats.read(old).keys) == 1
    np.testing.assert_array_equal(mapped.matrix, record.matrix)


@posix
def test_standard_output_is_written_through_even_when_it_is_a_file(old):
    with old.open("ab") as log:
        in_child("with atomic_write(sys.argv[1]) as f: f.write(b'new')", "/dev/stdout", stdout=log)
    assert old.read_bytes() == b"oldnew"


@posix
def test_the_longest_name_can_be_saved(tmp_path):
    save(tmp_path / ("猫" * 85))
    assert os.listdir(tmp_path) == ["猫" * 85]


def test_a_bad_place_is_found_before_any_work(old):
    folder = old.parent
    for attempt in (save, formats.check_writable):
        with pytest.raises(FileNotFoundError, match=r"No such folder.*missing"):
            attempt(folder / "missing" / "a.w2v")
        for path in (folder, f"{folder}/new.w2v/"):
            with pytest.raises(IsADirectoryError):
                attempt(path)
    formats.check_writable(old)
    formats.check_writable(folder / "new.vec.gz", ["ox", 7])
    assert os.listdir(folder) == [old.name]
    assert old.read_bytes() == b"old"
