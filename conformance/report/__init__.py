"""Writing, merging and comparing reports. All that it knows of a run is in that run's RunResult."""
