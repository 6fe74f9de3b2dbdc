"""Examples for every operator, a module per family."""

import importlib
import pkgutil

from cases.authoring.generator import GENERATORS, SWEEPS

# The graphs come last, so that an operator's first examples, which its mutants are made from, are of it alone.
for _family in sorted(pkgutil.iter_modules(__path__), key=lambda family: family.name == "graphs"):
    importlib.import_module(f"{__name__}.{_family.name}")

__all__ = ["GENERATORS", "SWEEPS"]
