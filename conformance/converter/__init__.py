"""A converter from HAL models to a layer graph, built as a driver's is. Its shape arithmetic is its own."""

from conformance.converter.backend import Backend, Unsupported
from conformance.converter.conversion import FailsValidation, ShapeInference, convert
from conformance.converter.graph import Graph, Node, Tensor
from conformance.converter.policy import POLICIES, Policy

__all__ = [
    "POLICIES",
    "Backend",
    "FailsValidation",
    "Graph",
    "Node",
    "Policy",
    "ShapeInference",
    "Tensor",
    "Unsupported",
    "convert",
]
