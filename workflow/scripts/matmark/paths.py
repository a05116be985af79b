"""Where matmark's own files are, in a checkout and in an installed wheel."""

import os
import shutil
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_BUNDLED = PACKAGE / "bundled"
ROOT = _BUNDLED if _BUNDLED.is_dir() else PACKAGE.parents[2]

BUILTIN_KERNEL_DIRS = (ROOT / "kernels", ROOT / "shaders")
DEFAULT_CONFIG = ROOT / "config" / "config.yaml"
SCHEMAS = ROOT / "workflow" / "schemas"
STARTERS = PACKAGE / "author" / "starters"
TEMPLATES = ROOT / "report" / "templates"


def cache_dir() -> Path:
    """The folder for compiled kernels. It is safe to delete."""
    if chosen := os.environ.get("MATMARK_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "matmark"


def keep_caches_writable() -> None:
    """Where the home folder is read-only, the libraries' and drivers' caches go into MATMARK_CACHE too."""
    if os.environ.get("MATMARK_CACHE") and not os.access(expand_home("~"), os.W_OK):
        for name in ("XDG_CACHE_HOME", "MPLCONFIGDIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH"):
            os.environ.setdefault(name, str(cache_dir().absolute() / name.lower()))


def find_program(name: str) -> str | None:
    """A program of this Python's environment, which need not be activated, or else one on PATH."""
    return shutil.which(name, path=str(Path(sys.prefix) / "bin")) or shutil.which(name)


def expand_home(text: str) -> Path:
    """Path.expanduser would raise for an unknown user. This leaves the name, for the caller to find missing."""
    return Path(os.path.expanduser(text))  # noqa: PTH111
