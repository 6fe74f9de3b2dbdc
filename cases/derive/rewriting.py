"""The same computation, wired differently."""

from collections.abc import Callable

import numpy as np

from cases.authoring.examples import Example
from reference.hal import SIGNATURES, Array, Builder, Content, Lifetime, Model, Operand, OperandType, Ref, feed, plan_of


def takes(operator: str, operand: Operand) -> bool:
    """Whether the operator's first version takes this type, or the type itself came later."""
    signature = SIGNATURES[operator]
    return any(t.tensor is operand.type and t.since <= signature.since for t in signature.typings)


def computing_input(
    example: Example, number: int, shape: tuple[int | None, ...], add: Callable[[Builder, Ref], object]
) -> Example:
    """The example with one input turned into a temporary, which the operations from `add` write."""
    model, index = example.model, example.model.inputs[number]
    builder = Builder()
    builder.operands = list(model.operands)
    builder.operands[index] = model.operands[index].replace(lifetime=Lifetime.TEMPORARY_VARIABLE, shape=shape)
    builder.fed = {at: array for at, array in zip(model.inputs, example.inputs, strict=True) if at != index}
    add(builder, Ref(index))
    builder.operations += model.operations
    return Example(
        *builder.finish([Ref(at) for at in model.outputs], relaxed=model.relaxed, referenced=model.referenced)
    )


def _fed(like: Operand, array: Array) -> Operand:
    return like.replace(lifetime=Lifetime.SUBGRAPH_INPUT).holding(array)


def _inputs(example: Example) -> list[tuple[int, Operand, Array]]:
    pairs = enumerate(zip(example.model.inputs, example.inputs, strict=True))
    return [(number, example.model.operands[index], array) for number, (index, array) in pairs if array is not None]


def behind_a_reshape(example: Example) -> Example | None:
    """An input arrives flat and is reshaped, so that the operation reads an intermediate of undeclared extents."""
    suitable = [each for each in _inputs(example) if takes("RESHAPE", each[1]) and each[2].size and each[2].ndim <= 4]
    if not suitable:
        return None
    number, operand, array = suitable[0]

    def reshape(builder: Builder, result: Ref) -> None:
        builder.add("RESHAPE", [result], input=_fed(operand, array.ravel()), shape=array.shape)

    return computing_input(example, number, (None,) * array.ndim, reshape)


def with_constants_as_inputs(example: Example, scalars: bool) -> Example | None:
    """Constant tensors, and scalars too if asked, arrive with the request, and omitted ones are omitted there."""
    model = example.model
    moved = {
        index: operand
        for index, operand in enumerate(model.operands)
        if operand.lifetime in (Lifetime.CONSTANT, Lifetime.NO_VALUE) and (scalars or operand.type.is_tensor)
    }
    declared = {index: o.replace(lifetime=Lifetime.SUBGRAPH_INPUT, data=None) for index, o in moved.items()}
    rewired = model.with_operands(declared).replace(inputs=(*model.inputs, *moved))
    return Example(rewired, (*example.inputs, *(operand.data for operand in moved.values()))) if moved else None


def with_other_data(example: Example, lifetime: Lifetime) -> Example | None:
    """The very same model and shapes, with the numbers of its inputs, or of its constants, in another order."""
    model, operands = example.model, feed(example.model, example.inputs)
    uses = [(parameter, index) for step in plan_of(model).steps for parameter, index in step.named_inputs()]
    steering = {
        index for parameter, index in uses if parameter.is_attribute or parameter.content is not Content.NUMBERS
    }
    changed = {
        index: operand.holding(np.roll(operand.data, 1))
        for index, operand in enumerate(operands)
        if operand.lifetime is lifetime and index not in steering and operand.data is not None and operand.data.size > 1
    }
    if not changed or model.referenced:
        return None
    if lifetime is Lifetime.CONSTANT:
        return Example(model.with_operands(changed), example.inputs)
    return Example(model, [changed.get(index, operands[index]).data for index in model.inputs])


def with_defaults_left_out(model: Model) -> Model | None:
    """The scalars that the HAL's text calls optional are omitted, if they all hold their defaults."""
    step = plan_of(model).steps[-1]
    scalars = {index: parameter for parameter, index in step.named_inputs() if parameter.optional_in_the_text}
    if not scalars or any(model.operands[index].data != parameter.default for index, parameter in scalars.items()):
        return None
    omitted = {index: model.operands[index].replace(lifetime=Lifetime.NO_VALUE, data=None) for index in scalars}
    return model.with_operands(omitted) if len(model.operations) == 1 else None


def emptied_by_a_slice(example: Example) -> Example | None:
    """An empty input is instead cut from a tensor that is not."""
    suitable = [each for each in _inputs(example) if takes("SLICE", each[1]) and not each[2].size]
    if not suitable:
        return None
    number, operand, array = suitable[0]
    whole = _fed(operand, np.ones([extent or 1 for extent in array.shape], array.dtype))

    def cut(builder: Builder, result: Ref) -> None:
        builder.add("SLICE", [result], input=whole, begin=[0] * array.ndim, size=array.shape)

    return computing_input(example, number, (None,) * array.ndim, cut)


def emptied_by_suppression(example: Example) -> Example | None:
    """An empty batch comes as it does on a device: no box survives, so no region is pooled."""
    suitable = [
        each
        for each in _inputs(example)
        if takes("ROI_ALIGN", each[1]) and each[2].ndim == 4 and each[2].shape.count(0) == 1
    ]
    if not suitable or suitable[0][2].shape[0]:
        return None
    number, operand, array = suitable[0]
    _, height, width, channels = array.shape
    box_type = OperandType.TENSOR_QUANT16_ASYMM if operand.type.is_quantized else operand.type
    boxes = Operand(box_type, scale=0.125 * box_type.is_quantized)

    def detect_nothing(builder: Builder, result: Ref) -> None:
        _, kept_boxes, _, kept_batch_index = builder.add(
            "BOX_WITH_NMS_LIMIT",
            scores=_fed(operand, np.full((1, 2), operand.zero_point, array.dtype)),
            boxes=_fed(boxes, np.array([[0, 0, 1, 1] * 2], box_type.dtype)),
            batch_index=np.zeros(1, np.int32),
            score_threshold=0.5, max_detections=-1, method=0, iou_threshold=0.5, sigma=1, nms_score_threshold=0.5,
        )  # fmt: skip
        builder.add(
            "ROI_ALIGN",
            [result],
            input=_fed(operand, np.ones((1, 1, 1, channels), array.dtype)),
            boxes=kept_boxes,
            batch_index=kept_batch_index,
            height=height, width=width, stride_h=1, stride_w=1, samples_h=1, samples_w=1,
        )  # fmt: skip

    return computing_input(example, number, (None,) * 4, detect_nothing)
