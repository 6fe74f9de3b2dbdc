"""Known failures. An entry describes a cause, not a list of cases, so it holds on any seed.

    format = 1

    [[known]]
    operator = ["ADD", "SUB"]     # or one; leave out for any
    hal = ["1.2", "1.3"]          # or one; leave out for any
    verdict = "shape_mismatch"    # or several
    when = "0 in a.shape and 1 in b.shape"
    reason = "Broadcasting takes the larger extent, even against 0"

`when` is a Python expression over one operation's parameters by name, and the names in CASE_NAMES.
"""

import ast
import math
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

import msgspec
import simpleeval

from cases.capabilities import is_a_runtime_parameter
from cases.case import Case
from cases.formats.files import read_text
from cases.formats.reading import BadInput, parse_hal, parse_member, parse_operator, with_nearest_key
from conformance.judge.verdicts import Judgement, Verdict
from reference.api import solve_all
from reference.hal import SIGNATURES, Hal, InvalidModel, LimitExceeded, Model, Operand, Step, feed, plan_of, suggestion
from reference.solution import Problem, Solution

SHIPPED = Path(__file__).parents[1] / "known_failures"
CASE_NAMES = (
    "operator",
    "output",
    "outputs",
    "kind",
    "constraint",
    "message",
    "relaxed",
    "optional",
    "has_inputs",
    "executions",
    "runtime_parameters",
)
FUNCTIONS: dict[str, Any] = {
    each.__name__: each for each in (abs, all, any, len, max, min, sum, zip, set, sorted, list, tuple, math.prod)
}
TENSOR_FIELDS = (
    *("shape", "declared", "rank", "values", "lifetime", "producer", "readers"),
    *("type", "scale", "zero_point", "is_quantized"),
)

View: TypeAlias = dict[str, Any]
_evaluator = simpleeval.EvalWithCompoundTypes(functions=dict(FUNCTIONS))


class EntryToml(msgspec.Struct, forbid_unknown_fields=True):
    """One `[[known]]` table as it is written."""

    verdict: str | list[str]
    reason: str
    operator: str | list[str] = []
    hal: str | float | list[str | float] = []
    when: str = "True"


class FileToml(msgspec.Struct, forbid_unknown_fields=True):
    """A known-failures file as it is written."""

    format: int = 1
    known: list[EntryToml] = []


@dataclass(frozen=True)
class Entry:
    """One `[[known]]` table, checked. Empty `operators` or `hals` stand for all."""

    operators: tuple[str, ...]
    hals: tuple[Hal, ...]
    verdicts: tuple[Verdict, ...]
    when: str
    reason: str

    def matches(self, case: Case, judgement: Judgement) -> bool:
        """Whether it covers this failure of this case."""
        if judgement.verdict not in self.verdicts or case.hal not in (self.hals or Hal):
            return False
        if self.operators and not any(o.type in self.operators for g in case.model.graphs() for o in g.operations):
            return False
        views = (
            view for view in views_of(case, judgement.detail) if view["operator"] in (self.operators or SIGNATURES)
        )
        return any(value_of(self.when, view) for view in views)


def value_of(expression: str, view: View) -> Any:
    """What an expression gives for one operation. None if it speaks of an operand that is omitted, or of other rank."""
    try:
        _evaluator.names = view
        return _evaluator.eval(expression, _parsed(expression))
    except (simpleeval.InvalidExpression, AttributeError, LookupError, TypeError, ValueError, ArithmeticError):
        return None


def views_of(case: Case, message: str = "") -> list[View]:
    """For each operation of the case, the names that `when` may use and their values."""
    expected = case.expected
    assert expected is not None
    about_case = dict(
        kind=case.kind.value,
        constraint=expected.constraint and expected.constraint.name,
        message=message,
        relaxed=case.model.relaxed,
        optional=expected.optional,
        has_inputs=case.inputs is not None,
        executions=1 + len(case.then),
    )
    return [view | about_case for view in _operation_views(case)]


@lru_cache(maxsize=1024)
def _parsed(expression: str) -> ast.expr:
    return ast.parse(f"({expression}\n)", mode="eval").body


