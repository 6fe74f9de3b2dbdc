"""Reducing a failing case to a minimal one that fails in the same way."""

from cases.shrinking.search import Effort, answered_neighbours, shrink, size_of

__all__ = ["Effort", "answered_neighbours", "shrink", "size_of"]
