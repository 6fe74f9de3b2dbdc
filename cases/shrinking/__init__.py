"""Reducing a failing case to a minimal one that fails in the same way."""

from cases.shrinking.search import Budget, shrink, size_of

__all__ = ["Budget", "shrink", "size_of"]