def _operation_views(case: Case) -> list[dict[str, Any]]:
    try:
        plan, operands = plan_of(case.model), feed(case.model, case.inputs)
    except (InvalidModel, LimitExceeded):
        return [{"operator": operation.type} for operation in case.model.operations]
    if len(plan.steps) > 1:
        (solution,) = solve_all([Problem(case.model, case.inputs, wants_values=False)])
        operands = list(solution.operands) if isinstance(solution, Solution) else operands
    for index, output in zip(case.model.outputs, case.expected.outputs if case.expected else (), strict=False):
        operands[index] = operands[index].replace(shape=output.shape)
    inner = [_view(step, each.graph, each.graph.operands) for each in plan.referenced for step in each.steps]
    return [_view(step, case.model, operands) for step in plan.steps] + inner


def _view(step: Step, graph: Model, operands: Sequence[Operand]) -> dict[str, Any]:
    def tensor(index: int) -> SimpleNamespace:
        actual = operands[index]
        return SimpleNamespace(
            shape=actual.shape,
            declared=graph.operands[index].shape,
            rank=len(actual.shape or ()),
            type=actual.type.value,
            scale=actual.scale,
            zero_point=actual.zero_point,
            lifetime=actual.lifetime.value,
            is_quantized=actual.type.is_quantized,
            values=None if actual.data is None else actual.data.ravel().tolist(),
            producer=next((operation.type for operation in graph.operations if index in operation.outputs), None),
            readers=[operation.type for operation in graph.operations if index in operation.inputs],
        )

    view = dict(step.signature.defaults)
    for parameter, index in step.named_inputs():
        data = operands[index].data
        if parameter.repeated:
            view[parameter.name] += (tensor(index),)
        elif operands[index].lifetime != "NO_VALUE":
            view[parameter.name] = data.tolist() if parameter.is_attribute and data is not None else tensor(index)
    outputs = [tensor(index) for index in step.operation.outputs]
    runtime = [each.name for each, index in step.named_inputs() if is_a_runtime_parameter(each, operands[index])]
    return view | dict(operator=step.operation.type, output=outputs[-1], outputs=outputs, runtime_parameters=runtime)


def read_known(path: Path) -> list[Entry]:
    """The entries of a known-failures file. Raises BadInput, which names the entry and the mistake."""
    try:
        written = msgspec.convert(tomllib.loads(read_text(path)), FileToml)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        keys = FileToml.__struct_fields__ + EntryToml.__struct_fields__
        raise BadInput(f"{path}: {with_nearest_key(error, keys)}") from None
    if written.format != 1:
        raise BadInput(f"{path}: format {written.format} is not one that this release reads (1)")
    entries = []
    for number, entry in enumerate(written.known, 1):
        try:
            entries.append(_entry(entry))
        except BadInput as error:
            raise BadInput(f"{path}, entry {number}: {error}") from None
    return entries


def _entry(written: EntryToml) -> Entry:
    def listed(value: Any) -> list[Any]:
        return value if isinstance(value, list) else [value]

    operators = tuple(map(parse_operator, listed(written.operator)))
    verdicts = tuple(parse_member(Verdict, each, "verdict") for each in listed(written.verdict))
    if not written.reason.strip() or not verdicts or not all(verdict.is_failure for verdict in verdicts):
        raise BadInput("an entry needs a reason, and a verdict that is a failure")
    for mistake in _mistakes_in(written.when, operators):
        raise BadInput(f"`when` {mistake}")
    return Entry(operators, tuple(map(parse_hal, listed(written.hal))), verdicts, written.when, written.reason.strip())


def _mistakes_in(when: str, operators: Sequence[str]) -> Iterator[str]:
    try:
        nodes = list(ast.walk(_parsed(when)))
    except SyntaxError as error:
        yield f"is not an expression: {error.msg}"
        return
    names = {
        *CASE_NAMES,
        *FUNCTIONS,
        *(name for each in operators or SIGNATURES for name in SIGNATURES[each].parameters),
    }
    names |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    for node in nodes:
        if isinstance(node, ast.Name) and node.id not in names:
            yield f"has the unknown name {node.id!r}{suggestion(node.id, names)}"
        if isinstance(node, ast.Attribute) and node.attr not in TENSOR_FIELDS:
            yield f"has the unknown field {node.attr!r}{suggestion(node.attr, TENSOR_FIELDS)}"


def known_for(target: str, path: Path | None) -> list[Entry]:
    """The user's file, or else the one that ships for the target."""
    shipped = {each.stem: each for each in SHIPPED.glob("*.toml")}
    path = path or shipped.get(target)
    return read_known(path) if path else []
