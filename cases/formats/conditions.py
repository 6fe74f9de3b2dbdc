"""A `when` as a user writes it. A slip that would make it true of everything is mended, or else refused."""

import ast
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

from cases.case import Kind
from cases.features.views import FUNCTIONS
from cases.formats.reading import BadInput, parse_lifetime, parse_member, parse_operator, parse_type
from reference.hal import SIGNATURES, Activation, Constraint, Padding, Parameter, suggestion


class Sort(Enum):
    """What an expression gives, as far as can be told without a case."""

    NUMBER = "a number"
    TEXT = "text"
    LIST = "a list"
    TENSOR = "a tensor"
    FUNCTION = "a function"


NAMES = {
    **dict.fromkeys(["operator", "kind", "constraint", "message"], Sort.TEXT),
    **dict.fromkeys(["relaxed", "optional", "has_inputs", "executions"], Sort.NUMBER),
    **dict.fromkeys(["outputs", "pads", "runtime_parameters"], Sort.LIST),
    **dict.fromkeys(FUNCTIONS, Sort.FUNCTION),
    **dict.fromkeys(["output", "constant", "other"], Sort.TENSOR),
}
FIELDS = {
    **dict.fromkeys(["shape", "declared", "values", "scales", "readers"], Sort.LIST),
    **dict.fromkeys(["rank", "scale", "zero_point", "is_quantized"], Sort.NUMBER),
    **dict.fromkeys(["type", "lifetime", "producer"], Sort.TEXT),
}
NEVER_EMPTY = {"operator", "kind", "type", "lifetime", "output", "outputs", *FUNCTIONS}
SPELLINGS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(["operator", "producer", "readers"], parse_operator),
    "type": lambda written: parse_type(written).value,
    "lifetime": lambda written: parse_lifetime(written).value,
    "kind": lambda written: parse_member(Kind, written, "kind").value,
    "constraint": lambda written: parse_member(Constraint, written, "constraint").name,
    "activation": lambda written: parse_member(Activation, written, "activation").value,
    "padding": lambda written: parse_member(Padding, written, "padding").value,
}
COLLECTIONS = ast.Tuple | ast.List | ast.Set
EVALUATED = (
    *(
        ast.Name,
        ast.Attribute,
        ast.Constant,
        ast.Subscript,
        ast.Slice,
        ast.Call,
        ast.Tuple,
        ast.List,
        ast.Set,
        ast.Dict,
    ),
    *(ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.GeneratorExp, ast.ListComp),
)


def checked_condition(when: str, operators: Sequence[str]) -> str:
    """The condition with each name as the HAL spells it. No `operators` stands for all. Raises BadInput."""
    try:
        tree = ast.parse(f"({when}\n)", mode="eval").body
        if ast.unparse(tree) == "True":
            return "True"
        reader = _Reader(tree, operators)
        reader.expect_a_test(tree)
        return ast.unparse(reader.visit(tree))
    except (SyntaxError, RecursionError) as error:
        raise BadInput(f"`when` is not an expression: {getattr(error, 'msg', error)}") from None
    except BadInput as error:
        raise BadInput(f"`when` has {error}") from None


