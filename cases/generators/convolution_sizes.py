"""Convolutions as real networks have them, and at the boundaries of hardware."""

from collections.abc import Sequence

from cases.authoring.boundaries import IMAGE, boundaries
from cases.authoring.generator import LAYOUTS, Arguments, Draw
from cases.authoring.layers import common_layer, layer, quantized_layer, rare_layer
from cases.generators._signals import balanced
from cases.generators._windows import SQUARE_WINDOWS, USUAL_PADDINGS, Axis, axes_over, roomy_axes, usual_axis
from cases.generators.convolution import DILATING, convolution, transposed
from reference.hal import Padding

MOSTLY_NHWC = (None, None, True)
CHANNELS = {"whole vectors": (8, 16, 32), "ragged": (10, 19, 28, 42), "many": (64, 72, 96)}
POINT = Axis(1, 1, 1)


def trained(
    draw: Draw,
    axes: Sequence[Axis],
    padding: Padding | None,
    depths: tuple[int, int],
    nchw: bool | None = None,
    batches: int = 1,
    groups: int | None = None,
) -> Arguments:
    rows, columns = axes
    return balanced(draw, convolution(draw, rows, columns, padding, nchw, batches, depths, groups))


def usual_depths(draw: Draw, channels: str, taps: int) -> tuple[int, int]:
    """The larger a window is, the fewer channels it gets, which keeps the example small."""
    depth = draw.choice(CHANNELS[channels][: None if taps < 25 else 2])
    if draw.operator == "DEPTHWISE_CONV_2D":
        return depth, 1
    return depth, min(draw.choice(CHANNELS[channels]), max(4, 8192 // (depth * taps) // 8 * 8))


@layer(DILATING, window=SQUARE_WINDOWS, padding=USUAL_PADDINGS, channels=list(CHANNELS), nchw=MOSTLY_NHWC)
def square(draw: Draw, window: tuple[int, int], padding: Padding | None, channels: str, nchw: bool | None) -> Arguments:
    taps, stride = window
    axes = roomy_axes(draw, [taps] * 2, [stride] * 2, padding)
    return trained(draw, axes, padding, usual_depths(draw, channels, taps**2), nchw, draw.choice([1, 1, 2]))


@common_layer(DILATING, stride=(1, 2))
def three_by_three(draw: Draw, stride: int) -> Arguments:
    """On an even size, a stride of 2 pads one side only."""
    axes = [Axis(draw.choice(sizes), 3, stride) for sizes in ((8, 10), (10, 14))]
    return trained(draw, axes, Padding.SAME, usual_depths(draw, "whole vectors", 9))


@rare_layer(
    "CONV_2D",
    window=[(3, 1), (3, 2), (3, 2), (5, 2), (7, 2), (7, 2), (4, 4), (11, 4), (16, 16)],
    depths=[(3, 16), (3, 24), (3, 32), (3, 64), (1, 32), (4, 8)],
    padding=USUAL_PADDINGS,
    nchw=MOSTLY_NHWC,
)
def stem(
    draw: Draw, window: tuple[int, int], depths: tuple[int, int], padding: Padding | None, nchw: bool | None
) -> Arguments:
    """The first layer of a vision network, from the colours to many filters."""
    size = window[1] * draw.choice([4, 6, 8] if window[0] < 8 else [3, 4])
    return trained(draw, [usual_axis(draw, size, *window, padding)] * 2, padding, depths, nchw)


@rare_layer("CONV_2D", depths=[(256, 10), (96, 24), (24, 144), (1280, 16), (16, 1001), (576, 1)], nchw=LAYOUTS)
def head(draw: Draw, depths: tuple[int, int], nchw: bool) -> Arguments:
    """A classifier or a squeeze-excite layer, on an image of one cell."""
    return trained(draw, [POINT] * 2, draw.choice(USUAL_PADDINGS), depths, nchw)


@rare_layer(DILATING, size=(3, 4, 7, 8, 9, 17), nchw=MOSTLY_NHWC)
def as_large_as_the_image(draw: Draw, size: int, nchw: bool | None) -> Arguments:
    depths = usual_depths(draw, draw.choice(list(CHANNELS)), size**2)
    return trained(draw, [Axis(size, size, 1)] * 2, Padding.VALID, depths, nchw)


@rare_layer(
    DILATING,
    taps=[(1, 3), (3, 1), (1, 5), (5, 1), (1, 7), (7, 1), (3, 5), (10, 4), (1, 15), (31, 1), (9, 9)],
    strides=[(1, 1), (1, 1), (2, 2), (1, 2), (2, 1), (3, 3)],
    padding=USUAL_PADDINGS,
)
def factorized_or_temporal(
    draw: Draw, taps: tuple[int, int], strides: tuple[int, int], padding: Padding | None
) -> Arguments:
    """The windows of Inception, and those of speech and text networks, whose images may be a single line."""
    axes = roomy_axes(draw, taps, strides, padding)
    is_a_line = draw.random() < 0.5
    depths = usual_depths(draw, draw.choice(list(CHANNELS)), taps[0] * taps[1])
    return trained(draw, [POINT if is_a_line and axis.taps == 1 else axis for axis in axes], padding, depths)


@rare_layer(DILATING, dilation=(2, 2, 2, 3, 4, 4, 6, 12), stride=(1, 2), taps=(3, 3, 5), padding=USUAL_PADDINGS)
def atrous(draw: Draw, dilation: int, stride: int, taps: int, padding: Padding | None) -> Arguments:
    axes = roomy_axes(draw, [taps if dilation < 6 else 3] * 2, [stride] * 2, padding, dilation)
    depths = draw.choice([8, 16, 19]), draw.choice([1, 1, 2] if draw.operator == "DEPTHWISE_CONV_2D" else [4, 8])
    return trained(draw, axes, padding, depths, draw.random() < 0.25)


@rare_layer(
    "DEPTHWISE_CONV_2D",
    depths=[(1, 8), (1, 32), (2, 8), (3, 2), (3, 8), (4, 4), (8, 2), (8, 3), (16, 2), (17, 4), (32, 2), (65, 2)],
    window=[(3, 1), (3, 2), (3, 1), (1, 1), (5, 1), (7, 2)],
    padding=USUAL_PADDINGS,
    nchw=MOSTLY_NHWC,
)
def multiplying(
    draw: Draw, depths: tuple[int, int], window: tuple[int, int], padding: Padding | None, nchw: bool | None
) -> Arguments:
    return trained(draw, roomy_axes(draw, [window[0]] * 2, [window[1]] * 2, padding), padding, depths, nchw)


@rare_layer("CONV_2D", depths=[(128, 32), (256, 8), (32, 128), (512, 4)], batches=(1, 2, 4))
@rare_layer("DEPTHWISE_CONV_2D", depths=[(144, 1), (384, 1), (672, 1), (1024, 1)], batches=(1, 2, 4))
def deep(draw: Draw, depths: tuple[int, int], batches: int) -> Arguments:
    """One of a network's last layers, with many channels on a small image."""
    return trained(draw, [Axis(draw.randint(2, 3), 3, draw.randint(1, 2))] * 2, Padding.SAME, depths, batches=batches)


@quantized_layer("CONV_2D")
def a_million_weights(draw: Draw) -> Arguments:
    taps, depths = draw.choice([(1, (1024, 1025)), (1, (1280, 1001)), (3, (512, 256))])
    return trained(draw, [Axis(taps, taps, 1)] * 2, Padding.VALID, depths)


@quantized_layer(DILATING)
def on_a_whole_image(draw: Draw) -> Arguments:
    size, depths = (160, (3, 8)) if draw.operator == "CONV_2D" else (56, (24, 1))
    return trained(draw, [Axis(size, 3, 2)] * 2, Padding.SAME, depths)


@rare_layer("GROUPED_CONV_2D", window=SQUARE_WINDOWS, groups=(2, 3, 4, 8, 16), padding=USUAL_PADDINGS, nchw=LAYOUTS)
def in_groups(draw: Draw, window: tuple[int, int], groups: int, padding: Padding | None, nchw: bool) -> Arguments:
    """The layers of AlexNet, ShuffleNet and ResNeXt."""
    depth = draw.choice([1, 2] if groups * window[0] > 24 else [4, 8])
    axes = roomy_axes(draw, [window[0]] * 2, [window[1]] * 2, padding)
    return trained(draw, axes, padding, (depth, draw.choice([depth, 3])), nchw, groups=groups)


@boundaries("CONV_2D", f"{IMAGE} filters")
@boundaries("DEPTHWISE_CONV_2D", IMAGE)
@boundaries("GROUPED_CONV_2D", "height width channels filters groups")
def at_boundaries(
    draw: Draw, height: int, width: int, channels: int, batches: int = 1, filters: int = 0, groups: int = 0
) -> Arguments:
    padding, depths = draw.choice(USUAL_PADDINGS), (channels, filters or draw.choice([1, 1, 1, 2]))
    axes = axes_over(draw, height, width, padding)
    return trained(draw, axes, padding, depths, draw.choice(MOSTLY_NHWC), batches, groups)


def upscaling(
    draw: Draw,
    size: Sequence[int],
    window: tuple[int, int],
    padding: Padding | None,
    depths: tuple[int, int],
    batches: int = 1,
) -> Arguments:
    taps, stride = window
    crop = max(0, taps - stride) if padding is None else 0
    rows, columns = (Axis(cells, taps, stride, pads=(crop // 2, crop - crop // 2)) for cells in size)
    arguments = transposed(draw, rows, columns, padding, draw.random() < 0.25, batches, depths)
    return balanced(draw, arguments, share_of_taps=1 / min(taps, stride) ** 2)


@layer("TRANSPOSE_CONV_2D", window=[(2, 2), (3, 2), (4, 2)], padding=USUAL_PADDINGS)
def decoder(draw: Draw, window: tuple[int, int], padding: Padding | None) -> Arguments:
    depths = (draw.choice([8, 16, 19, 32]), draw.choice([1, 3, 8, 16])) if window[0] < 5 else (8, draw.randint(1, 4))
    return upscaling(draw, draw.pair(2, 5 if window[0] < 8 else 3), window, padding, depths, draw.choice([1, 1, 2]))


@rare_layer(
    "TRANSPOSE_CONV_2D",
    window=[(1, 1), (1, 2), (2, 1), (3, 1), (3, 3), (4, 4), (5, 1), (5, 2), (7, 1), (7, 2), (8, 4), (9, 3), (16, 8)],
    padding=USUAL_PADDINGS,
)
def unusual_decoder(draw: Draw, window: tuple[int, int], padding: Padding | None) -> Arguments:
    return decoder(draw, window, padding)


@boundaries("TRANSPOSE_CONV_2D", "height width channels filters")
def scattering_at_boundaries(draw: Draw, height: int, width: int, channels: int, filters: int) -> Arguments:
    window = draw.choice([(2, 2), (3, 2), (3, 1)])
    return upscaling(draw, (height, width), window, draw.choice(USUAL_PADDINGS), (channels, filters))
