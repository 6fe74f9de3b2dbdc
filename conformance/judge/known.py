"""Known failures. An entry describes a cause, so that it holds on any seed. docs/nightly.md gives the file's form."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec

from cases.case import Case
from cases.features.views import holds, views_of
from cases.formats.conditions import checked_condition
from cases.formats.declarations import converted, entries_in, names_in
from cases.formats.files import read_text
from cases.formats.reading import BadInput, parse_hal, parse_member, parse_operator
from conformance.judge.verdicts import Judgement, Verdict
from reference.hal import SIGNATURES, Hal

SHIPPED = Path(__file__).parents[1] / "known_failures"


class Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """One `[[known]]` table. An empty list stands for all."""

    operator: tuple[str, ...] = ()
    hal: tuple[Hal, ...] = ()
    verdict: tuple[Verdict, ...]
    when: str = "True"
    cases: tuple[str, ...] = ()
    """The names of the only cases that it covers, without their HAL versions."""
    error: float | None = None
    """The largest error that it excuses, in steps or in units of the last place."""
    reason: str

    def matches(self, case: Case, judgement: Judgement) -> bool:
        """Whether it covers this failure of this case."""
        operators = {operation.type for graph in case.model.graphs() for operation in graph.operations}
        return (
            judgement.verdict in self.verdict
            and case.hal in (self.hal or Hal)
            and (not self.operator or not operators.isdisjoint(self.operator))
            and (not self.cases or case.name.removesuffix(f"@{case.hal}") in self.cases)
            and (self.error is None or not judgement.error or judgement.error.worst <= self.error)
            and (self.when == "True" or self._holds_of(case, judgement.detail))
        )

    def _holds_of(self, case: Case, message: str) -> bool:
        views = (view for view in views_of(case, message) if view["operator"] in (self.operator or SIGNATURES))
        return any(holds(self.when, view) for view in views)


class KnownFile(msgspec.Struct, forbid_unknown_fields=True):
    format: int = 1
    known: Any = []


def read_known(path: Path) -> list[Entry]:
    """The entries of a known-failures file. Raises BadInput, which names the entry and the mistake."""
    text = read_text(path)
    try:
        written = converted(tomllib.loads(text), KnownFile)
        if written.format != 1:
            raise BadInput(f"format {written.format} is not one that this release reads (1)")
        return entries_in("known", written.known, _entry)
    except (tomllib.TOMLDecodeError, BadInput) as error:
        raise BadInput(f"{path}: {error}") from None


def _entry(table: dict[str, Any]) -> Entry:
    if "hal" in table:
        table["hal"] = list(map(parse_hal, table["hal"] if isinstance(table["hal"], list) else [table["hal"]]))
    parsers: dict[str, Any] = {"operator": parse_operator, "hal": str, "verdict": _verdict, "cases": _case_name}
    entry = converted(table | {k: names_in(k, table[k], parse) for k, parse in parsers.items() if k in table}, Entry)
    if not entry.reason.strip() or not all(verdict.is_failure for verdict in entry.verdict):
        raise BadInput("an entry needs a reason, and a verdict that is a failure")
    if entry.error is not None and not (entry.error >= 0 and Verdict.VALUE_MISMATCH in entry.verdict):
        raise BadInput("`error` must be a number from 0 on, in an entry for value_mismatch")
    when = checked_condition(entry.when, entry.operator)
    return msgspec.structs.replace(entry, when=when, reason=entry.reason.strip())


def _verdict(written: str) -> str:
    return parse_member(Verdict, written, "verdict").value


def _case_name(written: str) -> str:
    name, _, hal = written.strip().rpartition("@")
    return name if hal in list(Hal) else written.strip()


def known_for(target: str, path: Path | None) -> list[Entry]:
    """The user's file, or else the one that ships for the target."""
    shipped = {each.stem: each for each in SHIPPED.glob("*.toml")}
    path = path or shipped.get(target.replace(":", "-"))
    return read_known(path) if path else []
