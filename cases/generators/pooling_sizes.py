"""Pools as real networks have them, and at the boundaries of hardware."""

from collections.abc import Sequence

from cases.authoring.boundaries import IMAGE, boundaries
from cases.authoring.generator import LAYOUTS, Arguments, Draw, image
from cases.authoring.layers import common_layer, layer, quantized_layer, rare_layer
from cases.generators._signals import FEATURE_MAPS, USUAL_ACTIVATIONS, levelled
from cases.generators._windows import SQUARE_WINDOWS, USUAL_PADDINGS, Axis, axes_over, roomy_axes, sliding, usual_axis
from cases.generators.pooling import POOLS
from reference.hal import Padding

USUAL_POOLS = "AVERAGE_POOL_2D MAX_POOL_2D"
CHANNELS = (3, 8, 16, 19, 24, 32, 42, 64)


def pooled(
    draw: Draw, axes: Sequence[Axis], padding: Padding | None, channels: int, nchw: bool, batches: int = 1
) -> Arguments:
    rows, columns = axes
    return dict(
        input=levelled(draw, image(batches, rows.size, columns.size, channels, nchw), (2, 3) if nchw else (1, 2)),
        filter_h=rows.taps,
        filter_w=columns.taps,
        nchw=nchw or None,
        activation=draw.choice([0, 0, *USUAL_ACTIVATIONS]),
        **sliding(rows, columns, padding),
    )


@layer(USUAL_POOLS, window=SQUARE_WINDOWS, padding=USUAL_PADDINGS, nchw=LAYOUTS)
@rare_layer("L2_POOL_2D", window=SQUARE_WINDOWS, padding=USUAL_PADDINGS, nchw=LAYOUTS)
def square(draw: Draw, window: tuple[int, int], padding: Padding | None, nchw: bool) -> Arguments:
    axes = roomy_axes(draw, [window[0]] * 2, [window[1]] * 2, padding)
    return pooled(draw, axes, padding, draw.choice(CHANNELS), nchw, draw.choice([1, 1, 2]))


@common_layer(USUAL_POOLS, window=[(2, 2), (3, 2), (3, 1)], widths=[range(4, 7), range(17, 36)], nchw=LAYOUTS)
def commonest(draw: Draw, window: tuple[int, int], widths: range, nchw: bool) -> Arguments:
    """The image is narrower than one vector, or wider than several."""
    padding = draw.choice(USUAL_PADDINGS)
    axes = [usual_axis(draw, size, *window, padding) for size in (draw.randint(4, 7), draw.choice(widths))]
    return pooled(draw, axes, padding, draw.choice(CHANNELS[:5]), nchw)


@common_layer(USUAL_POOLS, sizes=[(7, 8), (14, 16), (17, 20, 28), (33, 56, 65)])
@rare_layer("L2_POOL_2D", sizes=[(7, 8), (17, 20, 28)])
def whole_image(draw: Draw, sizes: Sequence[int]) -> Arguments:
    """The larger windows sum more bytes than 16 bits can hold."""
    size = draw.choice(sizes)
    channels = draw.choice([64, 136, 256] if size < 9 else [8, 19, 32] if size < 30 else [3, 4])
    axis = Axis(size, size, draw.choice([1, 2, size]))
    return pooled(draw, [axis] * 2, Padding.VALID, channels, draw.random() < 0.25)


@rare_layer(
    USUAL_POOLS,
    taps=[(1, 2), (2, 1), (1, 3), (3, 3), (4, 4), (8, 8), (9, 9), (13, 13), (25, 5), (1, 64), (300, 1)],
    is_overlapping=(False, True),
    padding=USUAL_PADDINGS,
)
def pyramid_or_temporal(draw: Draw, taps: tuple[int, int], is_overlapping: bool, padding: Padding | None) -> Arguments:
    axes = roomy_axes(draw, taps, (1, 1) if is_overlapping else taps, padding)
    return pooled(draw, axes, padding, draw.choice(CHANNELS[:2]), draw.random() < 0.25)


@quantized_layer(USUAL_POOLS)
def on_a_feature_map(draw: Draw) -> Arguments:
    _, height, width, channels = draw.choice(FEATURE_MAPS)
    return pooled(draw, axes_over(draw, height, width, Padding.SAME), Padding.SAME, channels, False)


@boundaries(POOLS, IMAGE)
def at_boundaries(draw: Draw, batches: int, height: int, width: int, channels: int) -> Arguments:
    padding = draw.choice(USUAL_PADDINGS)
    return pooled(draw, axes_over(draw, height, width, padding), padding, channels, draw.random() < 0.3, batches)
