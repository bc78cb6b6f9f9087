"""Build every .pyx under w2v/ as an extension module."""

import os
import shutil
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# W2V_DEBUG=1 turns on bounds checks, AddressSanitizer and UndefinedBehaviorSanitizer.
DEBUG = os.environ.get("W2V_DEBUG") == "1"
SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g"] if DEBUG else []
X86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))

# A module named *_<instruction set> is a stub that includes a kernel, compiled with these flags.
INSTRUCTION_SETS = {
    "baseline": [],
    "avx2": ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt", "-mprfchw"],
    "avx512": ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt", "-mprfchw"],
}


def compile_flags(name: str) -> list[str]:
    instruction_set = INSTRUCTION_SETS.get(name.rpartition("_")[2])
    # The reference engine must round every operation separately, so only kernels may fuse.
    if instruction_set is None:
        own = ["-O3" if name == "w2v._core" else "-O2", "-ffp-contract=off"]
    else:
        own = ["-O3", "-ffp-contract=fast", "-fno-math-errno", "-fno-wrapv", "-fno-inline-functions-called-once", *instruction_set]
    return ["-g0", *own, *(["-O1", *SANITIZE] if DEBUG else [])]


class BuildExtensions(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()
        self.force = self.force or DEBUG

    def build_extensions(self) -> None:
        msvc = self.compiler.compiler_type == "msvc"
        if msvc or not X86:
            self.extensions = [e for e in self.extensions if "_avx" not in e.name]
        if not msvc:
            for extension in self.extensions:
                extension.extra_compile_args = compile_flags(extension.name)
                extension.extra_link_args = SANITIZE
        super().build_extensions()

    def run(self) -> None:
        super().run()
        # In the checkout's root the source folder hides the installed package,
        # so the extensions are left beside their sources too.
        if not self.inplace:
            for extension in self.extensions:
                filename = Path(self.get_ext_filename(extension.name))
                filename.unlink(missing_ok=True)  # a running process may have it mapped
                shutil.copy(Path(self.build_lib, filename), filename)


headers = [str(path) for path in Path("w2v").rglob("*.h")]
extensions = [
    Extension(
        ".".join(path.with_suffix("").parts),
        [str(path)],
        include_dirs=["w2v/training/kernels"],
        depends=headers,
    )
    for path in sorted(Path("w2v").rglob("*.pyx"))
]

setup(
    cmdclass={"build_ext": BuildExtensions},
    ext_modules=cythonize(
        extensions,
        build_dir="build/debug" if DEBUG else "build/release",
        compiler_directives={
            "language_level": 3,
            "boundscheck": DEBUG,
            "initializedcheck": DEBUG,
            "wraparound": False,
            "cdivision": True,
        },
    ),
)
