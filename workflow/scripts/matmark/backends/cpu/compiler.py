"""Compiling C for the processor at hand."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from matmark.backends.build_cache import cached_build
from matmark.catalog.sources import source_fingerprint
from matmark.errors import BuildError, Unsupported
from matmark.paths import find_program

# No -ffast-math: it would change what NaN, Inf and subnormals do.
_OPTIONS = ("-O3", "-ffp-contract=fast", "-fPIC", "-shared")
_EXTENSIONS = {
    "__AVX512F__": "AVX-512",
    "__AVX2__": "AVX2",
    "__AVX__": "AVX",
    "__ARM_NEON": "NEON",
    "__SSE2__": "SSE2",
}


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    macros: dict[str, str]  # what it predefines, which tells one processor from another

    @property
    def version(self) -> str:
        version = self.macros.get("__VERSION__", "").strip('"')
        return version if "__clang__" in self.macros else f"gcc {version}"

    @property
    def options(self) -> tuple[str, ...]:
        return (*self.command[1:], *_OPTIONS)

    @property
    def vector_extension(self) -> str:
        return next((name for macro, name in _EXTENSIONS.items() if macro in self.macros), "none")


@cache
def find_compiler() -> Compiler | None:
    """$CC, or the environment's, or the system's; with the best options that it takes."""
    programs = [shlex.split(os.environ.get("CC", ""))] + [[name] for name in ("cc", "gcc", "clang")]
    for name, *own_options in filter(None, programs):
        if (program := find_program(name)) is None:
            continue
        for options in (["-march=native", "-fopenmp"], ["-mcpu=native", "-fopenmp"], ["-fopenmp"], []):
            command = (program, *own_options, *options)
            probe = subprocess.run(
                [*command, "-dM", "-E", "-x", "c", os.devnull], capture_output=True, text=True
            )
            if probe.returncode == 0:
                definitions = (
                    line.removeprefix("#define ").partition(" ") for line in probe.stdout.splitlines()
                )
                return Compiler(command, {macro: value for macro, _, value in definitions})
    return None


def build_library(source: Path, defines: Mapping[str, int | str]) -> Path:
    if (compiler := find_compiler()) is None:
        raise Unsupported("there is no C compiler. Install gcc or clang, or set CC")
    command = [*compiler.command, *_OPTIONS, *(f"-D{name}={value}" for name, value in defines.items())]
    if (Path(sys.prefix) / "conda-meta").is_dir():  # its OpenMP is found without activation
        command += [f"-I{sys.prefix}/include", f"-L{sys.prefix}/lib", f"-Wl,-rpath,{sys.prefix}/lib"]

    def build(target: Path) -> None:
        done = subprocess.run([*command, str(source), "-o", str(target), "-lm"], capture_output=True)
        if done.returncode != 0:
            raise BuildError(done.stderr.decode(errors="replace"))

    return cached_build(".so", (source_fingerprint(source), command, compiler.macros), build)
