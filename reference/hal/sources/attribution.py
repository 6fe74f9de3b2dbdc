"""Names the source of a rule or of a result: the HAL's text, unless `beyond_the_text` lists another."""

from fnmatch import fnmatchcase
from functools import lru_cache

from reference.hal.constraints import Constraint
from reference.hal.enums import Hal
from reference.hal.signatures import SIGNATURES
from reference.hal.sources.beyond_the_text import FOR_ANY_OPERATOR, FOR_SOME_OPERATORS, RESULTS, Addition
from reference.hal.sources.hal_text import hal_text
from reference.hal.sources.source import Authority, Source

# Their entries leave the cell's equations and its groups of optional inputs to LSTM's.
_BUILT_ON_LSTM = ("BIDIRECTIONAL_SEQUENCE_LSTM", "QUANTIZED_LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM")


@lru_cache(maxsize=4096)
def source_of_constraint(constraint: Constraint, operator: str, hal: Hal, parameter: str | None = None) -> Source:
    """Where it is said that this operator must keep this constraint, under this HAL version.

    Some rules have one source for one parameter and another for the next. Name the `parameter` to get its own. Without
    one, the authority is the weakest of them, so that nothing is overclaimed, and the place lists them all.
    """
    usual = _usual_source(constraint, operator, hal)
    by_parameter = _by_parameter(constraint, operator)
    if parameter is not None:
        return next((each.source for each in by_parameter if _covers(each, parameter)), usual)
    if not by_parameter:
        return usual
    sources = [*map(_with_parameters, by_parameter), usual]
    weakest = max(sources, key=lambda source: list(Authority).index(source.authority))
    places = [weakest.place]
    for source in sources:
        if source is not weakest:
            lead = "otherwise " if source is usual else ""
            places.append(f"{lead}{source.authority.value}: {source.place}")
    return Source(weakest.authority, "; ".join(places))


def all_sources(constraint: Constraint, operator: str, hal: Hal) -> list[Source]:
    """Each source of an operator's constraint: the usual one, then those that hold for the parameters they name."""
    return [_usual_source(constraint, operator, hal), *map(_with_parameters, _by_parameter(constraint, operator))]


def source_of_results(operator: str, hal: Hal) -> Source:
    """Where an operator's right outputs are defined. For their shapes alone, ask for DECLARED_SHAPE's source."""
    if operator in RESULTS:
        return RESULTS[operator]
    return hal_text(hal, *_with_its_cell(operator))


def _additions(constraint: Constraint, operator: str) -> list[Addition]:
    return [each for each in FOR_SOME_OPERATORS.get(constraint, ()) if operator in each.operators.split()]


def _by_parameter(constraint: Constraint, operator: str) -> list[Addition]:
    return [each for each in _additions(constraint, operator) if each.parameters]


def _covers(addition: Addition, parameter: str) -> bool:
    return any(fnmatchcase(parameter, pattern) for pattern in addition.parameters.split())


def _with_parameters(addition: Addition) -> Source:
    names = ", ".join(addition.parameters.split())
    return Source(addition.source.authority, f"{addition.source.place}, for {names}")


def _usual_source(constraint: Constraint, operator: str, hal: Hal) -> Source:
    """The source for every parameter that has none of its own."""
    for addition in _additions(constraint, operator):
        if not addition.parameters:
            return addition.source
    if constraint in FOR_ANY_OPERATOR:
        return FOR_ANY_OPERATOR[constraint]
    return hal_text(hal, *_entries(constraint, operator, hal))


def _entries(constraint: Constraint, operator: str, hal: Hal) -> list[str]:
    """The entries of the HAL's text that state a constraint."""
    match constraint:
        case Constraint.WRITTEN_ONCE:
            return ["OperandLifeTime"]
        case Constraint.EXECUTION_ORDER:
            return ["Model.operations" if hal < Hal.V1_3 else "Subgraph.operations"]
        case Constraint.SCALAR_SHAPE:
            return ["Operand.dimensions"]
        case Constraint.INPUT_SHAPE:
            return ["RequestArgument.dimensions"]
        case Constraint.SUBGRAPH_CYCLE:
            return ["Model.referenced" if hal >= Hal.V1_3 else "Model"]
        case Constraint.SUBGRAPH_SIGNATURE:
            return [operator] if operator in ("IF", "WHILE") else ["IF", "WHILE"]
        case Constraint.HAL_VERSION:
            return _entries_that_lack_a_feature(operator, hal)
        case Constraint.DECLARED_SHAPE:
            return [_entry_of(operator), "Operand.dimensions"]
        case Constraint.REQUIRED_INPUT:
            return [_entry_of(operator), "OperandLifeTime.NO_VALUE"]
        case Constraint.QUANTIZATION:
            return [_entry_of(operator), "OperandType"]
        case Constraint.OPTIONAL_GROUP:
            return _with_its_cell(operator)
    return [_entry_of(operator)]


def _entry_of(operator: str) -> str:
    return operator if operator in SIGNATURES else "OperationType"


def _with_its_cell(operator: str) -> list[str]:
    return [operator, "LSTM"] if operator in _BUILT_ON_LSTM else [_entry_of(operator)]


def _entries_that_lack_a_feature(operator: str, hal: Hal) -> list[str]:
    if operator not in SIGNATURES or hal < SIGNATURES[operator].since:
        return ["OperationType"]
    entries = [operator]
    if hal < Hal.V1_2:  # which brought unknown ranks and unknown output extents
        entries.append("Operand.dimensions")
    if hal < Hal.V1_1:  # which brought relaxed precision
        entries.append("Model")
    return entries
