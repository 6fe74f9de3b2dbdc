"""Users' modules that add cases, generators and operators. docs/plugins.md says how to write one."""

import importlib
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from types import ModuleType

from cases.authoring.examples import Example
from cases.formats.files import is_case_file
from cases.formats.reading import BadInput

ENTRY_POINT_GROUP = "nnconform.plugins"
OUR_PACKAGES = ("conformance", "cases", "reference")
PLUGINS: dict[Path, ModuleType] = {}
"""Those that are loaded, by their files."""
_added: list[Path] = []
NAMED: list[str] = []
"""The names by which they were loaded, for a child process to load them too."""


def load_generators() -> None:
    """Fill the tables of generators. A run that finds its cases in the store is quicker without."""
    importlib.import_module("cases.generators")


def load_plugins(names: Iterable[str]) -> None:
    """Import the installed plugins, and these modules or .py files. Raises BadInput."""
    installed = sorted(entry.module for entry in metadata.entry_points(group=ENTRY_POINT_GROUP))
    for name in [*installed, *names]:
        load_generators()  # first, so that a plugin changes none of our own examples
        try:
            _load(name)
        except (Exception, SystemExit) as error:
            raise BadInput(
                f"cannot load the plugin {name}: {type(error).__name__}: {error}{hidden_by_ours(error)}"
            ) from None


def hidden_by_ours(error: BaseException) -> str:
    """The end of a message, if a user's import failed because one of our packages has the name of theirs."""
    name = (getattr(error, "name", None) or "").partition(".")[0] if isinstance(error, ImportError) else ""
    theirs = [path for path in (Path(name), Path(f"{name}.py")) if name in OUR_PACKAGES and path.exists()]
    return f"; the suite's own package `{name}` hides {theirs[0].resolve()}, so rename that" if theirs else ""


def _load(name: str) -> None:
    file = Path(name).resolve() if name.endswith(".py") else None
    folder = file.parent if file else Path.cwd()
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    module = importlib.import_module(file.stem if file else name)
    path = Path(module.__file__ or "").resolve()
    if file and path != file:
        raise ImportError(f"the name {file.stem} belongs to {path} already; rename the file")
    if path not in PLUGINS:
        NAMED.append(str(file or name))
    PLUGINS[path] = module


def add_cases(path: Path | str) -> None:
    """Make a case file, or each one under a folder, a part of every run of the generated cases."""
    path = Path(path).resolve(strict=True)
    _added.extend(filter(is_case_file, sorted(path.rglob("*"))) if path.is_dir() else [path])


def added_files() -> list[Path]:
    """The plugins' case files, and the plugins that assign examples to names."""
    with_examples = [
        path for path, module in PLUGINS.items() if any(isinstance(each, Example) for each in vars(module).values())
    ]
    here = Path.cwd()
    return [path.relative_to(here) if path.is_relative_to(here) else path for path in with_examples + _added]
