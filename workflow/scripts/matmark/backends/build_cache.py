"""Compiled kernels on disk, named by all that went into them.

An entry appears whole or not at all, so jobs that share a file system need no lock: at worst two
of them build the same thing.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from matmark.files import fingerprint, replacing
from matmark.paths import cache_dir


def cached_build(suffix: str, key: Any, build: Callable[[Path], object]) -> Path:
    """`key` holds the source text, the options, the compiler and the target. `build` writes its path."""
    path = cache_dir() / "builds" / f"{fingerprint(key)}{suffix}"
    if not path.is_file():
        with replacing(path) as partial:
            build(partial)
    return path
