"""HAL operations as TFLite builtins, a module per family.

An exporter absorbs differences of convention. It checks a rule itself only where TFLite's is wider than the HAL's,
or where it relies on the rule; the rest is left for LiteRT to get right or wrong.
"""

import importlib
import pkgutil

from conformance.tflite.exporting._common import EXPORTERS

__all__ = ["EXPORTERS"]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
