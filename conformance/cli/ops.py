"""Print which HAL version brings each operator and each of its types, or all about the named operators."""

import argparse
import textwrap
from collections.abc import Iterator

from cases.batches import ROUNDS, Profile
from cases.formats.reading import parse_operator
from cases.plugins import load_plugins
from conformance.analysis.descriptions import describe_expected, describe_model
from conformance.cli.options import add_plugins
from conformance.cli.reach import describe_reach
from reference.hal import SIGNATURES, Constraint, Hal, OperandType, Parameter, Signature
from reference.hal.signature import Typing
from reference.hal.sources import rules_of, source_of_constraint, source_of_results

EVERY_VALUE = 1000
SHORT = {
    "TENSOR_": "",
    "FLOAT": "f",
    "INT": "i",
    "QUANT": "q",
    "_ASYMM_SIGNED": "s",
    "_ASYMM": "",
    "_SYMM_PER_CHANNEL": "c",
    "_SYMM": "y",
    "BOOL8": "bool",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("operators", nargs="*", metavar="OPERATOR", help="describe these operators instead")
    parser.add_argument("--profile", type=str.lower, choices=list(ROUNDS), default="quick", help="whose reach to show")
    parser.add_argument("--seed", type=int, default=0, help="with this seed (default: 0)")
    add_plugins(parser.add_argument)


def execute(options: argparse.Namespace) -> int:
    load_plugins(options.plugin)
    signatures = [SIGNATURES[parse_operator(name)] for name in options.operators]
    print("\n\n".join(_description(each, options.profile, options.seed) for each in signatures) or table())
    return 0


def table() -> str:
    """The table of docs/operators.md."""
    rows = [["Operator", *Hal, "Unknown extents"]]
    for name, signature in sorted(SIGNATURES.items()):
        rows.append([name, *(_news(signature, hal) for hal in Hal), "sampled" if signature.shaped_by_sizes else ""])
    widths = [min(22, max(map(len, column))) for column in zip(*rows, strict=True)]
    widths[0] = max(map(len, SIGNATURES))
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def _description(signature: Signature, profile: Profile, seed: int) -> str:
    reach = describe_reach(signature.name, profile, seed)
    return "\n".join([*_forms(signature), *_rules(signature), *_example(signature), *reach])


def _rules(signature: Signature) -> Iterator[str]:
    hal = max(Hal.V1_3, signature.since)
    yield "\nRules, and where each comes from"
    yield f"  the values: {source_of_results(signature.name, hal)}"
    yield f"  the shapes: {source_of_constraint(Constraint.DECLARED_SHAPE, signature.name, hal)}"
    for constraint, source in rules_of(signature.name):
        yield f"  {constraint.value}: {source}"


def _example(signature: Signature) -> Iterator[str]:
    from cases.worked import WORKED_EXAMPLES  # only now, so that no other command waits for them

    for example in WORKED_EXAMPLES.get(signature.name, [])[:1]:
        case = example.case()
        assert case.expected is not None
        yield "\nExample"
        yield textwrap.indent(describe_model(case, EVERY_VALUE), "  ")
        yield textwrap.indent(describe_expected(case.expected, EVERY_VALUE), "  ")
        yield textwrap.fill(" ".join(example.working.split()), 100, initial_indent="  ", subsequent_indent="  ")


def _news(signature: Signature, hal: Hal) -> str:
    """The types that this version adds; `+form` if it adds a form or a feature; else `yes`."""
    if hal < signature.since:
        return "-"
    news = list(dict.fromkeys(_name(t) for t in signature.typings if max(t.first_hal, signature.since) is hal))
    later = [form.since for form in signature.forms] + [feature.since for feature in signature.features]
    if hal > signature.since and hal in later:
        news.append("+form")
    return " ".join(news) or "yes"


def _name(typing: Typing) -> str:
    name = _short(typing.tensor) + (f"*{_short(typing.filter)}" if typing.filter else "")
    return name + (f">{_short(typing.output)}" if typing.output else "")


def _short(type: OperandType) -> str:
    name = str(type)
    for long, short in SHORT.items():
        name = name.replace(long, short)
    return name


def _forms(signature: Signature) -> Iterator[str]:
    def listed(parameters: tuple[Parameter, ...]) -> str:
        return ", ".join(p.name + ("?" if p.optional else "..." if p.repeated else "") for p in parameters)

    for form in signature.forms:
        yield f"{max(form.since, signature.since):5} {signature.name}({listed(form.inputs)}) -> {listed(form.outputs)}"
    for feature in signature.features:
        yield f"{feature.since or 'never':5} {feature.description}"
