"""One jitted kernel per operator, a module per family. IF and WHILE have none: they run their subgraphs' kernels."""

import importlib
import pkgutil

from reference.kernels.base import KERNELS

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")

__all__ = ["KERNELS"]
