"""What to ask a target: case files, generators, variations and shrinking."""
