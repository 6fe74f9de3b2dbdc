"""Print which HAL version brings each operator and each of its types, or one operator's parameters."""

import argparse
from collections.abc import Iterator

from cases.formats.reading import parse_operator
from reference.hal import SIGNATURES, Hal, OperandType, Parameter, Signature
from reference.hal.signature import Typing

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
    parser.add_argument("operators", nargs="*", metavar="OPERATOR", help="list these operators' forms instead")


def execute(options: argparse.Namespace) -> int:
    signatures = [SIGNATURES[parse_operator(name)] for name in options.operators]
    print("\n".join(line for signature in signatures for line in _forms(signature)) or table())
    return 0


def table() -> str:
    rows = [["Operator", *Hal]]
    rows += ([name, *(_news(SIGNATURES[name], hal) for hal in Hal)] for name in sorted(SIGNATURES))
    widths = [min(22, max(map(len, column))) for column in zip(*rows, strict=True)]
    widths[0] = max(map(len, SIGNATURES))
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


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
        return ", ".join(p.name + "?" * p.optional + "..." * p.repeated for p in parameters)

    for form in signature.forms:
        yield f"{max(form.since, signature.since):5} {signature.name}({listed(form.inputs)}) -> {listed(form.outputs)}"
    for feature in signature.features:
        yield f"{feature.since or 'never':5} {feature.description}"
