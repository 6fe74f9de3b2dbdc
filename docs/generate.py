"""python docs/generate.py: writes the manual's reference tables, from the code and its docstrings."""

import ast
import inspect
import itertools
import textwrap
from collections.abc import Iterable, Iterator
from enum import Enum
from pathlib import Path
from typing import Any

from cases.authoring import boundaries, generator, layers, steering
from cases.capabilities import Capabilities
from cases.case import Mark
from cases.generators.graphs import registry
from conformance.cli.ops import table as operator_table
from conformance.judge.verdicts import Verdict
from conformance.results.report import ChangeKind, Group, Report
from conformance.results.row import Outcome, Row
from conformance.tflite.importing.registry import IMPORTERS
from conformance.tflite.reader import read_tflite  # noqa: F401  (it registers the importers)
from reference.hal import limits

DOCS = Path(__file__).parent
INTERNAL = {"required", "infers_extents", "validates", "tflite_files", "format"}
DECORATORS = {
    generator: "generator corner flaw sweep",
    steering: "anywhere",
    boundaries: "boundaries",
    layers: "common_layer layer rare_layer quantized_layer extreme",
    registry: "pattern varied_pattern nightly_pattern",
}


def members(owner: Any) -> Iterator[tuple[str, str]]:
    """The names that a class or a module assigns, each with the text that follows it."""
    tree = ast.parse(inspect.getsource(owner))
    body = tree.body[0].body if isinstance(tree.body[0], ast.ClassDef) else tree.body
    for statement, following in itertools.pairwise([*body, ast.Pass()]):
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            name = ast.unparse(statement.targets[0] if isinstance(statement, ast.Assign) else statement.target)
            is_enum = inspect.isclass(owner) and issubclass(owner, Enum)
            text = ast.literal_eval(following.value) if isinstance(following, ast.Expr) else ""
            yield owner[name].value if is_enum else name, text


def table(title: str, rows: Iterable[tuple[str, str]]) -> str:
    """Names that explain themselves are only listed."""
    texts = {f"`{name}`": text.partition("\n")[0] for name, text in rows}
    lines = [f"| {name} | {text} |" for name, text in texts.items() if text]
    plain = [name for name, text in texts.items() if not text]
    lines += [f"| {', '.join(plain)} | |"] * bool(plain)
    return "\n".join([f"## {title}\n", "| Name | Meaning |", "|---|---|", *lines])


def packages() -> Iterator[tuple[str, str]]:
    for top in ("reference", "cases", "conformance"):
        for path in sorted((DOCS.parent / top).glob("*/__init__.py")):
            yield f"{top}/{path.parent.name}/", ast.get_docstring(ast.parse(path.read_text())) or ""


def reference() -> str:
    decorators = [getattr(module, name) for module, names in DECORATORS.items() for name in names.split()]
    sections = [
        "# Reference tables\n\n`python docs/generate.py` writes this page, and the table of [operators](operators.md).",
        table("Verdicts", members(Verdict)),
        table("Outcomes", members(Outcome)),
        table("Changes", members(ChangeKind)),
        table("Marks", members(Mark)),
        table("Capabilities", (row for row in members(Capabilities) if row[0] not in INTERNAL)),
        table("Limits", ((f"{getattr(limits, name):,}", text) for name, text in members(limits))),
        table("report.json", members(Report)),
        table("A group in report.json", members(Group)),
        table("A row of checks.jsonl.gz", members(Row)),
        table("Decorators of generators", ((each.__name__, each.__doc__) for each in decorators)),
        "## TFLite builtins that are read as NNAPI\n\n" + textwrap.fill(", ".join(sorted(IMPORTERS)), 120),
        table("Packages", packages()),
    ]
    return "\n\n".join(sections) + "\n"


def pages() -> dict[Path, str]:
    introduction = (DOCS / "operators.md").read_text().partition("| Operator")[0]
    return {DOCS / "reference.md": reference(), DOCS / "operators.md": f"{introduction}{operator_table()}\n"}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
