"""From each operator to layers, a module per family."""

import importlib
import pkgutil

from conformance.converter.emitter import LOWERINGS

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")

__all__ = ["LOWERINGS"]
