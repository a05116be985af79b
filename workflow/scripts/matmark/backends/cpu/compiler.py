"""Compiling C for the processor at hand."""

import itertools
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from matmark.backends.build_cache import cached_build
from matmark.catalog.sources import source_fingerprint
from matmark.errors import BuildError, Unsupported
from matmark.paths import find_program

# No -ffast-math: it would change what NaN, Inf and subnormals do.
_OPTIONS = ("-O3", "-ffp-contract=fast", "-fPIC", "-shared")
_FOR_THIS_PROCESSOR = [["-march=native"], ["-mcpu=native"], []]
# Apple's clang takes the second. Without a runtime, `omp simd` can still be heeded.
_FOR_OPENMP = [["-fopenmp"], ["-Xpreprocessor", "-fopenmp", "-lomp"]]
_WITHOUT_OPENMP = [["-fopenmp-simd"], []]
OPENMP_SOURCE = Path(__file__).with_name("openmp.c")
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
    def has_openmp(self) -> bool:
        return "_OPENMP" in self.macros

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
        for openmp, processor in itertools.product(_FOR_OPENMP + _WITHOUT_OPENMP, _FOR_THIS_PROCESSOR):
            command = (program, *own_options, *processor, *openmp)
            if _links(command, OPENMP_SOURCE.read_text() if openmp in _FOR_OPENMP else "int main(void) {}"):
                listing = subprocess.run(
                    [*command, "-dM", "-E", "-x", "c", os.devnull], capture_output=True, text=True
                )
                definitions = (
                    line.removeprefix("#define ").partition(" ") for line in listing.stdout.splitlines()
                )
                return Compiler(command, {macro: value for macro, _, value in definitions})
    return None


def _links(command: Sequence[str], source: str) -> bool:
    """A compiler may accept -fopenmp and have no runtime for it."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = [*command, *_environment_paths(), "-x", "c", "-", "-o", f"{folder}/program"]
        return subprocess.run(arguments, input=source, capture_output=True, text=True).returncode == 0


def _environment_paths() -> list[str]:
    """By which a conda environment's OpenMP is found without activation."""
    if not (Path(sys.prefix) / "conda-meta").is_dir():
        return []
    return [f"-I{sys.prefix}/include", f"-L{sys.prefix}/lib", f"-Wl,-rpath,{sys.prefix}/lib"]


def build_library(source: Path, defines: Mapping[str, int | str]) -> Path:
    if (compiler := find_compiler()) is None:
        raise Unsupported("there is no C compiler. Install gcc or clang, or set CC")
    macros = (f"-D{name}={value}" for name, value in defines.items())
    command = [*compiler.command, *_OPTIONS, *macros, *_environment_paths()]

    def build(target: Path) -> None:
        done = subprocess.run([*command, str(source), "-o", str(target), "-lm"], capture_output=True)
        if done.returncode != 0:
            raise BuildError(done.stderr.decode(errors="replace"))

    return cached_build(".so", (source_fingerprint(source), command, compiler.macros), build)
