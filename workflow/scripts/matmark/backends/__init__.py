"""How to run: one folder per API, each behind the interface in base.py."""

import importlib
from typing import cast

from matmark.backends.base import BackendModule


def load_backend(name: str) -> BackendModule:
    """`name` is one of BACKENDS. Its binding is imported no sooner than it is used."""
    return cast(BackendModule, importlib.import_module(f"matmark.backends.{name}"))
