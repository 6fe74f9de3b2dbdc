"""The rules that tie IF and WHILE to the subgraphs they refer to."""

from collections.abc import Sequence

from reference.hal import limits
from reference.hal.call import Call
from reference.hal.constraints import Constraint, require
from reference.hal.enums import OperandType
from reference.hal.model import Model, Operand, format_shape

CONDITION = Operand(OperandType.TENSOR_BOOL8, (1,))


def check_references(model: Model) -> None:
    """Each reference names a subgraph, none leads back to itself, and they nest within the limit."""
    heights: dict[int, int] = {}

    def height(graph: Model, path: tuple[int, ...]) -> int:
        limits.check(len(path), limits.NESTING, "subgraph nesting")
        below = [int(o.data) for o in graph.operands if o.type is OperandType.SUBGRAPH and o.data is not None]
        for index in below:
            require(index < len(model.referenced), Constraint.OPERAND_INDEX, f"there is no subgraph {index}")
            require(index not in path, Constraint.SUBGRAPH_CYCLE, f"subgraph {index} is in a cycle of references")
            if index not in heights:
                heights[index] = 1 + height(model.referenced[index], (*path, index))
        return max((heights[index] for index in below), default=0)

    limits.check(max(height(graph, ()) for graph in model.graphs()), limits.NESTING, "subgraph nesting")


def check_interfaces(op: Call, referenced: Sequence[Model]) -> None:
    """Raise InvalidModel unless the subgraphs of an IF or a WHILE take and give what it does."""
    if op.operator == "IF":
        _check_alike("the condition", [op.condition], [CONDITION])
        _check_interface("then_branch", referenced[op.then_branch], op.inputs, op.outputs)
        _check_interface("else_branch", referenced[op.else_branch], op.inputs, op.outputs)
    elif op.operator == "WHILE":
        body = referenced[op.body]
        carried = op.inputs[: len(body.outputs)]
        _check_interface("condition", referenced[op.condition], op.inputs, [CONDITION])
        _check_interface("body", body, op.inputs, carried)
        _check_alike("the outputs", op.outputs, [o.replace(shape=None) for o in carried[: len(op.outputs)]])


def _check_interface(name: str, graph: Model, inputs: Sequence[Operand], outputs: Sequence[Operand]) -> None:
    _check_alike(f"the inputs of {name}", [graph.operands[index] for index in graph.inputs], inputs)
    _check_alike(f"the outputs of {name}", [graph.operands[index] for index in graph.outputs], outputs)


def _check_alike(what: str, found: Sequence[Operand], wanted: Sequence[Operand]) -> None:
    alike = len(found) == len(wanted) and all(map(_are_alike, found, wanted))
    require(alike, Constraint.SUBGRAPH_SIGNATURE, f"{what}: ({_listed(found)}) against ({_listed(wanted)})")


def _are_alike(a: Operand, b: Operand) -> bool:
    same_encoding = (a.type, a.quantization, a.channel_quant) == (b.type, b.quantization, b.channel_quant)
    return same_encoding and a.admits(b.shape)


def _listed(operands: Sequence[Operand]) -> str:
    return ", ".join(f"{operand.type} {format_shape(operand.shape)}" for operand in operands)
