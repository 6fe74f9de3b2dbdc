"""Shapes on which Arm's driver went wrong. Each example is asked in every variation."""

from cases import constant, example, tensor
from reference.hal import Padding

concat_on_a_transposed_axis = example("CONCATENATION", inputs=[tensor(1, 2, 3, 4), tensor(1, 2, 3, 4)], axis=2)

empty_against_one = example("SUB", a=tensor(0, 2), b=tensor(1, 2))

output_shape_decides = example(
    "TRANSPOSE_CONV_2D",
    input=tensor(1, 3, 3, 1),
    filter=constant(1, 3, 3, 1),
    bias=constant(1),
    output_shape=[1, 5, 6, 1],
    padding=Padding.SAME,
    stride_w=2,
    stride_h=2,
)
