"""What the user is told of a model, whatever the targets answer."""

from collections.abc import Iterator
from itertools import groupby

from cases.network import Network
from conformance.models.feeding import FedGraph
from reference.hal import Hal, format_shape

REASONS_NAMED, LONGEST_FAILURE = 20, 200


def on_the_split(network: Network) -> Iterator[str]:
    """What a driver can take under each HAL version, and why it cannot take the rest."""
    splits = [(list(hals), split) for split, hals in groupby(Hal, network.split_under)]
    listed = "; ".join(f"{split} under {_span(hals)}" for hals, split in splits)
    yield f"of its {network.size}, NNAPI can express {listed}"
    left_out = list(network.left_out().values())
    for first, *others in left_out[:REASONS_NAMED]:
        more = f" and {len(others):,} more like it" if others else ""
        yield f"outside NNAPI: {first}{more}: {first.reason}"
    if left_out[REASONS_NAMED:]:
        yield f"outside NNAPI: {sum(map(len, left_out[REASONS_NAMED:])):,} more operators, which the report lists"
    unchecked = [node for node in network.nodes if node.unchecked]
    for builtin in list(dict.fromkeys(node.builtin for node in unchecked))[:REASONS_NAMED]:
        first, *others = (node for node in unchecked if node.builtin == builtin)
        more = f" and {len(others):,} more like it" if others else ""
        yield f"unchecked: {first}{more}: {first.unchecked[:LONGEST_FAILURE]}"


def _span(hals: list[Hal]) -> str:
    if len(hals) == len(Hal):
        return "each HAL version"
    return f"HAL {hals[0]}" if len(hals) == 1 else f"HAL {hals[0]} to {hals[-1]}"


def on_the_reading(fed: FedGraph) -> Iterator[str]:
    """Whether the reading was compared with LiteRT's, and where it departs from what the file declares."""
    unrun = [fed.origins[at] for at in fed.trial.failures if at in fed.origins]
    if not fed.oracle:
        yield "the reading is not compared with LiteRT, which is not installed"
    elif unrun:
        more, reason = (
            f" and {len(unrun) - 1:,} more" * bool(unrun[1:]),
            fed.trial.failures[unrun[0].position][:LONGEST_FAILURE],
        )
        yield f"the reading is not compared with LiteRT for {unrun[0]}{more}, which it cannot run: {reason}"
    elif fed.origins and not fed.disputes:
        yield "the reading agrees with LiteRT, operator by operator"
    for position, fault in sorted(fed.disputes.items())[:REASONS_NAMED]:
        yield f"LiteRT's reference kernels differ from ours on {fed.graph.operators[position]}: {fault}"
    if fed.has_fixed_sizes:
        yield f"it computes with its inputs' sizes, so it is read for {input_shapes(fed)} alone"
    if contradiction := next(_contradictions(fed), None):
        yield f"{contradiction}; as in LiteRT, computed shapes replace wrong ones"


def input_shapes(fed: FedGraph) -> str:
    return ", ".join(format_shape(array.shape) for array in fed.trial.given.values())


def _contradictions(fed: FedGraph) -> Iterator[str]:
    """A file whose inputs may be resized declares what follows from their first size, which is no contradiction."""
    graph, model = fed.graph, fed.imported.model
    if any(array.shape != graph.tensors[index].shape for index, array in fed.trial.given.items()):
        return
    for origin in fed.imported.origins:
        for index in (index for at in origin.operations for index in model.operations[at].outputs):
            declared = graph.tensors[fed.imported.tensors[index]].signature if index in fed.imported.tensors else ()
            actual = fed.operands[index]
            if declared and not actual.admits(declared):
                yield f"{origin} gives {format_shape(actual.shape)}, but is declared {format_shape(declared)}"
