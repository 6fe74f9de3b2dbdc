"""From what a target does to the files that describe it: its capabilities and its known failures."""
