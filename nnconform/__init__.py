"""The entry points of the command and of pytest, under a name that no user's repository is likely to have."""

import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("conformance", "cases", "reference")


def clash() -> str:
    """What to tell a user whose own package would be imported in the place of one of ours, or nothing."""
    for name in PACKAGES:
        spec = find_spec(name)
        found = Path(spec.origin).resolve() if spec and spec.origin else None
        if found and not (found.parents[1] / __name__ / "pytest_plugin.py").exists():
            return (
                f"{found} hides the suite's own package `{name}`. Rename it, or keep its folder off the import path:"
                " run `pytest` and not `python -m pytest`, and leave it out of PYTHONPATH"
            )
    return ""


def main() -> int:
    """The `nnconform` command."""
    if problem := clash():
        print(f"nnconform: {problem}", file=sys.stderr)
        return 2
    from conformance import cli

    return cli.main()
