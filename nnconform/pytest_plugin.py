"""The entry point for pytest. Until an option asks for the suite it imports none of it, and changes nothing."""

from importlib.util import find_spec
from pathlib import Path

import pytest

from nnconform import clash

SUITE = Path("conformance/suite/test_conformance.py")
# Each takes what the option of `nnconform run` takes, which also checks the values.
OPTIONS = {
    "target": "a converter to check, such as cmd:./my-converter; repeatable",
    "op": "only this operator; repeatable",
    "hal": "only this HAL version; repeatable",
    "kind": "only this kind of case; repeatable",
    "capabilities": "a file that says what the target claims",
    "known": "a file of known failures",
    "plugin": "a module that adds cases or operators; repeatable",
    "profile": "quick (the default) or nightly",
    "seed": "which cases (default: 0)",
    "leave-out": "fed-empty or unreachable; repeatable",
    "tolerances": "derived (the default), android or android-random",
    "timeout": "seconds for each answer",
    "memory-limit": "for a target's process, such as 2G",
    "wait": "for a board that is away, such as 5m",
    "out": "where the report goes (default: reports/latest)",
}
NO_CACHE = "neither read nor store the reference's answers"


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    _add_options(parser, "nnapi-", list(OPTIONS))
    # If the folder after --out exists, pytest takes it for the root, and never reads the checkout's conftest.py.
    if _is_a_checkout(Path.cwd()):
        add_short_options(parser, pluginmanager)


def add_short_options(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    """The options without their prefix, for our own checkout. pytest-timeout has a --timeout of its own."""
    if not any("--target" in option.names() for option in parser.getgroup("nnapi-conformance").options):
        has_timeout = bool(find_spec("pytest_timeout")) and not pluginmanager.is_blocked("timeout")
        _add_options(parser, "", [name for name in OPTIONS if not (name == "timeout" and has_timeout)])


def _add_options(parser: pytest.Parser, prefix: str, names: list[str]) -> None:
    add = parser.getgroup("nnapi-conformance").addoption
    for name in names:
        add(f"--{prefix}{name}", dest=f"nnapi_{name}", metavar="VALUE", action="append", help=OPTIONS[name])
    add(f"--{prefix}no-cache", dest="nnapi_no_cache", action="store_true", help=NO_CACHE)


def pytest_configure(config: pytest.Config) -> None:
    arguments = [f"--{name}={value}" for name in OPTIONS for value in config.getoption(f"nnapi_{name}") or ()]
    arguments += ["--no-cache"] * config.getoption("nnapi_no_cache")
    is_a_checkout = any(map(_is_a_checkout, (config.rootpath, config.invocation_params.dir)))
    if arguments or is_a_checkout:
        if problem := clash():
            raise pytest.UsageError(problem)
        from conformance.suite.collection import start

        start(config, arguments, is_a_checkout)


def _is_a_checkout(folder: Path) -> bool:
    return (folder / SUITE).exists() and (folder / "pyproject.toml").exists()