class _Reader(ast.NodeTransformer):
    def __init__(self, tree: ast.expr, operators: Sequence[str]) -> None:
        self.parameters: dict[str, list[Parameter]] = {}
        for operator in operators or SIGNATURES:
            for name, parameter in SIGNATURES[operator].parameters.items():
                self.parameters.setdefault(name, []).append(parameter)
        names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
        self.variables = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        self.numbers: set[ast.expr] = set()

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr) and not isinstance(node, EVALUATED):
            raise BadInput(f"`{ast.unparse(node)}`, which a condition cannot use")
        match node:
            case ast.Name(name) if name not in (known := {*NAMES, *self.parameters, *self.variables}):
                raise BadInput(f"the unknown name {name!r}{suggestion(name, known)}")
            case ast.Attribute(attr=field) if field not in FIELDS:
                raise BadInput(f"the unknown field {field!r}{suggestion(field, FIELDS)}")
            case ast.BinOp() | ast.Compare():  # in `(scale or 1) * 2` the 1 is a number, and no test
                sides = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.BoolOp))
                self.numbers.update(each.values[-1] for each in sides)
            case ast.BoolOp(operator, tests):
                self.expect_a_test(
                    *(each for each in tests if each not in self.numbers), may_guard=isinstance(operator, ast.And)
                )
                if isinstance(operator, ast.Or):
                    _refuse_unequal_to_either(tests)
            case ast.UnaryOp(ast.Not(), test) | ast.IfExp(test):
                self.expect_a_test(test, may_guard=True)
        node = self.generic_visit(node)
        return self._comparison(node) if isinstance(node, ast.Compare) else node

    def expect_a_test(self, *tests: ast.expr, may_guard: bool = False) -> None:
        """A guard, as in `bias and bias.scale > 1`, may be true of every case."""
        for test in tests:
            if ast.unparse(test) == "False" or (may_guard and _name_of(test) in self.parameters):
                continue
            is_fixed = not any(isinstance(node, ast.Name) for node in ast.walk(test))
            name = _name_of(test)
            is_required = all(not (p.optional or p.is_attribute) for p in self.parameters.get(name, ()))
            is_given = isinstance(test, ast.Name) and name in self.parameters and is_required
            if is_fixed or is_given or name in NEVER_EMPTY or isinstance(test, COLLECTIONS | ast.GeneratorExp):
                raise BadInput(f"`{ast.unparse(test)}`, which is no test: it is the same for every case")

    def _comparison(self, node: ast.Compare) -> ast.Compare:
        sides = [node.left, *node.comparators]
        for at, relation in enumerate(node.ops):
            left, right = sides[at : at + 2]
            if isinstance(relation, ast.In | ast.NotIn):
                sides[at : at + 2] = self._membership(left, right)
                continue
            left, right = self._spelled(left, like=right), self._spelled(right, like=left)
            self._expect_alike(left, right)
            if isinstance(relation, ast.Is | ast.IsNot) and ast.unparse(right) != "None":
                node.ops[at] = ast.Eq() if isinstance(relation, ast.Is) else ast.NotEq()
            if Sort.LIST in map(self._sort, (left, right)) and isinstance(node.ops[at], ast.Eq | ast.NotEq):
                left, right = _as_tuples(left, right)
            sides[at : at + 2] = left, right
        return ast.Compare(sides[0], node.ops, sides[1:])

    def _membership(self, left: ast.expr, right: ast.expr) -> tuple[ast.expr, ast.expr]:
        if isinstance(right, ast.Constant):  # ("static") is no tuple
            right = ast.Tuple([right])
        if isinstance(right, COLLECTIONS):
            if not right.elts:
                raise BadInput(f"an empty list, which never holds `{ast.unparse(left)}`")
            right.elts = [self._spelled(each, like=left) for each in right.elts]
            for each in right.elts:
                self._expect_alike(left, each)
        elif isinstance(left, ast.Constant) and isinstance(left.value, str):
            if _name_of(right) == "runtime_parameters" and left.value not in self.parameters:
                raise BadInput(f"the unknown parameter {left.value!r}{suggestion(left.value, self.parameters)}")
            if _name_of(right) in ("shape", "declared", "values") or not left.value:
                raise BadInput(f"the text {left.value!r}, which says nothing of `{ast.unparse(right)}`")
            if self._sort(right) is Sort.LIST:
                left = self._spelled(left, like=right)
            elif _name_of(right) in SPELLINGS:  # a part of a name, such as "QUANT8" in input.type
                left = ast.Constant((str.lower if _name_of(right) == "kind" else str.upper)(str(left.value)))
        return left, right

    def _spelled(self, node: ast.expr, like: ast.expr) -> ast.expr:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and _name_of(like) in SPELLINGS:
            try:
                return ast.Constant(SPELLINGS[_name_of(like)](node.value))
            except BadInput as error:
                raise BadInput(f"an {error}") from None
        return node

    def _expect_alike(self, left: ast.expr, right: ast.expr) -> None:
        one, other = self._sort(left), self._sort(right)
        is_stray_text = Sort.TEXT in (one, other) and self.parameters.keys() & {_name_of(left), _name_of(right)}
        if (one and other and one is not other) or is_stray_text:
            raise BadInput(f"`{ast.unparse(left)}` against `{ast.unparse(right)}`, which can never be equal")

    def _sort(self, node: ast.expr) -> Sort | None:
        match node:
            case ast.Constant(value):
                return None if value is None else Sort.TEXT if isinstance(value, str) else Sort.NUMBER
            case ast.Tuple() | ast.List() | ast.Call(ast.Name("sorted" | "list" | "tuple")):
                return Sort.LIST
            case ast.Attribute(attr=field):
                return FIELDS[field]
            case ast.Subscript(ast.Attribute(attr="shape" | "declared" | "values"), index):
                return Sort.LIST if isinstance(index, ast.Slice) else Sort.NUMBER
            case ast.Call(ast.Name("len" | "prod" | "sum" | "abs")):
                return Sort.NUMBER
            case ast.Name(name) if name not in self.variables:
                is_tensor = all(not (p.is_attribute or p.repeated) for p in self.parameters.get(name, ()))
                return NAMES.get(name, Sort.TENSOR if is_tensor else None)
        return None


def _name_of(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _as_tuples(left: ast.expr, right: ast.expr) -> tuple[ast.expr, ast.expr]:
    """A shape is a tuple and an attribute a list, and to Python the two are never equal."""
    if not any(isinstance(side, ast.List | ast.Tuple | ast.Name) for side in (left, right)):
        return left, right

    def as_tuple(side: ast.expr) -> ast.expr:
        return side if ast.unparse(side).startswith("tuple(") else ast.Call(ast.Name("tuple"), [side], [])

    return as_tuple(left), as_tuple(right)


def _refuse_unequal_to_either(tests: Sequence[ast.expr]) -> None:
    unequal: set[str] = set()
    for test in tests:
        match test:
            case ast.Compare(left, [ast.NotEq()], [ast.Constant()]):
                if (name := ast.unparse(left)) in unequal:
                    raise BadInput(f"`{name} != ... or {name} != ...`, which is always true; write `and`")
                unequal.add(name)
