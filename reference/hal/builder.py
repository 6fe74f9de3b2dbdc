"""Builds models from named parameters."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reference.hal.enums import Lifetime, OperandType
from reference.hal.model import Array, Model, Operand, Operation, declarable
from reference.hal.signature import Form, Parameter, Role, Signature, Typing
from reference.hal.signatures import SIGNATURES

PLAIN_TYPES = {type.dtype: type for type in OperandType if type.is_tensor and not type.is_quantized}


@dataclass(frozen=True)
class Ref:
    """An operand that is already in the model."""

    index: int


def suggestion(word: str, known: Collection[str]) -> str:
    """The end of a message about a misspelt word."""
    by_case = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), by_case, n=1)
    if nearest:
        return f"; did you mean {by_case[nearest[0]]}?"
    return f"; expected one of {', '.join(known)}" if len(known) <= 20 else ""


def signature_of(operator: str) -> Signature:
    """The signature of an operator, named in any letter case and with or without the NDK's prefix."""
    name = operator.strip().upper().removeprefix("ANEURALNETWORKS_")
    if name not in SIGNATURES:
        raise ValueError(f"unknown operator {operator!r}{suggestion(name, SIGNATURES)}")
    return SIGNATURES[name]


def choose_form(signature: Signature, names: Collection[str], outputs: int | None = None) -> Form:
    """The shortest form that has every named parameter and lacks no required one."""
    for name in names:
        if name not in signature.parameters:
            raise ValueError(f"{signature.name} has no parameter {name}{suggestion(name, signature.parameters)}")

    def missing(form: Form) -> list[str]:
        return [p.name for p in form.inputs if p.name not in names and not p.optional and p.default is None]

    fitting = [
        form
        for form in signature.forms
        if set(names) <= {parameter.name for parameter in form.inputs}
        and (outputs in (None, len(form.outputs)) or form.outputs[0].repeated)
    ]
    if not fitting:
        raise ValueError(f"no form of {signature.name} has {', '.join(names)} and {outputs or 'its'} outputs")
    form = min(fitting, key=lambda form: (len(missing(form)), len(form.inputs)))
    if missing(form):
        raise ValueError(f"{signature.name} needs {', '.join(missing(form))}")
    return form


def quantized(data: Array, scale: float, zero_point: int = 0) -> Operand:
    """A model input of uint8 or int8 values that stand for `(data - zero_point) * scale`."""
    type = OperandType.TENSOR_QUANT8_ASYMM if data.dtype == np.uint8 else OperandType.TENSOR_QUANT8_ASYMM_SIGNED
    return Operand(type, data.shape, Lifetime.SUBGRAPH_INPUT, float(np.float32(scale)), zero_point, data=data)


