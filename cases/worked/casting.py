"""Changes of type."""

from cases.worked._example import floats, ints, quant8, signed8, stored, worked
from reference.hal import ChannelQuantization, OperandType

worked(
    "CAST",
    "The HAL does not say how a fraction is lost. Android's CPU code rounds toward zero.",
    input=floats([1.75, -1.75, 2.5, 300]),
    gives=ints([1, -1, 2, 300]),
)
worked(
    "CAST",
    "The scale and the zero point are ignored, so the stored values come out as they are.",
    input=quant8([0, 7, 255], 0.5, 3),
    gives=floats([0, 7, 255]),
)
worked(
    "CAST",
    "The scale and the zero point are ignored. Android's CPU code keeps the results between 0 and 255.",
    input=floats([-3, 7.75, 300]),
    gives=quant8([0, 7, 255], 0.5, 3),
)

worked(
    "DEQUANTIZE",
    "The zero point is taken off before the scale is applied, so the first element is (0 - 3) * 0.5.",
    input=quant8([0, 3, 10], 0.5, 3),
    gives=floats([-1.5, 0, 3.5]),
)
worked(
    "DEQUANTIZE",
    "Each column has a scale of its own: 0.5, 2 and 10.",
    input=stored(OperandType.TENSOR_QUANT8_SYMM_PER_CHANNEL, [[1, 2, 3], [-4, 5, 6]]).replace(
        channel_quant=ChannelQuantization(1, (0.5, 2, 10))
    ),
    gives=floats([[0.5, 4, 30], [-2, 10, 60]]),
)

worked(
    "QUANTIZE",
    "Dividing by the scale and rounding gives -20, -2, 2, 3 and 400. Then the zero point 10 is added, and the results "
    "are kept between 0 and 255.",
    input=floats([-10, -0.9, 1.1, 1.4, 200]),
    gives=quant8([0, 8, 12, 13, 255], 0.5, 10),
)
worked(
    "QUANTIZE",
    "The steps are -200, -2.5, 2.5 and 200, and Android's CPU code rounds a half away from zero. Then the zero point "
    "10 is added, and the results are kept between -128 and 127.",
    input=floats([-100, -1.25, 1.25, 100]),
    gives=signed8([-128, 7, 13, 127], 0.5, 10),
)
