"""How a target fares along a user's model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from cases.network import Network
from conformance.judge.verdicts import Verdict
from conformance.results.report import Along, AtOperator, CheckedBatch, Report
from conformance.results.row import Row


def along_each(batches: Sequence[CheckedBatch], rows: Sequence[Row]) -> Iterator[Along]:
    """For each graph and target, the worst verdict of each operator's own cases. One that was not asked is left out."""
    own: dict[tuple[str, str], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if not row.distinct_case.endswith("/conversion-time"):
            own[row.batch, row.target][_piece_of(row)].append(row)
    networks = {batch.name: batch.networks for batch in batches}
    for (batch, target), pieces in sorted(own.items()):
        for network in networks[batch]:
            asked = (node for node in network.nodes if node.example in pieces)
            operators = [_at_operator(node.position, pieces[node.example]) for node in asked]
            taken = {each.position for each in operators if each.verdict is not Verdict.UNSUPPORTED}
            yield Along(network.name, target, network.split(taken), operators)


def _piece_of(row: Row) -> str:
    return row.case.removeprefix(f"{row.batch}/").partition("/")[0]


def _at_operator(position: int, rows: Sequence[Row]) -> AtOperator:
    worst = max(
        (row.verdict for row in rows), key=lambda verdict: (verdict.is_failure, verdict is Verdict.PASS, verdict)
    )
    return AtOperator(position, worst, min((row.snr for row in rows if row.snr is not None), default=None))


def notes_on(report: Report, along: Sequence[Along], failures: Sequence[Row]) -> Iterator[str]:
    """How each model splits on each target, and where that first goes wrong."""
    for batch in report.batches:
        for network in batch.networks:
            yield from (
                _on_the_split(each, network) for each in along if each.network == network.name and each.operators
            )
        nodes = {node.example: node for network in batch.networks for node in network.nodes}
        for target in report.targets if batch.networks else ():
            own = (row for row in failures if (row.batch, row.target) == (batch.name, target))
            if first := min(own, key=lambda row: (_piece_of(row) not in nodes, row.case), default=None):
                piece = "the whole model" if _piece_of(first) == "whole" else _piece_of(first)
                place = (
                    f"first diverges at {nodes[piece]}"
                    if piece in nodes
                    else f"diverges on {piece}, but on no operator alone"
                )
                yield f"{batch.name}: {target} {place}: {first.verdict} under HAL {first.hal}"


def _on_the_split(result: Along, network: Network) -> str:
    declined = {each.position for each in result.operators if each.verdict is Verdict.UNSUPPORTED}
    first = next((node for node in network.nodes if node.position in declined), None)
    rest = f", and declines {len(declined):,}, the first being {first}" if first else ""
    return f"{network.name}: of its {network.size}, {result.target} takes {result.split}{rest}"
