"""Loaded here, not by an entry point, so that installing the package leaves other projects' pytest alone."""

pytest_plugins = ["conformance.pytest_plugin"]
