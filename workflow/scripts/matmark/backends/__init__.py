"""How to run: one folder per API, each behind the interface in base.py."""

import importlib
from typing import cast

from matmark.backends.base import Backend


def load_backend(name: str) -> Backend:
    """`name` is one of catalog.device.BACKENDS. Its binding is imported no sooner than it is used."""
    return cast(Backend, importlib.import_module(f"matmark.backends.{name}"))
