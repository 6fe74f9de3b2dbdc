"""Small examples of every operator, worked out from the HAL's text, a module per family.

They check the reference, so their results must never come from it. Where the HAL's text is silent, an example follows
Android's CPU code and its working says so.

An operator's first example is the one to show a reader. The others each show an option. In all of them, two parameters
that could be mixed up have different values.
"""

import importlib
import pkgutil

from cases.worked._example import WORKED_EXAMPLES, WorkedExample

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")

__all__ = ["WORKED_EXAMPLES", "WorkedExample"]
