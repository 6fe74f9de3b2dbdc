"""Free generators, which draw any valid operation. The gaps that the other generators leave choose among the draws."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from cases.authoring.examples import tensor
from cases.authoring.generator import ACTIVATIONS, EITHER, LAYOUTS, Arguments, Draw, image
from cases.authoring.steering import anywhere
from cases.features.traits import BROADCASTING
from cases.generators import broadcast, elementwise, joining, normalization, padding, reduction, resize, slicing
from cases.generators._signals import balanced
from cases.generators._windows import EXPLICIT, Axis
from cases.generators.convolution import DILATING, convolution, transposed
from cases.generators.dense import dense
from cases.generators.lookup import indices_into
from cases.generators.pooling import POOLS
from cases.generators.pooling_sizes import pooled
from cases.generators.reshaping import PERMUTATIONS
from reference.hal import Padding

LAST_EXTENTS = (1, 1, 2, 3, 6, 4, 8, 16, 17, 17, 33)
OTHER_EXTENTS = (1, 1, 2, 4, 3, 5)
WINDOWS = [(1, 1), (2, 2), (3, 3), (5, 5), (1, 3), (4, 1), (2, 3), (4, 4)]
STEPS = {"1": [(1, 1)], "2": [(2, 2)], "other": [(1, 2), (2, 1), (3, 3), (3, 1), (2, 3)]}
DILATIONS = [(2, 2), (2, 2), (1, 2), (2, 1), (3, 3)]
BORDERS = ("none", "half the window", "all but a cell", "past the window", "mixed", "mixed", "SAME", "VALID")
SETS_OF_AXES = [
    (rank, axes) for rank in range(1, 5) for n in range(rank) for axes in itertools.combinations(range(rank), n + 1)
]


def any_shape(draw: Draw, rank: int | None = None) -> list[int]:
    """Most shapes have no extent of 1, which would hide what an operator does along that axis."""
    skipped = draw.choice([0, 0, 2, 2, 2])
    others = draw.choices(OTHER_EXTENTS[skipped:], k=(rank or draw.choice([1, 2, 3, 3, 4, 4, 4, 4])) - 1)
    return [*others, draw.choice(LAST_EXTENTS[skipped:])]


def any_axis(draw: Draw, rank: int) -> int:
    return draw.randrange(-rank, rank)


def any_window(draw: Draw, taps: tuple[int, int], step: str, border: str) -> tuple[Axis, Axis, Padding | None]:
    """Rows, columns and the padding scheme."""
    scheme, axes = Padding.__members__.get(border, EXPLICIT), []
    strides = draw.choice(STEPS.get(step) or draw.choice(list(STEPS.values())))
    for axis in map(Axis, (0, 0), taps, strides, draw.choice(DILATIONS) if step == "dilated" else (1, 1)):
        # A pool's window may not lie in the padding alone.
        most = axis.span - 1 if draw.operator in POOLS.split() else axis.span + draw.randint(0, 2)
        pads = dict(zip(BORDERS, (0, axis.span // 2, axis.span - 1, most), strict=False))
        before, after = (pads.get(border, draw.choice(list(pads.values()))) for _ in range(2))
        axis = axis._replace(pads=(before, after) if scheme is EXPLICIT else (0, 0))
        if draw.operator == "TRANSPOSE_CONV_2D":
            least = max(1, (sum(axis.pads) - axis.taps) // axis.stride + 2)
        else:
            least = 1 if scheme == Padding.SAME else max(1, axis.span - sum(axis.pads))
        axes.append(axis._replace(size=least + draw.choice([0, 1, 2, 3, 4, 5])))
    return axes[0], axes[1], scheme


@anywhere(DILATING, taps=WINDOWS, step=[*STEPS, "dilated"], border=BORDERS)
@anywhere("GROUPED_CONV_2D TRANSPOSE_CONV_2D", taps=WINDOWS, step=list(STEPS), border=BORDERS)
def any_convolution(draw: Draw, **window: Any) -> Arguments:
    outputs = draw.choice([1, 1, 2, 3] if draw.operator == "DEPTHWISE_CONV_2D" else LAST_EXTENTS[:-1])
    sizes = draw.choice([1, 1, 2, 3]), (draw.choice(LAST_EXTENTS), outputs)
    if draw.operator == "TRANSPOSE_CONV_2D":
        arguments = transposed(draw, *any_window(draw, **window), draw.choice(LAYOUTS), *sizes)
    else:
        arguments = convolution(draw, *any_window(draw, **window), draw.choice([None, None, True]), *sizes)
    return balanced(draw, arguments, activations=ACTIVATIONS)


@anywhere(POOLS, taps=WINDOWS, step=list(STEPS), border=BORDERS)
def any_pool(draw: Draw, **window: Any) -> Arguments:
    rows, columns, scheme = any_window(draw, **window)
    sizes = draw.choice(LAST_EXTENTS), draw.random() < 0.3, draw.choice([1, 1, 2, 3])
    return pooled(draw, (rows, columns), scheme, *sizes) | dict(activation=draw.choice(ACTIVATIONS))


@anywhere("FULLY_CONNECTED")
def any_dense_layer(draw: Draw) -> Arguments:
    shape = any_shape(draw, draw.randint(2, 4))
    row = math.prod(shape[draw.choice([-1, -1, 1]) :])
    return balanced(draw, dense(shape, draw.choice(LAST_EXTENTS), row), activations=ACTIVATIONS)


@anywhere("BATCH_MATMUL")
def any_product(draw: Draw) -> Arguments:
    a, constant = any_shape(draw, draw.randint(2, 4)), draw.choice("ab-")
    adjoint_a, adjoint_b = draw.choices(EITHER, k=2)
    inner = a[-2 if adjoint_a else -1]
    b, reach = [inner, draw.choice(LAST_EXTENTS)][:: -1 if adjoint_b else 1], 16 * math.sqrt(inner)
    return dict(
        a=tensor(*a, is_constant=constant == "a"),
        b=tensor(*a[:-2], *b, is_constant=constant == "b"),
        adjoint_a=adjoint_a,
        adjoint_b=adjoint_b,
        output=tensor(low=-reach, high=reach),
    )


@anywhere(BROADCASTING, ranks=list(itertools.product(range(1, 5), repeat=2)), source=broadcast.SOURCES)
def any_broadcast(draw: Draw, ranks: Sequence[int], source: str) -> Arguments:
    shape = any_shape(draw, max(ranks))
    if draw.random() < 0.2:  # the same elements, at two ranks
        shape[: -min(ranks)] = [1] * (max(ranks) - min(ranks))
    owners = draw.choices(draw.choice([["ab"], ["a", "ab"], ["b", "ab"], *[["a", "b", "ab"]] * 3]), k=len(shape))
    shapes = [
        [extent if name in owner else 1 for extent, owner in zip(shape, owners, strict=True)][-rank:]
        for name, rank in zip("ab", ranks, strict=True)
    ]
    activation = draw.choice(ACTIVATIONS) if draw.operator in broadcast.ARITHMETIC.split() else None
    return broadcast.operands(draw, shapes, source, activation)


@anywhere(f"{elementwise.USUAL} {elementwise.POSITIVE} RELU1 ELU FLOOR ABS NEG EXP SIN LOGICAL_NOT")
@anywhere("QUANTIZE DEQUANTIZE CAST")
def any_elements(draw: Draw) -> Arguments:
    return elementwise.of_shape(draw, any_shape(draw))


@anywhere(f"MEAN {reduction.REDUCTIONS}", place=SETS_OF_AXES, keep_dims=EITHER)
def any_reduction(draw: Draw, place: tuple[int, Sequence[int]], keep_dims: bool) -> Arguments:
    shape, axes = any_shape(draw, place[0]), draw.sample(place[1], len(place[1]))
    listed = [axis - draw.choice([0, 0, len(shape)]) for axis in axes]
    return dict(input=reduction.telling(draw, shape, *axes), axes=listed, keep_dims=keep_dims)


@anywhere("ARGMAX ARGMIN EXPAND_DIMS REVERSE CHANNEL_SHUFFLE SPLIT")
def along_any_axis(draw: Draw) -> Arguments:
    shape = any_shape(draw)
    axis = any_axis(draw, len(shape))
    divisor = draw.choice([count for count in range(1, 6) if shape[axis] % count == 0])
    attributes: dict[str, Arguments] = {
        "REVERSE": dict(axes=[axis % len(shape)]),
        "CHANNEL_SHUFFLE": dict(axis=axis, groups=divisor),
        "SPLIT": dict(axis=axis, count=divisor),
    }
    return dict(input=tensor(*shape), **attributes.get(draw.operator, dict(axis=axis)))


@anywhere("SOFTMAX LOG_SOFTMAX L2_NORMALIZATION LOCAL_RESPONSE_NORMALIZATION")
def any_normalization(draw: Draw) -> Arguments:
    shape = any_shape(draw)
    return normalization.normalized(draw, shape, any_axis(draw, len(shape)))


@anywhere("TRANSPOSE", permutation=PERMUTATIONS)
def any_permutation(draw: Draw, permutation: Sequence[int]) -> Arguments:
    return dict(input=tensor(*any_shape(draw, len(permutation))), permutation=permutation)


@anywhere("RESHAPE")
def any_reshape(draw: Draw) -> Arguments:
    shape = any_shape(draw)
    new = [1] * draw.randint(1, 4)
    for extent in shape:
        new[draw.randrange(len(new))] *= extent
    if draw.random() < 0.4:
        new[draw.randrange(len(new))] = -1
    return dict(input=tensor(*shape), shape=new)


@anywhere("PAD PAD_V2 MIRROR_PAD")
def any_padding(draw: Draw) -> Arguments:
    shape = any_shape(draw)
    return padding.padded(draw, shape, [draw.choices([0, 0, 1, 2], k=2) for _ in shape])


@anywhere("SLICE STRIDED_SLICE")
def any_slice(draw: Draw) -> Arguments:
    shape, strides = any_shape(draw), (1,) if draw.operator == "SLICE" else (1, 1, 2, -1)
    ranges = [slicing.bounds_for(draw, extent, draw.choice(strides), "inside") for extent in shape]
    return slicing.cut(
        draw, shape, [draw.choice([each, each, (0, n, 1)]) for each, n in zip(ranges, shape, strict=True)]
    )


@anywhere("CONCATENATION")
def any_concatenation(draw: Draw) -> Arguments:
    shape = any_shape(draw)
    axis, others = any_axis(draw, len(shape)), draw.choices([1, 2, 3, 4], k=draw.randint(1, 2))
    return joining.joined(draw, shape, axis, [shape[axis], *others], draw.choice(EITHER), draw.choice([None, 0, 1]))


@anywhere("TILE")
def any_tiling(draw: Draw) -> Arguments:
    shape = any_shape(draw)
    return dict(input=tensor(*shape), multiples=draw.choices([1, 1, 2, 3], k=len(shape)))


@anywhere("GATHER")
def any_gathering(draw: Draw) -> Arguments:
    shape = any_shape(draw)
    axis = any_axis(draw, len(shape))
    return dict(
        input=tensor(*shape), axis=axis, indices=indices_into(draw, shape[axis], draw.shape(draw.randint(1, 2)))
    )


@anywhere(resize.RESIZES)
def any_resizing(draw: Draw) -> Arguments:
    shape = any_shape(draw, 4)
    size = [draw.choice([old, 2 * old, 2 * old + 1, 1, (old + 1) // 2]) for old in shape[1:3]]
    return resize.resized(draw, shape, size, draw.choice(resize.USUAL_ALIGNMENTS))


@anywhere("DEPTH_TO_SPACE SPACE_TO_DEPTH")
def any_blocks(draw: Draw) -> Arguments:
    (batches, height, width, channels), block = any_shape(draw, 4), draw.randint(1, 3)
    spread, deep = (block, 1) if draw.operator == "SPACE_TO_DEPTH" else (1, block**2)
    nchw = draw.choice([None, None, True])
    shape = image(batches, height * spread, width * spread, channels * deep, nchw)
    return dict(input=tensor(*shape), block=block, nchw=nchw)
