"""The named rules that a valid model keeps. Every refusal names one, and every one has a case that breaks it."""

from enum import Enum


class Constraint(Enum):
    """A rule, whose value says it in words."""

    # A model's structure
    OPERAND_INDEX = "an index must name an operand or a subgraph that exists"
    INPUTS_AND_OUTPUTS = "a graph must list each of its inputs and outputs once, and have one of each"
    WRITTEN_ONCE = "each temporary and output must be written once, and nothing else at all"
    EXECUTION_ORDER = "an operand must be written before it is read"
    CONSTANT_DATA = "a constant, and only a constant, has data, which must fill its declared shape"
    SCALAR_SHAPE = "a scalar has no dimensions"
    SUBGRAPH_CYCLE = "a subgraph must not refer to itself"
    SUBGRAPH_SIGNATURE = "a subgraph must take and give what its operation does"
    HAL_VERSION = "the HAL version must be able to express the model"
    INPUT_SHAPE = "each input must be given, in its declared type and shape"
    DECLARED_SHAPE = "a declared shape must be the shape that is computed"
    # An operator's signature
    OPERAND_COUNT = "the operands must be those of one of the operator's forms"
    OPERAND_TYPE = "the operands' types must be a combination that the operator takes"
    REQUIRED_INPUT = "only an optional input may be omitted"
    RANK = "each operand must have a rank that the operator takes"
    QUANTIZATION = "scales and zero points must suit the type and the operator"
    PARAMETER_RANGE = "each parameter must be in its range"
    EMPTY_AXIS = "an input may be empty only where the operator allows it"
    # An operator's meaning
    AXIS_IN_RANGE = "an axis must be within the rank"
    BROADCASTABLE = "paired extents must be equal, or one of them 1"
    EXTENTS_AGREE = "extents that stand for the same quantity must agree"
    DIVISIBLE = "an extent must divide evenly"
    WINDOW_FITS = "a window must fit its padded input"
    PADDING_FITS = "padding must be smaller than what it borders"
    OUTPUT_SIZE = "the requested output size must be one that the input can give"
    PERMUTATION = "a permutation must name each axis once"
    UNIT_AXIS = "only an axis of extent 1 can be removed"
    SLICE_IN_RANGE = "a selection must lie within its input"
    OPTIONAL_GROUP = "optional inputs that belong together must be given together"
    EXCLUSIVE_OPTIONS = "options that exclude each other must not be combined"
    # An input's values
    INDEX_IN_RANGE = "an index must be within the axis that it selects from"
    BOX_ORDER = "a box must not end before it starts"

    @property
    def depends_on_values(self) -> bool:
        """Whether only running the model shows that it is broken."""
        return self in (Constraint.INDEX_IN_RANGE, Constraint.BOX_ORDER)


class InvalidModel(ValueError):
    """A model breaks `constraint`. `detail` says where and how."""

    def __init__(self, constraint: Constraint, detail: str) -> None:
        super().__init__(constraint, detail)
        self.constraint, self.detail = constraint, detail

    def __str__(self) -> str:
        return f"{self.detail} ({self.constraint.value})"

    def within(self, place: object) -> "InvalidModel":
        """The same refusal, said of a place such as an operation."""
        return type(self)(self.constraint, f"{place}: {self.detail}")


def require(condition: object, constraint: Constraint, detail: str) -> None:
    """Raise InvalidModel unless the condition holds."""
    if not condition:
        raise InvalidModel(constraint, detail)
