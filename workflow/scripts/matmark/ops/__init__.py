"""What can be computed. Each module here declares its ops, and all other code asks the declarations."""

import importlib
import pkgutil

from matmark.ops.base import OPS, Op

__all__ = ["OPS", "Op"]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
