"""Every operator's signature, a module per family."""

import importlib
import pkgutil

from reference.hal.signatures._terms import SIGNATURES

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")

__all__ = ["SIGNATURES"]
