"""From TFLite's builtins to HAL operations: an importer per builtin, in the oldest form that expresses it."""

import importlib
import pkgutil

from conformance.tflite.importing.registry import IMPORTERS

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["IMPORTERS"]
