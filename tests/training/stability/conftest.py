import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def plain_sgd(tmp_path_factory):
    """Compile the sequential trainers: in NumPy they would take minutes for one wide window."""
    folder = tmp_path_factory.mktemp("plain_sgd")
    source = shutil.copy(Path(__file__).with_name("plain_sgd.pyx"), folder)
    build = [sys.executable, "-m", "Cython.Build.Cythonize", "--inplace", source]
    subprocess.run(build, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return import_module("plain_sgd")
