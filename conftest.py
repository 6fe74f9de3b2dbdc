"""In this checkout the suite's options also go without their prefix."""

import pytest

from conformance.pytest_plugin import add_short_options

pytest_plugins = ["conformance.pytest_plugin"]


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    add_short_options(parser, pluginmanager)
