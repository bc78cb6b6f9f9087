"""Check that an sdist and a wheel hold what they should, and nothing else. Run from the root."""

import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import PurePosixPath


def differences(archive: str, found: set[str], expected: set[str]) -> list[str]:
    return [f"the {archive} lacks {name}" for name in sorted(expected - found)] + [
        f"the {archive} should not hold {name}" for name in sorted(found - expected)
    ]


def main(sdist_path: str, wheel_path: str) -> None:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    sources = set(subprocess.check_output(listing, text=True).splitlines())
    with tarfile.open(sdist_path) as archive:
        sdist = {member.name.partition("/")[2] for member in archive if member.isfile()}
    with zipfile.ZipFile(wheel_path) as archive:
        wheel = {member.filename for member in archive.infolist() if not member.is_dir()}

    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    installed = {f"w2v/_cyutility{suffix}"} | {
        name.replace(".pyx", suffix)
        for name in sources
        if name.startswith("w2v/") and PurePosixPath(name).suffix not in (".pxd", ".pxi", ".h")
        if "_avx" not in name or "x86_64" in wheel_path
    }
    problems = differences(
        "sdist",
        {name for name in sdist if ".egg-info/" not in name} - {"PKG-INFO", "setup.cfg"},
        {name for name in sources if not name.startswith(".")},
    ) + differences("wheel", {name for name in wheel if ".dist-info/" not in name}, installed)
    if problems:
        sys.exit("\n".join(problems))
    print(f"The sdist has {len(sdist)} files and the wheel {len(wheel)}, as expected.")


if __name__ == "__main__":
    main(*sys.argv[1:])
