"""Models in TFLite's format."""
