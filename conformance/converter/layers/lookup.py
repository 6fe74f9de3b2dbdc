"""Selection by index, by key, by hash or by chance."""

from conformance.converter.dims import Dims, agreed, exactly, product, with_extent
from conformance.converter.layers.base import Layer
from reference.hal import Constraint, InvalidModel


class Gather(Layer, frozen=True):
    """Picks slices along an axis, which the indices' own axes replace."""

    axis: int

    def infer(self, input: Dims, indices: Dims) -> Dims:
        return with_extent(input, self.axis, *indices)


class HashtableLookup(Layer, frozen=True):
    """Gives the row of values for each key that is looked up, and whether it was found."""

    def infer(self, lookups: Dims, keys: Dims, values: Dims) -> list[Dims]:
        agreed("the numbers of keys and of values", keys[0], values[0])
        return [(lookups[0], *values[1:]), lookups]


class LshProjection(Layer, frozen=True):
    """Hashes the input. `seeds` is [functions, bits]; it gives each bit if `dense`, or else a number a function."""

    dense: bool
    adds_offsets: bool = False

    def infer(self, seeds: Dims, input: Dims, weights: Dims | None) -> Dims:
        agreed("the numbers of input rows and of weights", input[0], weights[0] if weights else None)
        if self.dense:
            return (product(*seeds),)
        functions, bits = seeds
        # More than 32 bits never fit, so the power need not be computed beyond that.
        if functions and bits and functions * 2 ** min(bits, 33) > 2**32:
            detail = f"the signatures of {functions} hash functions of {bits} bits each do not fit in 32 bits"
            raise InvalidModel(Constraint.OUTPUT_SIZE, detail)
        return (functions,)


class Multinomial(Layer, frozen=True):
    """Draws `samples` classes for each row of logits."""

    samples: int

    def infer(self, logits: Dims, seeds: Dims) -> Dims:
        exactly(seeds[0], 2, "the number of seeds")
        return logits[0], self.samples