class Builder:
    """Collects operations, each given by its parameters' names, and then gives the model and its inputs."""

    def __init__(self) -> None:
        self.operands: list[Operand] = []
        self.operations: list[Operation] = []
        self.fed: dict[int, Array | None] = {}

    def operand(self, value: Ref | Operand | Array) -> Ref:
        """Add an operand. An array, or a SUBGRAPH_INPUT with data, becomes a model input that is fed that data."""
        if isinstance(value, Ref):
            return value
        if isinstance(value, np.ndarray):
            if value.dtype not in PLAIN_TYPES:
                raise ValueError(f"an array must be float32, float16, int32, bool or quantized(), not {value.dtype}")
            value = Operand(PLAIN_TYPES[value.dtype], value.shape, Lifetime.SUBGRAPH_INPUT, data=value)
        if value.lifetime is Lifetime.SUBGRAPH_INPUT:
            self.fed[len(self.operands)] = value.data
            value = value.replace(data=None, shape=declarable(value.shape))
        self.operands.append(value)
        return Ref(len(self.operands) - 1)

    def add(self, operator: str, outputs: Sequence[Operand | Ref] | int | None = None, **arguments: Any) -> list[Ref]:
        """Add an operation. `outputs` gives their number, or their operands where the inputs do not settle them."""
        signature = signature_of(operator)
        arguments = {name: value for name, value in arguments.items() if value is not None}
        form = choose_form(signature, arguments, len(outputs) if isinstance(outputs, Sequence) else outputs)
        tensors = self._add_tensors(form, arguments)
        named = {name: self.operands[refs[0].index] for name, refs in tensors.items()}
        first_output = outputs[0] if isinstance(outputs, Sequence) else None
        if isinstance(first_output, Ref):
            first_output = self.operands[first_output.index]
        typing = _choose_typing(signature, form, named, first_output)
        inputs: list[Ref] = []
        for parameter in form.inputs:
            if tensors.get(parameter.name):
                inputs += tensors[parameter.name]
            else:
                inputs.append(self.operand(_constant(parameter, typing, arguments.get(parameter.name), named)))
        if not isinstance(outputs, Sequence):
            count = (outputs or arguments.get("count", 1)) if form.outputs[0].repeated else 1
            outputs = [_result(parameter, typing, named) for parameter in form.outputs * count]
        results = [self.operand(operand) for operand in outputs]
        self.operations.append(Operation(signature.name, _indices(inputs), _indices(results)))
        return results

    def _add_tensors(self, form: Form, arguments: dict[str, Any]) -> dict[str, list[Ref]]:
        """Add the arguments that are data or operands already, and give the operands of each parameter."""
        tensors = {}
        for parameter in form.inputs:
            argument = arguments.get(parameter.name)
            if argument is None or np.isscalar(argument) or (parameter.is_attribute and not isinstance(argument, Ref)):
                continue
            values = argument if parameter.repeated else [argument]
            tensors[parameter.name] = [self.operand(value) for value in values]
        return tensors

    def finish(self, outputs: Sequence[Ref], **fields: Any) -> tuple[Model, tuple[Array | None, ...]]:
        """The model that gives these outputs, and its inputs."""
        model = Model(tuple(self.operands), tuple(self.operations), tuple(self.fed), _indices(outputs), **fields)
        marked = {index: self.operands[index].replace(lifetime=Lifetime.SUBGRAPH_OUTPUT) for index in model.outputs}
        return model.with_operands(marked), tuple(self.fed.values())


def _indices(refs: Sequence[Ref]) -> tuple[int, ...]:
    return tuple(ref.index for ref in refs)


def _choose_typing(signature: Signature, form: Form, named: dict[str, Operand], output: Operand | None) -> Typing:
    """The typing that agrees with the most operands. Validation names any that it does not agree with."""
    given = [(p.type, named[p.name].type) for p in form.inputs if p.name in named]
    if output:
        given.append((form.outputs[0].type, output.type))
    return max(signature.typings, key=lambda typing: sum(typing.type_of(role) is type for role, type in given))


def _constant(parameter: Parameter, typing: Typing, value: Any, named: dict[str, Operand]) -> Operand:
    type = typing.type_of(parameter.type)
    value = parameter.default if value is None else value
    if value is None:
        # Before HAL 1.2 even an omitted tensor needs a rank.
        shape = (None,) * min(parameter.ranks) if type.is_tensor else ()
        return _result(parameter, typing, named).replace(lifetime=Lifetime.NO_VALUE, shape=shape)
    data = np.asarray(value, type.dtype)
    if not type.is_float and (data.item() != value if np.isscalar(value) else not np.array_equal(data, value)):
        raise ValueError(f"{parameter.name} is {type}, which cannot hold {value}")
    lifetime = Lifetime.SUBGRAPH if type is OperandType.SUBGRAPH else Lifetime.CONSTANT
    if not named and not parameter.is_attribute:  # FILL's value, since a model must have an input
        lifetime = Lifetime.SUBGRAPH_INPUT
    return Operand(type, data.shape, lifetime, data=data)


def _result(parameter: Parameter, typing: Typing, named: dict[str, Operand]) -> Operand:
    """An operand of unknown shape, quantized as its rule says or else like the first input."""
    type = typing.type_of(parameter.type)
    if parameter.type is Role.ANY:
        raise ValueError("give `outputs` as operands, since this operator's may have any type")
    quantization = parameter.quantization and parameter.quantization.demands(type, named)
    if not quantization and type.is_quantized:
        quantization = next((o.quantization for o in named.values() if o.type is type), (1.0, 0))
    scale, zero_point = quantization or (0.0, 0)
    return Operand(type, None if type.is_tensor else (), scale=scale, zero_point=zero_point)
