"""Compiled kernels on disk, named by all that went into them.

An entry appears whole or not at all, so jobs that share a file system need no lock: at worst two
of them build the same thing. Beside it lies a mark that is named by its hash, and an entry
without its mark is built again.
"""

import errno
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from matmark.errors import BuildError
from matmark.files import file_sha256, fingerprint, replacing
from matmark.paths import cache_dir


def cached_build(suffix: str, key: Any, build: Callable[[Path], object]) -> Path:
    """`key` holds the source text, the options, the compiler and the target. `build` writes its path."""
    path = cache_dir() / "builds" / f"{fingerprint(key)}{suffix}"
    if not (path.is_file() and _mark(path, path).exists()):
        with replacing(path) as partial:
            try:
                build(partial)
            except BuildError as error:
                # A compiler has only words for this. It is the machine's fault, and must not stay as the kernel's.
                for code in (errno.ENOSPC, errno.EDQUOT):
                    if os.strerror(code) in str(error):
                        raise OSError(code, f"{os.strerror(code)}, while building a kernel") from None
                raise
            _mark(path, partial).touch()
    return path


def _mark(entry: Path, content: Path) -> Path:
    """Two builds of one source can differ, so each has its own."""
    return entry.with_name(f"{entry.name}.{file_sha256(content)[:16]}")
