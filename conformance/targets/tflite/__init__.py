"""Converters that read .tflite files."""

from conformance.targets.tflite.base import TfliteTarget, declining

__all__ = ["TfliteTarget", "declining"]
