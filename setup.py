"""Builds the native modules; everything else is declared in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("cext/kernels")
HEADERS = [str(path) for folder in (KERNELS, Path("src/gabil/include")) for path in folder.glob("*.h")]
# Fused multiply-adds would let the CPU change a rounding, and with it the rules that a seed gives.
FLAGS = ["-ffp-contract=off", "-fno-math-errno"]
if "-fsanitize" not in os.environ.get("CFLAGS", ""):
    FLAGS += ["-O3", "-g0"]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}


def extension(source: Path) -> Extension:
    kernels = sorted(map(str, KERNELS.glob("*.c"))) if source.stem == "table" else []
    return Extension(
        ".".join(source.with_suffix("").parts[1:]),
        [str(source), *kernels],
        include_dirs=[str(KERNELS), "src/gabil/include"],
        depends=HEADERS,
        extra_compile_args=FLAGS,
    )


def native_modules() -> list[Extension]:
    # `./dev` compiles in place itself, because an editable install would compile everything each time.
    if os.environ.get("GABIL_SKIP_NATIVE"):
        return []
    extensions = [extension(source) for source in sorted(Path("cext/gabil/_native").rglob("*.pyx"))]
    return cythonize(extensions, include_path=["cext", "src"], build_dir="build/cython", compiler_directives=DIRECTIVES)


setup(ext_modules=native_modules(), options={"build_ext": {"parallel": os.cpu_count()}})
