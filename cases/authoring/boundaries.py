"""Generators of extents around the sizes by which hardware tiles and vectorizes an axis."""

import itertools
import random
from collections.abc import Callable, Iterator, Sequence

from cases.authoring.covering import dealt
from cases.authoring.generator import Combination, Function, Generator
from cases.authoring.layers import is_unrelaxed, plain_registrar

VECTORS, TILES = (4, 8, 16), (32, 64, 128, 256)
BELOW, AT, ABOVE = SIDES = (-1, 0, 1)
PAST_THEM_ALL = TILES[-1] + ABOVE
"""It is a multiple of no tile and larger than any, so it is the extent that shows most faults."""
FAR_PAST = (513, 1025, 2049, 4097)
FEW = (2, 3)
SMALL = {"batches": (1, 1, 2), "along": (2, 3, 5)}
"""The extents of an axis that is not at a boundary, where they are not 1 to 3."""
IMAGE = "batches height width channels"
AROUND_AN_AXIS = "outer along inner"
ACCELERATED = """
    ADD SUB MUL MAXIMUM MINIMUM PRELU CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV_2D FULLY_CONNECTED AVERAGE_POOL_2D
    MAX_POOL_2D MEAN SOFTMAX LOGISTIC TANH RELU RELU6 HARD_SWISH QUANTIZE CONCATENATION SPLIT PAD RESHAPE TRANSPOSE
    STRIDED_SLICE DEPTH_TO_SPACE SPACE_TO_DEPTH RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR
"""
"""The operators for which most accelerators have kernels of their own."""
SLOW_TO_COMPILE = """
    BOX_WITH_NMS_LIMIT GENERATE_PROPOSALS DETECTION_POSTPROCESSING HEATMAP_MAX_KEYPOINT ROI_ALIGN ROI_POOLING LSTM
    UNIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_LSTM QUANTIZED_16BIT_LSTM QUANTIZED_LSTM
    BIDIRECTIONAL_SEQUENCE_RNN RANDOM_MULTINOMIAL
"""
"""An example of these costs the reference as much as ten of another operator, so a round has only a few."""


class Boundaries(Generator):
    """Its choices are the extents of named axes. One lies by a tile's size, one by a vector's, and the rest are small.

    Each axis comes below, at and above both kinds of boundary. The seed decides which ones it meets, and in which type.
    """

    @property
    def is_accelerated(self) -> bool:
        return self.operator in ACCELERATED.split()

    def combinations(self, rng: random.Random) -> Iterator[Combination]:
        typings = dealt(self.typings, rng)
        if self.operator in SLOW_TO_COMPILE.split():
            yield from (Combination(extents, [next(typings)]) for extents in self._one_on_each_side(rng))
            return
        yield from (Combination(extents, [next(typings)]) for extents in self._around_each_boundary(rng))
        yield from self._past_them_all(rng)
        if self.is_accelerated:
            yield from (Combination(extents, [next(typings)]) for extents in self._on_each_axis(FAR_PAST, FEW, rng))

    def _around_each_boundary(self, rng: random.Random) -> Iterator[list[int]]:
        for side, vector_side in zip(SIDES, rng.sample(SIDES, len(SIDES)), strict=True):
            tiles = [tile + side for tile in TILES if tile + side != PAST_THEM_ALL]
            yield from self._on_each_axis(tiles, [vector + vector_side for vector in VECTORS], rng)

    def _past_them_all(self, rng: random.Random) -> Iterator[Combination]:
        """Each axis and each type gets there. For an accelerated operator, each axis does in each type."""
        longest = list(self._on_each_axis([PAST_THEM_ALL], FEW, rng))
        typings = [each for each in self.typings if is_unrelaxed(*each)]
        rng.shuffle(typings)
        for number, extents in enumerate(longest):
            share = typings[number % len(typings) :: len(longest)]
            yield Combination(extents, typings if self.is_accelerated else share)

    def _one_on_each_side(self, rng: random.Random) -> Iterator[list[int]]:
        tiles = [rng.choice(TILES) + BELOW, rng.choice(TILES) + AT, PAST_THEM_ALL]
        vectors = [rng.choice(VECTORS) + side for side in SIDES]
        return itertools.islice(self._on_each_axis(tiles, vectors, rng), len(SIDES))

    def _on_each_axis(self, large: Sequence[int], middling: Sequence[int], rng: random.Random) -> Iterator[list[int]]:
        """Extents for all the axes, until each axis has had one of either list and each listed extent has occurred."""
        axes = rng.sample(list(self.choices), len(self.choices))
        turns = zip(itertools.pairwise(itertools.cycle(axes)), dealt(large, rng), dealt(middling, rng), strict=False)
        for (first, second), *extents in itertools.islice(turns, max(len(axes), len(large), len(middling))):
            special = dict(zip((first, second), extents, strict=True))
            yield [special.get(axis) or rng.choice(small) for axis, small in self.choices.items()]


def boundaries(operators: str, axes: str) -> Callable[[Function], Function]:
    """Examples at the boundaries of two or more axes. The function gets the extent of each, by its name."""
    small = {axis: SMALL.get(axis, (1, 2, 3)) for axis in axes.split()}
    return plain_registrar(operators, small, Boundaries)
