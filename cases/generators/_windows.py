"""Geometry for the operators that slide a window."""

from collections.abc import Sequence
from typing import NamedTuple

from cases.authoring.generator import Arguments, Draw
from reference.hal import Padding

EXPLICIT = None
PADDINGS = (EXPLICIT, Padding.SAME, Padding.VALID, Padding.NONE)
FITS = ("roomy", "snug", "pointwise", "skipping")
"""The window is smaller than the input, as large as it, one cell, or smaller than its stride."""

USUAL_PADDINGS = PADDINGS[:3]
SQUARE_WINDOWS = [(taps, stride) for taps in (1, 2, 3, 5, 7) for stride in (1, 2)]

SWEPT = dict(
    size=range(1, 7),
    taps=range(1, 5),
    stride=range(1, 4),
    padding=(Padding.SAME, Padding.VALID, (0, 1), (1, 0), (2, 1)),
)


class Axis(NamedTuple):
    size: int
    taps: int
    stride: int
    dilation: int = 1
    pads: tuple[int, int] = (0, 0)

    @property
    def span(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    @property
    def is_disputed(self) -> bool:
        """Android's division rounds this negative extent up to 0, where the reference refuses it."""
        return -self.stride < self.size + sum(self.pads) - self.span + self.stride < 0


def draw_axes(draw: Draw, padding: Padding | None, fit: str, dilated: bool = False) -> tuple[Axis, Axis]:
    """Rows and columns that differ in every parameter that the fit leaves free."""
    taps = {"pointwise": [1, 1], "skipping": draw.pair(1, 2)}.get(fit) or draw.pair(2, 4)
    strides = draw.pair(3, 4) if fit == "skipping" else draw.pair(1, 3)
    dilations = draw.pair(1, 3) if dilated else [1, 1]
    axes = []
    for axis, room in zip(map(Axis, (0, 0), taps, strides, dilations), draw.pair(1, 5), strict=True):
        pads = (draw.randrange(axis.taps), draw.randrange(axis.taps)) if padding is EXPLICIT else (0, 0)
        snug = draw.randint(1, axis.span) if padding == Padding.SAME else max(1, axis.span - sum(pads))
        axes.append(axis._replace(size=snug if fit == "snug" else axis.span + room, pads=pads))
    return axes[0], axes[1]


def usual_axis(draw: Draw, size: int, taps: int, stride: int, padding: Padding | None, dilation: int = 1) -> Axis:
    """Explicit padding is half a window on both sides, as PyTorch pads, or a cell less before, as TensorFlow does."""
    axis = Axis(size, taps, stride, dilation)
    half = axis.span // 2 if padding is EXPLICIT else 0
    return axis._replace(pads=(max(0, half - draw.choice([0, 0, 1])), half))


def roomy_axes(
    draw: Draw, taps: Sequence[int], strides: Sequence[int], padding: Padding | None, dilation: int = 1
) -> tuple[Axis, Axis]:
    """Rows and columns with room for a few steps of a window. Its last step need not reach their end."""
    steps = (3, 5) if min(taps) < 5 else (2, 3)
    rows, columns = (
        usual_axis(
            draw, (cells - 1) * dilation + draw.randint(stride + 1, most * stride), cells, stride, padding, dilation
        )
        for cells, stride, most in zip(taps, strides, steps, strict=True)
    )
    return rows, columns


def axes_over(draw: Draw, height: int, width: int, padding: Padding | None) -> tuple[Axis, Axis]:
    """One of the commonest windows, cut down where the image is too small for it."""
    taps, stride = draw.choice([(1, 1), (2, 2), (3, 1), (3, 1), (3, 2)])
    rows, columns = (usual_axis(draw, size, min(taps, size), stride, padding) for size in (height, width))
    return rows, columns


def oversized(draw: Draw, along_rows: bool, strides_short: int, dilated: bool = False) -> tuple[Axis, Axis]:
    """A window that overshoots its input, along one axis, by whole strides: by one, the output is just empty."""
    stride, dilation = draw.randint(1, 2), 2 if dilated else 1
    over = Axis(0, stride * strides_short + draw.randint(1, 2), stride, dilation)
    over, fitting = over._replace(size=over.span - stride * strides_short), Axis(draw.randint(3, 4), 2, 1)
    return (over, fitting) if along_rows else (fitting, over)


def swept_axes(
    draw: Draw, size: int, taps: int, stride: int, padding: Padding | tuple[int, int], dilation: int = 1
) -> tuple[Axis, Axis, Padding | None]:
    """One axis, rows or columns by chance, takes the swept values."""
    scheme, pads = (padding, (0, 0)) if isinstance(padding, Padding) else (EXPLICIT, padding)
    rows, columns = draw.sample([Axis(size, taps, stride, dilation, pads), Axis(3, 2, 1)], 2)
    return rows, columns, scheme


def sliding(rows: Axis, columns: Axis, padding: Padding | None) -> Arguments:
    sides = zip(("pad_top", "pad_bottom", "pad_left", "pad_right"), rows.pads + columns.pads, strict=True)
    return dict(sides if padding is EXPLICIT else {"padding": padding}, stride_h=rows.stride, stride_w=columns.stride)
