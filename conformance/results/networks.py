"""How a target fares along a user's model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from cases.case import JUDGES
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
            operators, folded = (
                [_at_operator(node.position, pieces[node.example]) for node in nodes if node.example in pieces]
                for nodes in (network.nodes, network.folded)
            )
            taken = {each.position for each in operators if each.verdict is not Verdict.UNSUPPORTED}
            yield Along(network.name, target, network.split(taken), operators, folded)


def _piece_of(row: Row) -> str:
    return row.case.removeprefix(f"{row.batch}/").partition("/")[0]


def _at_operator(position: int, rows: Sequence[Row]) -> AtOperator:
    worst = max(
        (row.verdict for row in rows), key=lambda verdict: (verdict.is_failure, verdict is Verdict.PASS, verdict)
    )
    snr = min((row.snr for row in rows if row.snr is not None), default=None)
    compared = max(row.compared or "" for row in rows)
    return AtOperator(position, worst, snr, compared, max(row.judge if row.compared else "" for row in rows))


def operators_checked(report: Report, target: str) -> str:
    """Of all those in the run's models. Empty if it has none."""
    along = [each for each in report.along if each.target == target]
    total = sum(len(network.nodes) for batch in report.batches for network in batch.networks)
    total += sum(len(each.folded) for each in along)
    depths = Counter(operator.compared for each in along for operator in (*each.operators, *each.folded))
    checked = f"{depths['values'] + depths['shapes']:,} of {total:,} operator{'s' * (total != 1)} checked"
    return f"{checked}, {depths['values']:,} by value" if total else ""


def notes_on(report: Report, along: Sequence[Along], failures: Sequence[Row]) -> Iterator[str]:
    """How each model splits on each target, and where that first goes wrong."""
    for batch in report.batches:
        for network in batch.networks:
            yield from (
                _on_the_split(each, network) for each in along if each.network == network.name and each.operators
            )
        nodes = {node.example: node for network in batch.networks for node in (*network.nodes, *network.folded)}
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
    judged = Counter(each.judge for each in (*result.operators, *result.folded))
    rest += "".join(f"; {name} judge {judged[judge]:,}" for judge, name in JUDGES.items() if judged[judge])
    return f"{network.name}: of its {network.size}, {result.target} takes {result.split}{rest}"
