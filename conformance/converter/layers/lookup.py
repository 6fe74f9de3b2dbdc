"""Selection by index, by key, by hash or by chance."""

from conformance.converter.dims import Dims, Sizes, agreed, product, with_extent
from conformance.converter.layers.base import Layer
from reference.hal import Constraint, require


class Gather(Layer, frozen=True):
    axis: int

    def infer(self, input: Dims, indices: Dims) -> Dims:
        return with_extent(input, self.axis, *indices)


class HashtableLookup(Layer, frozen=True):
    def infer(self, lookups: Dims, keys: Dims, values: Dims) -> list[Dims]:
        agreed("the numbers of keys and of values", keys[0], values[0])
        return [(lookups[0], *values[1:]), lookups]


class LshProjection(Layer, frozen=True):
    dense: bool
    adds_offsets: bool = False

    def infer(self, seeds: Dims, input: Dims, weights: Dims | None) -> Dims:
        Sizes().match((input[0], weights[0] if weights else None), "rows", "rows")
        if self.dense:
            return (product(*seeds),)
        functions, bits = seeds
        if functions and bits:
            require(
                functions * 2 ** min(bits, 33) <= 2**32,
                Constraint.OUTPUT_SIZE,
                f"{functions} signatures of {bits} bits",
            )
        return (functions,)


class Multinomial(Layer, frozen=True):
    samples: int

    def infer(self, logits: Dims, seeds: Dims) -> Dims:
        agreed("the number of seeds and 2", seeds[0], 2)
        return logits[0], self.samples
