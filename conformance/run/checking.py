"""Checking a batch: make its cases, ask each target, and hand on each row. pytest and `nnconform run` both do this."""

from collections.abc import Callable, Container, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from msgspec.structs import replace

from cases.batches import Batch, Made
from cases.case import Case
from cases.formats.reading import BadInput
from cases.plugins import load_plugins
from conformance.judge.tolerances import held_to
from conformance.results.report import CheckedBatch
from conformance.results.row import Row
from conformance.results.settings import Settings
from conformance.run.asking import Asker
from conformance.run.rows import Origin
from conformance.run.selection import Part, batch_named, for_target, origin_of, selected
from reference.engine.gc_pacing import infrequent_gc
from reference.hal import Hal

Done = Container[tuple[str, str, Hal]]
"""The targets, case names and HAL versions of the checks of a batch that the record has already."""


class Prepared(NamedTuple):
    """A batch that is ready to be asked."""

    batch: CheckedBatch
    origin: Origin
    cases: dict[str, list[Case]]
    """For each target, with the limits that it is held to."""


class Checker(ExitStack):
    """Holds a run's targets open, on each of its boards, until it is closed. Raises TargetUnavailable or BadInput."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        load_plugins(settings.plugins)
        self.askers: dict[tuple[str, str], Asker] = {}
        with ExitStack() as opened:
            for name in settings.targets:
                for device in settings.devices if "{device}" in name and settings.devices else [""]:
                    self.askers[name, device] = Asker(name, device, settings)
                    opened.enter_context(self.askers[name, device].target)
            self.settings = self._with_capabilities(settings)
            self.push(opened.pop_all())
        self.claims = {name: asker.target.claims for (name, _), asker in self.askers.items()}
        self._latest: tuple[Batch, Made] | None = None

    def _with_capabilities(self, settings: Settings) -> Settings:
        """Targets that declare different capabilities are asked the whole suite, and each is held to its own."""
        targets = [asker.target for asker in self.askers.values()]
        if settings.capabilities_file:
            assert settings.capabilities is not None
            for target in targets:
                target.declare(settings.capabilities)
            return settings
        declared = {None if target.capabilities is None else target.claims for target in targets}
        return replace(settings, capabilities=declared.pop() if len(declared) == 1 else None)

    @infrequent_gc()
    def prepare(self, batch: Batch, settings: Settings | None = None) -> Prepared:
        """A model that cannot be read does not keep the others from being checked. Raises BadInput for other files."""
        settings = settings or self.settings
        try:
            made = self._made(batch)
        except BadInput as refusal:
            if not str(batch).lower().endswith(".tflite"):
                raise
            return Prepared(CheckedBatch(str(batch), refused=str(refusal)), Origin(str(batch)), {})
        chosen = selected(batch, made.cases, settings)
        cases = {name: self.held(name, for_target(chosen, claims)) for name, claims in self.claims.items()}
        checked = CheckedBatch(
            name=str(batch),
            selected=sum(map(len, cases.values())),
            computations=made.computations,
            is_part=isinstance(batch, Part),
            notes=list(made.notes),
            networks=list(made.networks),
        )
        if made.networks and not any(for_target(made.cases, claims) for claims in self.claims.values()):
            checked = replace(checked, refused=f"{batch}: nothing in it can be checked")
        return Prepared(checked, origin_of(batch, settings, bool(made.networks)), cases)

    @infrequent_gc()
    def check(self, prepared: Prepared, record: Callable[[Row], None], done: Done = ()) -> None:
        """Ask each target on its first board. Raises Abandoned."""
        for name, cases in prepared.cases.items():
            left = [case for case in cases if (name, case.name, case.hal) not in done] if done else cases
            for checked in self.askers_of(name)[0].check_all(left, prepared.origin):
                record(checked.row)

    def held(self, target: str, cases: Sequence[Case], stores: bool = True) -> list[Case]:
        """The cases, with the limits that this target is held to."""
        claims, store = self.claims[target], self.settings.store if stores else None
        return (
            list(cases) if claims.values is False else held_to(cases, self.settings.tolerances, claims.contract, store)
        )

    def askers_of(self, target: str) -> list[Asker]:
        return [asker for (name, _), asker in self.askers.items() if name == target]

    def cases_of(self, batch: str, target: str) -> tuple[Origin, dict[tuple[str, Hal], Case]]:
        """A batch's cases again, by name and HAL version."""
        prepared = self.prepare(batch_named(batch, self.settings), replace(self.settings, paths=(batch,)))
        return prepared.origin, {(case.name, case.hal): case for case in prepared.cases.get(target, ())}

    @property
    def notes(self) -> list[str]:
        return sorted(note for asker in self.askers.values() for note in asker.notes)

    def _made(self, batch: Batch) -> Made:
        if not (self._latest and self._latest[0] == batch):
            self._latest = None
            wants_values = any(claims.values is not False for claims in self.claims.values())
            self._latest = batch, batch.make(wants_values, self.settings.store)
        return self._latest[1]
