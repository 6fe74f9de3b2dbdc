"""The same elements in another arrangement, with a border, or at another size."""

from conformance.tflite.importing.registry import importer
from conformance.tflite.importing.source_operator import SourceOperator
from reference.hal import Operand, OperandType


def pairs(node: SourceOperator, number: int) -> list[tuple[int, int]]:
    """A constant input of shape [n, 2], such as paddings, as a list of its rows."""
    values = node.integers(number, count=2 * len(node.values(number)))
    return list(zip(values[::2], values[1::2], strict=True))


@importer("RESHAPE")
def reshape(node: SourceOperator) -> Operand:
    """The new shape is an input if that is a vector of integers, and else an option."""
    given = node.optional(1)
    if given and len(given.shape or ()) == 1 and given.type is OperandType.TENSOR_INT32 and not node.is_scalar(1):
        if given.data is not None:
            return node.add("RESHAPE", input=node.input(), shape=node.integers(1))
        result = node.add("RESHAPE", input=node.input(), shape=given)
        return node.graph.declare(result, (None,) * node.extent(1, 0))
    shape = node.options["new_shape"] or ()
    is_scalar = shape in ((), (0,))
    return node.scalar_if(is_scalar, node.add("RESHAPE", input=node.input(), shape=[1] if is_scalar else shape))


@importer("SQUEEZE")
def squeeze(node: SourceOperator) -> Operand:
    axes = sorted({node.axis(axis) for axis in node.options["squeeze_dims"] or ()})
    squeezed = node.add("SQUEEZE", input=node.input(), axes=axes or None)
    return node.scalar_if(len(axes) == len(node.shape()) if axes else squeezed.shape == (1,), squeezed)


@importer("EXPAND_DIMS")
def expand_dims(node: SourceOperator) -> Operand:
    if node.is_scalar(0):
        return node.reshaped(node.input(), [1])
    return node.add("EXPAND_DIMS", input=node.input(), axis=node.integer(1))


@importer("TRANSPOSE")
def transpose(node: SourceOperator) -> Operand:
    return node.add("TRANSPOSE", input=node.input(), permutation=[node.axis(axis) for axis in node.integers(1)])


@importer("REVERSE_V2")
def reverse(node: SourceOperator) -> Operand:
    """The HAL's REVERSE takes one axis, so there is one for each."""
    axes = [node.axis(axis) for axis in node.integers(1)]
    result = node.input()
    for axis in axes:
        result = node.add("REVERSE", input=result, axes=[axis])
    return result


@importer("DEPTH_TO_SPACE SPACE_TO_DEPTH")
def blocks_and_depth(node: SourceOperator) -> Operand:
    return node.add(node.builtin, input=node.input(), block=node.options["block_size"])


@importer("SPACE_TO_BATCH_ND")
def space_to_batch_nd(node: SourceOperator) -> Operand:
    return node.add(node.builtin, input=node.input(), block=node.integers(1), paddings=pairs(node, 2))


@importer("BATCH_TO_SPACE_ND")
def batch_to_space_nd(node: SourceOperator) -> Operand:
    """The HAL's operator does not crop, so a STRIDED_SLICE follows it where the file's does."""
    whole = node.add(node.builtin, input=node.input(), block=node.integers(1))
    crops = node.integers(2, count=4)
    if not any(crops):
        return whole
    top, bottom, left, right = crops
    end = [0, -bottom, -right, 0]
    return node.add(
        "STRIDED_SLICE",
        input=whole,
        begin=[0, top, left, 0],
        end=end,
        strides=[1] * 4,
        begin_mask=0,
        end_mask=sum(1 << axis for axis, index in enumerate(end) if not index),
        shrink_mask=0,
    )


@importer("PAD PADV2")
def pad(node: SourceOperator) -> Operand:
    input = node.input()
    value = node.values(2).ravel()[0].item() if node.optional(2) else input.zero_point
    if value == input.zero_point:
        return node.add("PAD", input=input, paddings=pairs(node, 1))
    return node.add("PAD_V2", input=input, paddings=pairs(node, 1), value=value)


@importer("MIRROR_PAD")
def mirror_pad(node: SourceOperator) -> Operand:
    return node.add("MIRROR_PAD", input=node.input(), paddings=pairs(node, 1), symmetric=node.options["mode"])


@importer("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR")
def resize(node: SourceOperator) -> Operand:
    height, width = node.integers(1, count=2)
    alignment = {name: True for name in ("align_corners", "half_pixel_centers") if node.options[name]}
    return node.add(node.builtin, input=node.input(), width=width, height=height, **alignment)
