"""From rows to causes: asking again, shrinking, learning conditions, and proposing entries and contracts."""
