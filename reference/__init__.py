"""A JAX reference for every NNAPI operator. JAX is imported only when something is first computed."""

from reference.api import apply, evaluate, infer_shapes, jit
from reference.hal import Builder, InvalidModel, LimitExceeded, quantized

__all__ = ["Builder", "InvalidModel", "LimitExceeded", "apply", "evaluate", "infer_shapes", "jit", "quantized"]
