"""The tools with which examples and generators are written."""
