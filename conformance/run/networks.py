"""How a target fares along a user's model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cases.case import Answer, Case
from cases.network import Network
from conformance.judge.comparison import signal_to_noise
from conformance.judge.verdicts import Judgement, Verdict
from conformance.run.results import EXACT_DB, Along, AtOperator


def along(network: Network, target: str, checks: Iterable[tuple[Case, Answer, Judgement]]) -> Along:
    """The worst verdict of each operator's own cases, and its error. One that was not asked is left out."""
    verdicts: dict[str, list[Verdict]] = defaultdict(list)
    ratios: dict[str, list[float]] = defaultdict(list)
    for case, answer, judgement in checks:
        if case.id and case.inputs is not None:
            verdicts[case.id.example.name].append(judgement.verdict)
            if case.id.variation == "declared" and not ratios[case.id.example.name]:
                ratios[case.id.example.name].extend(_ratios(case, answer))
    operators = [
        AtOperator(node.position, _worst(verdicts[node.example]), min(ratios[node.example], default=None))
        for node in network.nodes
        if node.example in verdicts
    ]
    taken = {each.position for each in operators if each.verdict is not Verdict.UNSUPPORTED}
    return Along(network.name, target, network.split(taken), operators)


def note_on(result: Along, network: Network) -> str:
    """The split on a target, and the first operator that it declines."""
    declined = {each.position for each in result.operators if each.verdict is Verdict.UNSUPPORTED}
    first = next((node for node in network.nodes if node.position in declined), None)
    rest = f", and declines {len(declined):,}, the first being {first}" if first else ""
    return f"{network.name}: of its {network.size}, {result.target} takes {result.split}{rest}"


def _worst(verdicts: Sequence[Verdict]) -> Verdict:
    return max(verdicts, key=lambda verdict: (verdict.is_failure, verdict is Verdict.PASS))


def _ratios(case: Case, answer: Answer) -> Iterator[float]:
    assert case.expected is not None
    for right, given in zip(case.expected.outputs, answer.outputs, strict=False):
        if right.data is not None and given.data is not None and np.size(given.data) == right.data.size > 0:
            ratio = signal_to_noise(right.data.ravel().astype(np.float64), np.ravel(given.data).astype(np.float64))
            yield round(float(np.clip(np.nan_to_num(ratio), -EXACT_DB, EXACT_DB)), 1)
