"""What an NNAPI model is: versions, operand types, operator signatures and validation. Imports no JAX."""

from reference.hal import limits
from reference.hal.builder import Builder, Ref, quantized, signature_of, suggestion
from reference.hal.call import Call, Step
from reference.hal.constraints import Constraint, InvalidModel, require
from reference.hal.enums import Activation, Hal, Lifetime, OperandType, Padding
from reference.hal.limits import LimitExceeded
from reference.hal.model import (
    Array,
    ChannelQuantization,
    Extent,
    Inputs,
    Model,
    Operand,
    Operation,
    Shape,
    declarable,
    format_shape,
    hidden,
    is_complete,
)
from reference.hal.signature import Content, Parameter, Signature
from reference.hal.signatures import SIGNATURES
from reference.hal.validation import Plan, feed, minimum_hal, plan_of, validate

__all__ = [
    "SIGNATURES",
    "Activation",
    "Array",
    "Builder",
    "Call",
    "ChannelQuantization",
    "Constraint",
    "Content",
    "Extent",
    "Hal",
    "Inputs",
    "InvalidModel",
    "Lifetime",
    "LimitExceeded",
    "Model",
    "Operand",
    "OperandType",
    "Operation",
    "Padding",
    "Parameter",
    "Plan",
    "Ref",
    "Shape",
    "Signature",
    "Step",
    "declarable",
    "feed",
    "format_shape",
    "hidden",
    "is_complete",
    "limits",
    "minimum_hal",
    "plan_of",
    "quantized",
    "require",
    "signature_of",
    "suggestion",
    "validate",
]
