"""Selecting batches, checking them on several cores, and grouping the failures. A RunResult is what comes out."""
