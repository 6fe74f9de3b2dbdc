"""A case as a spec file for Android's test generator, which turns it into tests of CTS and VTS."""

import textwrap
from collections.abc import Iterator

import numpy as np

from cases.case import Case, Expected, Kind, Mark, Status
from conformance.export.common import single_run
from conformance.tflite.writer import Inexpressible
from reference.hal import SIGNATURES, Array, Hal, Lifetime, Model, Operand, is_complete, minimum_hal

WIDTH = 100
CLASSES = {
    Lifetime.SUBGRAPH_INPUT: "Input",
    Lifetime.SUBGRAPH_OUTPUT: "Output",
    Lifetime.TEMPORARY_VARIABLE: "Internal",
    Lifetime.CONSTANT: "Parameter",
    Lifetime.NO_VALUE: "Parameter",
}


def spec_files(case: Case) -> dict[str, bytes]:
    """The file's content, by its suffix. Raises Inexpressible."""
    model, inputs, expected = single_run(case)
    _require_expressible(case, model, expected)
    values = dict(zip(model.inputs, inputs, strict=True)) | _outputs(model, expected)
    ignored = {index for index in model.outputs if values[index] is None}
    hal = case.hal if expected.status is Status.INVALID else minimum_hal(model, inputs)
    lines = [
        f"# The case {case.name!a} of nnapi-conformance.",
        f"# The generator takes the HAL version from the folder, so put this file in {_folder(hal)}.",
        *(line for number in _in_order_of_need(model) for line in _graph(f"graph{number}", model.referenced[number])),
        *_graph("model", model, ignored),
        *["model.RelaxedExecution(True)"] * model.relaxed,
        "",
        "Example({",
        *(f"    model_{index}: {_values(array)}," for index, array in values.items()),
        "}, model=model).DisableLifeTimeVariation()" + ".ExpectFailure()" * (expected.status is Status.INVALID),
    ]
    return {".mod.py": "\n".join([*lines, ""]).encode()}


def _require_expressible(case: Case, model: Model, expected: Expected) -> None:
    if Mark.UNREACHABLE in case.marks:
        raise Inexpressible("Android's own validation refuses it, so it would never reach a driver")
    if expected.optional:
        raise Inexpressible("a driver may refuse it, and a spec cannot allow that")
    if case.is_fed_empty:
        raise Inexpressible("it feeds an empty input, which Android takes for an omitted one")
    fed = zip(model.inputs, case.inputs or (), strict=True)
    if any(array is not None and array.shape != model.operands[index].shape for index, array in fed):
        raise Inexpressible("a spec feeds each input in its declared shape")
    if case.kind is Kind.INVALID and not all(is_complete(model.operands[index].shape) for index in model.outputs):
        raise Inexpressible("an output of unknown size would get no room, so any driver would fail as is expected")
    for operation in (operation for graph in model.graphs() for operation in graph.operations):
        if SIGNATURES[operation.type].vendor:
            raise Inexpressible(f"{operation.type} is a vendor's operator")


def _outputs(model: Model, expected: Expected) -> dict[int, Array | None]:
    if expected.status is Status.INVALID:
        return dict.fromkeys(model.outputs)
    return {index: output.data for index, output in zip(model.outputs, expected.outputs, strict=True)}


def _folder(hal: Hal) -> str:
    return hal.replace("aidl", "AIDL_V") if hal >= Hal.AIDL2 else hal.name


def _in_order_of_need(model: Model) -> list[int]:
    """The numbers of the subgraphs in use, each after those that it refers to."""

    def used_by(graph: Model) -> Iterator[int]:
        for operand in graph.operands:
            if operand.lifetime is Lifetime.SUBGRAPH:
                yield from used_by(model.referenced[_subgraph(operand)])
                yield _subgraph(operand)

    return list(dict.fromkeys(used_by(model)))


def _subgraph(operand: Operand) -> int:
    assert operand.data is not None
    return int(operand.data.item())


def _graph(name: str, graph: Model, ignored: set[int] | None = None) -> Iterator[str]:
    """The statements that build one graph. `ignored` has the outputs whose values are not compared."""

    def names(indices: tuple[int, ...]) -> str:
        return ", ".join(f"{name}_{index}" for index in indices)

    yield ""
    for index, operand in enumerate(graph.operands):
        yield f"{name}_{index} = {_operand(f'{name}_{index}', operand, is_ignored=index in (ignored or ()))}"
    yield f"{name} = Model()"
    yield f"{name}.IdentifyInputs({names(graph.inputs)})"
    yield f"{name}.IdentifyOutputs({names(graph.outputs)})"
    for operation in graph.operations:
        yield f'{name}.Operation("{operation.type}", {names(operation.inputs)}).To({names(operation.outputs)})'


def _operand(name: str, operand: Operand, is_ignored: bool) -> str:
    if operand.lifetime is Lifetime.SUBGRAPH:
        return f'SubgraphReference("{name}", graph{_subgraph(operand)})'
    dimensions = [extent or 0 for extent in operand.shape or ()]
    quantization = f", {operand.scale!r}, {operand.zero_point}" if any(operand.quantization) else ""
    arguments = [f'"{name}"', f'("{operand.type}", {dimensions}{quantization})']
    if operand.lifetime is Lifetime.NO_VALUE:
        arguments.append("None")
    elif operand.lifetime is Lifetime.CONSTANT:
        arguments.append(_values(operand.data))
    if channels := operand.channel_quant:
        arguments.append(f"extraParams=SymmPerChannelQuantParams({channels.axis}, {list(channels.scales)})")
    return f"{'IgnoredOutput' if is_ignored else CLASSES[operand.lifetime]}({', '.join(arguments)})"


def _values(array: Array | None) -> str:
    if array is None:
        return "[]"
    if not np.isfinite(array).all():
        raise Inexpressible("it has an infinity or a NaN, which the generator cannot print as C++")
    return textwrap.fill(str(array.ravel().tolist()), WIDTH, subsequent_indent=" " * 8, break_on_hyphens=False)
