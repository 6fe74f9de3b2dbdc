"""Examples for every operator, a module per family."""

import importlib
import pkgutil

from cases.authoring.generator import GENERATORS, SWEEPS

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")

__all__ = ["GENERATORS", "SWEEPS"]
