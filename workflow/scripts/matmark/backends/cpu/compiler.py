"""Compiling C and C++ for the processor at hand."""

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
from matmark.backends.cpp_entry import SYMBOL, entry_text
from matmark.catalog.launch import Pass
from matmark.catalog.sources import PLAIN_BUILD, Build
from matmark.declared_backends import BACKENDS
from matmark.errors import BuildError, Unsupported
from matmark.paths import find_program

# No -ffast-math: it would change what NaN, Inf and subnormals do.
_OPTIONS = ("-O3", "-ffp-contract=fast", "-fPIC", "-shared")
_FOR_THIS_PROCESSOR = [["-march=native"], ["-mcpu=native"], []]
# Apple's clang takes the second. Without a runtime, `omp simd` can still be heeded.
_FOR_OPENMP = [["-fopenmp"], ["-Xpreprocessor", "-fopenmp", "-lomp"]]
_WITHOUT_OPENMP = [["-fopenmp-simd"], []]
OPENMP_SOURCE = Path(__file__).with_name("openmp.c")
_PROGRAMS = {"CC": ("cc", "gcc", "clang"), "CXX": ("c++", "g++", "clang++")}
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
def find_compiler(variable: str = "CC") -> Compiler | None:
    """$CC or $CXX, or the environment's, or the system's; with the best options that it takes."""
    programs = [shlex.split(os.environ.get(variable, ""))] + [[name] for name in _PROGRAMS[variable]]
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


def build_entry(launch: Pass) -> tuple[Path, str]:
    """The library, and the name of the function to call in it."""
    if not _is_cpp(launch.source):
        return build_library(launch.source, launch.defines, launch.build), launch.entry
    return build_library(launch.source, launch.defines, launch.build, entry_text(launch)), SYMBOL


def build_library(
    source: Path, defines: Mapping[str, int | str], build: Build = PLAIN_BUILD, appended: str = ""
) -> Path:
    """`appended` is C++ that follows the first source."""
    has_cpp = any(map(_is_cpp, (source, *build.further_sources)))
    if (compiler := find_compiler("CXX") if has_cpp else find_compiler()) is None:
        raise Unsupported(
            "there is no C++ compiler. Install g++ or clang++, or set CXX"
            if has_cpp
            else "there is no C compiler. Install gcc or clang, or set CC"
        )
    macros = (f"-D{name}={value}" for name, value in defines.items())
    command = [*compiler.command, *_OPTIONS, *macros, *build.flags, *_environment_paths()]
    linked = [f"-Wl,-rpath,{folder}" for folder in build.library_folders]
    linked += [f"-l{name}" for name in (*build.libraries, "m")]

    def compile_to(target: Path) -> None:
        files = ["-x", "c++", "-"] if appended else _with_language(source)
        files += [word for each in build.further_sources for word in _with_language(each)]
        text = f'#include "{source.absolute()}"\n{appended}'.encode()
        done = subprocess.run([*command, *files, "-o", str(target), *linked], input=text, capture_output=True)
        if done.returncode != 0:
            raise BuildError(done.stderr.decode(errors="replace"))

    key = (build.fingerprint(source), command, linked, appended, compiler.macros)
    return cached_build(".so", key, compile_to)


def _is_cpp(source: Path) -> bool:
    return source.suffix in BACKENDS["cpu"].template_suffixes


def _with_language(source: Path) -> list[str]:
    """A C++ compiler would take a .c file for C++."""
    return ["-x", "c++" if _is_cpp(source) else "c", str(source)]
