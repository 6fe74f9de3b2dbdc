"""From a failing piece of a user's model to the shortest run of its operators that still fails."""

from collections.abc import Callable

from cases.case import Case
from conformance.analysis.experiments import Experiments
from conformance.run.asking import Checked


def bisect(experiments: Experiments) -> None:
    """The run's end is searched for, and then its start. Whatever is kept has failed, so a search is never misled."""
    if not (piece := experiments.minimal.case.piece):
        return
    positions = piece.positions

    def failure_of(case: Case | None) -> Checked | None:
        checked = experiments.ask(case) if case else None
        is_alike = checked and checked.row.verdict is experiments.found.row.verdict and not checked.row.known
        return checked if is_alike else None

    def fails(start: int, stop: int) -> bool:
        checked = failure_of(piece.narrowed(positions[start:stop]))
        experiments.minimal = checked or experiments.minimal
        return bool(checked)

    stop = _fewest(len(positions), lambda count: fails(0, count))
    _fewest(stop, lambda count: fails(stop - count, stop))
    smallest = experiments.minimal.case.piece
    assert smallest is not None
    experiments.files = smallest.files()
    if (drawn := failure_of(smallest.with_drawn_weights())) and drawn.case.piece:
        experiments.files |= {f"-drawn{suffix}": content for suffix, content in drawn.case.piece.files().items()}


def _fewest(most: int, fails: Callable[[int], bool]) -> int:
    """The least count that fails, given that the most does."""
    passing = 0
    while most - passing > 1:
        middle = (passing + most) // 2
        passing, most = (passing, middle) if fails(middle) else (middle, most)
    return most
