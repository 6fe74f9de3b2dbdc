"""python -m benchmarks.mutants: the share of small changes to our converter's shape arithmetic that a case notices.

Each mutant is one changed operator, number or check in one function. It is asked the cases that call that function.
"""

import argparse
import ast
import copy
import gc
import importlib
import inspect
import pkgutil
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from types import CodeType, FrameType, FunctionType

from cases.batches import suite_batches
from cases.case import Case
from cases.storage.store import default_store
from conformance.converter import layers
from conformance.judge.verdicts import Verdict, judge
from conformance.targets.builtin import BuiltinTarget

MODULES = [f"{layers.__name__}.{each.name}" for each in pkgutil.iter_modules(layers.__path__)]
MODULES.append("conformance.converter.dims")
SWAPS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
TARGET = BuiltinTarget()


def passes(case: Case) -> bool:
    try:
        return judge(case, TARGET.answer(case.request(values=False)), TARGET.claims).verdict is Verdict.PASS
    except Exception:
        return False


def callers_among(cases: Sequence[Case]) -> dict[CodeType, list[Case]]:
    """For each function, the passing cases that call it."""
    callers, called = defaultdict(list), set[CodeType]()

    def note(frame: FrameType, event: str, _: object) -> None:
        called.add(frame.f_code)

    for case in cases:
        called.clear()
        sys.settrace(note)
        is_right = passes(case)
        sys.settrace(None)
        for code in called if is_right else ():
            callers[code].append(case)
    return callers


def functions_of(module_name: str) -> Iterator[FunctionType]:
    module = importlib.import_module(module_name)
    owners = [module, *(each for each in vars(module).values() if inspect.isclass(each))]
    found = (each for owner in owners for each in vars(owner).values() if isinstance(each, FunctionType))
    return (each for each in found if each.__module__ == module_name and not each.__closure__)


def changes_of(node: ast.AST) -> Iterator[ast.AST]:
    """What may stand in a node's place."""
    if isinstance(node, ast.Constant) and type(node.value) is int:
        yield ast.Constant(node.value + 1)
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        yield ast.Pass()
    elif isinstance(node, ast.BinOp | ast.BoolOp) and type(node.op) in SWAPS:
        yield _with(node, op=SWAPS[type(node.op)]())
    elif isinstance(node, ast.Compare):
        for at in (at for at, each in enumerate(node.ops) if type(each) in SWAPS):
            yield _with(node, ops=[*node.ops[:at], SWAPS[type(node.ops[at])](), *node.ops[at + 1 :]])


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


class Replacing(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self.old, self.new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return self.new if node is self.old else self.generic_visit(node)


def mutants_of(function: FunctionType) -> Iterator[tuple[str, CodeType]]:
    """Each change in words, with the changed code."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(function)))

    def nodes(tree: ast.Module) -> list[ast.AST]:
        assert isinstance(tree.body[0], ast.FunctionDef)
        return [node for statement in tree.body[0].body for node in ast.walk(statement)]

    for at, node in enumerate(nodes(tree)):
        for change in changes_of(node):
            changed = copy.deepcopy(tree)
            Replacing(nodes(changed)[at], change).visit(changed)
            codes = compile(ast.fix_missing_locations(changed), "mutant", "exec").co_consts
            line = function.__code__.co_firstlineno + getattr(node, "lineno", 1) - 1
            words = f"{function.__module__}:{line}: `{ast.unparse(node)[:80]}` to `{ast.unparse(change)[:80]}`"
            yield words, next(each for each in codes if isinstance(each, CodeType))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mutants", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    made = (batch.make(False, default_store()) for batch in suite_batches("quick", parser.parse_args().seed))
    gc.disable()
    newest = {case.name.rpartition("@")[0]: case for each in made for case in each.cases}
    callers, killed, count = callers_among(list(newest.values())), 0, 0
    for function in (each for name in MODULES for each in functions_of(name)):
        original = function.__code__
        for words, code in list(mutants_of(function)):
            function.__code__ = code
            lives = all(map(passes, callers[original]))
            killed, count = killed + (not lives), count + 1
            if lives:
                print("lives:", words, flush=True)
        function.__code__ = original
    print(f"The quick profile kills {killed} of {count} mutants.")


if __name__ == "__main__":
    main()
