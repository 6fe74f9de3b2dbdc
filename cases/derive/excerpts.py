"""A part of a model as a model of its own."""

from collections.abc import Container, Sequence

from cases.case import Case
from reference.hal import SIGNATURES, Inputs, Lifetime, Model, Operand, Operation, declarable
from reference.hal.structure import COMPUTED
from reference.solution import Solution


def excerpt(case: Case, solution: Solution, start: int, stop: int) -> Case:
    """Some consecutive operations as a model of their own, fed what the earlier ones computed.

    An output that nothing uses stays unused, since a fault may turn on that.
    """
    operations = case.model.operations
    used = {*case.model.outputs, *(index for operation in operations for index in operation.inputs)}
    unused = {index for each in operations if used.intersection(each.outputs) for index in each.outputs} - used
    return Case(case.name, case.hal, *part_of(case.model, solution.operands, range(start, stop), unused))


def part_of(
    model: Model, solved: Sequence[Operand], positions: Sequence[int], but: Container[int] = ()
) -> tuple[Model, Inputs]:
    """Some operations as a model with its inputs. It gives all that they do not read themselves, `but` for some."""
    operations, kept = [model.operations[position] for position in positions], set(model.outputs)
    read = [index for operation in operations for index in operation.inputs]
    written = [index for operation in operations for index in operation.outputs]
    number = {index: number for number, index in enumerate(dict.fromkeys(read + written))}
    lifetimes = (*COMPUTED, Lifetime.SUBGRAPH_INPUT)
    fed = [index for index in number if index not in written and model.operands[index].lifetime in lifetimes]
    results = [index for index in written if index in kept or not (index in read or index in but)]

    def operand(index: int) -> Operand:
        declared, actual = model.operands[index], solved[index]
        if index in fed:
            shape = declared.shape if index in model.inputs else declarable(actual.shape)
            return declared.replace(lifetime=Lifetime.SUBGRAPH_INPUT, shape=shape)
        return declared.replace(lifetime=Lifetime.SUBGRAPH_OUTPUT) if index in results else declared

    def renumbered(indices: Sequence[int]) -> tuple[int, ...]:
        return tuple(number[index] for index in indices)

    part = Model(
        tuple(map(operand, number)),
        tuple(Operation(each.type, renumbered(each.inputs), renumbered(each.outputs)) for each in operations),
        renumbered(fed),
        renumbered(results),
        model.relaxed,
        model.referenced if any(SIGNATURES[each.type].runs_subgraphs for each in operations) else (),
    )
    return part, tuple(solved[index].data for index in fed)
