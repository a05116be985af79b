"""Finding CLBlast. Its C API has no call for the version, so that comes from the file's name."""

import ctypes
import os
import re
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_VERSIONED_NAME = re.compile(r"libclblast(?:\.so)?\.(\d+)\.(\d+)\.(\d+)(?:\.dylib)?")


@dataclass(frozen=True)
class CLBlast:
    functions: ctypes.CDLL
    version: str


@cache
def find_clblast() -> CLBlast | None:
    """The newest that loads, since a peer is measured at its best."""
    found = [
        (tuple(map(int, name.groups())), path)
        for folder in _library_folders()
        for path in folder.glob("libclblast*")
        if (name := _VERSIONED_NAME.fullmatch(path.name))
    ]
    for version, path in sorted(found, key=lambda each: each[0], reverse=True):
        with suppress(OSError):
            functions = ctypes.CDLL(str(path))
            if hasattr(functions, "CLBlastSgemmWithTempBuffer"):
                return CLBlast(functions, ".".join(map(str, version)))
    return None


def _library_folders() -> list[Path]:
    named = [os.environ.get(name, "") for name in ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")]
    system = ["/usr/local/lib", "/usr/local/lib64", "/opt/homebrew/lib", "/usr/lib64", "/usr/lib"]
    system.append(f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}")
    folders = [f"{sys.prefix}/lib", *os.pathsep.join(named).split(os.pathsep), *system]
    return [Path(folder) for folder in folders if folder]
