"""In this checkout the suite's options also go without their prefix."""

import pytest

from nnconform.pytest_plugin import add_short_options

pytest_plugins = ["nnconform.pytest_plugin"]


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    add_short_options(parser, pluginmanager)
