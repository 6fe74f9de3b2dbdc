"""Asking targets, judging their answers and reporting the verdicts."""
