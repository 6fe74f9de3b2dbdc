"""Operators that run a subgraph."""

from conformance.tflite.importing.flatbuffer import Unreadable
from conformance.tflite.importing.registry import importer
from conformance.tflite.importing.source_operator import SourceOperator
from reference.hal import Model, Operand, format_shape, is_complete


@importer("IF")
def if_(node: SourceOperator) -> list[Operand]:
    condition, *arguments = node.all_inputs()
    if condition.shape != (1,):
        raise Unreadable(f"its condition is {format_shape(condition.shape)}, and NNAPI's is [1]")
    then_place, then_branch, scalars = node.subgraph(node.options["then_subgraph_index"], arguments)
    else_place, else_branch, _ = node.subgraph(node.options["else_subgraph_index"], arguments)
    likes = results_of(then_branch)
    require_alike(likes, results_of(else_branch), "its branches give")
    branches = dict(then_branch=then_place, else_branch=else_place)
    results = node.add_several("IF", likes, condition=condition, **branches, inputs=arguments)
    return declared(node, results, likes, scalars)


@importer("WHILE")
def while_(node: SourceOperator) -> list[Operand]:
    state = node.all_inputs()
    condition_place, _, _ = node.subgraph(node.options["cond_subgraph_index"], state)
    body_place, body, scalars = node.subgraph(node.options["body_subgraph_index"], state)
    require_alike(state, results_of(body), "its body takes and gives")
    results = node.add_several("WHILE", state, condition=condition_place, body=body_place, inputs=state)
    return declared(node, results, state, scalars)


def results_of(graph: Model) -> list[Operand]:
    return [graph.operands[index] for index in graph.outputs]


def require_alike(first: list[Operand], second: list[Operand], what: str) -> None:
    """A driver is only given control flow whose operands have fixed shapes."""
    shapes = [[operand.shape for operand in operands] for operands in (first, second)]
    if shapes[0] != shapes[1] or not all(map(is_complete, shapes[0])):
        listed = " and ".join(" ".join(map(format_shape, each)) for each in shapes)
        raise Unreadable(f"NNAPI's control flow needs fixed shapes, but {what} {listed}")


def declared(node: SourceOperator, results: list[Operand], likes: list[Operand], scalars: list[bool]) -> list[Operand]:
    """The results in the shapes that the subgraph gives."""
    outputs = zip(results, likes, scalars, strict=True)
    return [node.scalar_if(is_scalar, node.graph.declare(result, like.shape)) for result, like, is_scalar in outputs]
