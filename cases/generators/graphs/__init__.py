"""Graphs of several operations. docs/cases.md says what they cover."""

from cases.generators.graphs import blocks, computed, fusions, pairs, rearranging, sharing

__all__ = ["blocks", "computed", "fusions", "pairs", "rearranging", "sharing"]
