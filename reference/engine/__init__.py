"""Evaluating a model with the kernels: tracing for shapes, compiling for values, and bounding rounding errors."""
