"""What a figure depends on: the code, the kernel's files and the machine."""

import importlib.metadata
import os
import platform
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from matmark import __version__
from matmark.backends.host import processor_name, usable_cores
from matmark.catalog.device import Device
from matmark.catalog.functions import compiler_versions
from matmark.catalog.recipe import Recipe
from matmark.catalog.sources import PLAIN_BUILD, source_files
from matmark.catalog.variant import Variant
from matmark.declared_backends import BACKEND_OF_SUFFIX
from matmark.files import code_fingerprint, file_sha256, fingerprint
from matmark.paths import PACKAGE, ROOT
from matmark.pipeline.code import content_fingerprint, with_imports

_PACKAGES = (
    *("snakemake", "numpy", "ml_dtypes", "scipy", "pandas", "seaborn", "matplotlib"),
    *("pyopencl", "vulkan", "cuda-bindings", "cupy", "cupy-cuda12x", "cupy-cuda13x"),
)
# Where a variant lies, and how the report presents it, cannot change its figures.
_DESCRIPTIVE_FIELDS = ("since", "descriptor", "label", "builds_on", "pays_when", "ceiling")
_DRIVER_VARIABLES = ("CC", "CUDA_VISIBLE_DEVICES", "OCL_ICD_VENDORS", "VK_DRIVER_FILES", "VK_ICD_FILENAMES")
_DRIVER_FILES = (
    "/proc/driver/nvidia/version",
    "/etc/OpenCL/vendors",
    "/etc/vulkan/icd.d",
    "/usr/share/vulkan/icd.d",
)


def package_versions() -> dict[str, str]:
    versions = {"matmark": __version__, "python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def machine_fingerprint() -> str:
    """Changes when this machine's devices may have. It loads no driver, so it is cheap to ask."""
    drivers = []
    for place in map(Path, _DRIVER_FILES):
        with suppress(OSError):
            drivers.append(code_fingerprint(place))
    variables = [os.environ.get(name) for name in _DRIVER_VARIABLES]
    return fingerprint(
        platform.node(), processor_name(), usable_cores(), package_versions(), variables, drivers
    )


def commit_state() -> tuple[str | None, bool]:
    """matmark's commit, and whether its files differ from it. A copy without .git can set MATMARK_COMMIT."""
    if (ROOT / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            return _git("rev-parse", "HEAD"), bool(_git("status", "--porcelain", "--untracked-files=no"))
    return os.environ.get("MATMARK_COMMIT"), False


def _git(*arguments: str) -> str:
    return subprocess.run(
        ["git", "-C", ROOT, *arguments], capture_output=True, text=True, check=True
    ).stdout.strip()


def device_fingerprint(device: Device) -> str:
    # The processor counts for a GPU too: it shows in the host's times, and runs the software drivers.
    return fingerprint(_processor(), device.identity, device.id, device.compute_units, device.libraries)


def kernel_fingerprint(variant: Variant, recipe: Recipe | None) -> str:
    """What the descriptor says, the code of its sources and launcher, and what the launcher decided."""
    declared = {key: repr(value) for key, value in vars(variant).items() if key not in _DESCRIPTIVE_FIELDS}
    passes = [
        repr(replace(each, source=Path(each.source.name))) for each in (recipe.passes if recipe else ())
    ]
    packages = compiler_versions() if variant.arrays else {}
    return fingerprint(declared, content_fingerprint(_code_files(variant, recipe)), passes, packages)


def kernel_files(variant: Variant, recipe: Recipe | None) -> dict[str, str]:
    """The SHA-256 of every file of the kernel's own that goes into these launches."""
    files = [variant.descriptor, *filter(_is_kernels, _code_files(variant, recipe))]
    return {_portable_name(file): _sha256(file) for file in files}


def changed_files(hashes: Mapping[str, str]) -> list[str]:
    """Those of `kernel_files` that are no longer what they were."""

    def is_intact(file: Path, sha256: str) -> bool:
        return file.is_file() and file_sha256(file) == sha256

    return [
        name
        for name, sha256 in hashes.items()
        if not any(is_intact(base / name, sha256) for base in (ROOT, Path()))
    ]


def catalog_fingerprint(catalog: Sequence[Variant]) -> str:
    """Changes when any file that a variant could use does."""
    folders = {variant.descriptor.parent for variant in catalog}
    beside = [
        file for folder in folders for file in folder.rglob("*") if file.suffix in (".py", *BACKEND_OF_SUFFIX)
    ]
    named = (file for variant in catalog for file in (variant.descriptor, *_named_files(variant)))
    return fingerprint({_portable_name(file): _sha256(file) for file in _with_includes(*beside, *named)})


def _code_files(variant: Variant, recipe: Recipe | None) -> set[Path]:
    return _with_imports(*_named_files(variant), *(each.source for each in (recipe.passes if recipe else ())))


def _named_files(variant: Variant) -> list[Path]:
    named = [variant.descriptor.parent / name for name in (variant.source, variant.launcher) if name]
    return named if variant.build == PLAIN_BUILD else [*named, *variant.build.files(named[0])]


@cache
def _with_imports(*files: Path) -> set[Path]:
    return with_imports(*_with_includes(*files))


def _with_includes(*files: Path) -> set[Path]:
    """A missing source is the build's to report."""
    return {each for file in files if file.is_file() for each in _source_files(file)}


@cache
def _is_kernels(file: Path) -> bool:
    return not file.is_relative_to(PACKAGE) or file.is_relative_to(PACKAGE / "bundled")


_processor = cache(processor_name)
_source_files = cache(source_files)
_sha256 = cache(file_sha256)


@cache
def _portable_name(file: Path) -> str:
    """A name that survives a move of the checkout or of the user's folder."""
    resolved = file.resolve()
    return str(resolved.relative_to(ROOT)) if resolved.is_relative_to(ROOT) else os.path.relpath(resolved)
