"""Build every .pyx under w2v/ as an extension module."""

import os
import shutil
import subprocess
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# W2V_DEBUG=bounds turns on Cython's bounds checks. W2V_DEBUG=1 adds AddressSanitizer and
# UndefinedBehaviorSanitizer.
KIND = {"1": "debug", "bounds": "bounds"}.get(os.environ.get("W2V_DEBUG", ""), "release")
DEBUG = KIND != "release"
SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if KIND == "debug" else []
BUILD = f"build/{KIND}"
# Cython's support for memoryviews, compiled once. Each module's own copy would be most of its code.
SHARED = "w2v._cyutility"

# A module named *_<instruction set> is a stub that includes a kernel, compiled with these flags.
# Haswell does not list PREFETCHW but runs it harmlessly, as all CPUs must that run Windows 10.
SCALAR_EXTRAS = ["-mbmi", "-mbmi2", "-mpopcnt", "-mprfchw"]
INSTRUCTION_SETS = {
    "baseline": [],
    "avx2": ["-mavx2", "-mfma", *SCALAR_EXTRAS],
    # Without BW, which every CPU with DQ and VL has, clang 14 crashes on Cython's own code.
    "avx512": ["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mfma", *SCALAR_EXTRAS],
}
INSTRUCTION_SETS["avx512vnni"] = [*INSTRUCTION_SETS["avx512"], "-mavx512vnni"]


class Target:
    """What a gcc or clang command compiles for, which need not be the machine it runs on."""

    def __init__(self, command: list[str]) -> None:
        self.universal = command.count("-arch") > 1  # Apple's clang, for x86-64 and Arm at once
        if self.universal:
            self.x86 = self.clang = True
        else:
            macros = subprocess.check_output([*command, "-dM", "-E", "-x", "c", os.devnull])
            self.x86, self.clang = b"__x86_64__" in macros, b"__clang__" in macros

    def flags(self, module: str) -> list[str]:
        instruction_set = INSTRUCTION_SETS.get(module.rpartition("_")[2])
        # The reference engine must round every operation separately, so only kernels may fuse.
        if instruction_set is None:
            flags = ["-O3" if module == "w2v._core" else "-O2", "-ffp-contract=off"]
        else:
            flags = ["-O3", "-ffp-contract=fast", "-fno-math-errno", "-fno-wrapv"]
            if not self.clang:
                flags.append("-fno-inline-functions-called-once")  # measurably faster kernels
            for flag in instruction_set:
                flags += ["-Xarch_x86_64", flag] if self.universal else [flag]
        return flags + (["-O1", "-g1", *SANITIZE] if DEBUG else ["-g0"])


class BuildExtensions(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extensions(self) -> None:
        target = (
            None if self.compiler.compiler_type == "msvc" else Target(self.compiler.compiler_so)
        )
        if not (target and target.x86):
            self.extensions = [e for e in self.extensions if "_avx" not in e.name]
        if target:
            for extension in self.extensions:
                extension.extra_compile_args = target.flags(extension.name)
                extension.extra_link_args = SANITIZE
        super().build_extensions()

    def run(self) -> None:
        super().run()
        # In the checkout's root the source folder hides the installed package,
        # so the extensions are always left beside their sources too.
        for extension in self.extensions:
            filename = Path(self.get_ext_filename(extension.name))
            filename.unlink(missing_ok=True)  # a running process may have it mapped
            shutil.copy(Path(self.build_lib, filename), filename)


def extensions() -> list[Extension]:
    modules = [
        Extension(
            ".".join(path.with_suffix("").parts),
            [str(path)],
            include_dirs=["w2v/_simd"],
            depends=["setup.py", "w2v/_simd/simd.h"],
        )
        for path in sorted(Path("w2v").rglob("*.pyx"))
    ]
    return cythonize(
        [Extension(SHARED, [SHARED.replace(".", "/") + ".c"]), *modules],
        build_dir=BUILD,
        nthreads=os.cpu_count(),
        shared_utility_qualified_name=SHARED,
        compiler_directives={
            "language_level": 3,
            "boundscheck": DEBUG,
            "initializedcheck": DEBUG,
            "show_performance_hints": not DEBUG,  # they would object to each bounds check
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    )


if __name__ == "__main__":  # Cython's worker processes import this file
    setup(
        cmdclass={"build_ext": BuildExtensions},
        ext_modules=extensions(),
        options={"build": {"build_base": BUILD}},
    )
