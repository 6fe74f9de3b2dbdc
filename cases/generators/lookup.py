"""Selection by index, by key, by hash or by chance."""

from collections.abc import Sequence
from dataclasses import replace

from cases.authoring.boundaries import AROUND_AN_AXIS, boundaries
from cases.authoring.examples import TensorSpec, constant, tensor
from cases.authoring.generator import EITHER, EVERY_AXIS, Arguments, Draw, corner, flaw, generator
from cases.authoring.layers import rare_layer
from cases.generators._signals import (
    around,
    logits,
)
from reference.hal import Constraint


def indices_into(draw: Draw, extent: int, shape: Sequence[int]) -> TensorSpec:
    """The last cell is always among them."""
    cells = draw.builder.random.randint(extent, size=shape)
    cells.flat[0] = extent - 1
    return tensor(given=cells, is_constant=draw.random() < 0.5)


@corner("GATHER", place=[*EVERY_AXIS, (5, 2)], index_rank=(1, 2))
def gather(draw: Draw, place: tuple[int, int], index_rank: int) -> Arguments:
    shape = draw.shape(place[0], largest=4)
    return dict(
        input=tensor(*shape), axis=place[1], indices=indices_into(draw, shape[place[1]], draw.shape(index_rank))
    )


@generator("EMBEDDING_LOOKUP", rank=range(2, 5))
def embedding_lookup(draw: Draw, rank: int) -> Arguments:
    shape = draw.shape(rank)
    return dict(lookups=indices_into(draw, shape[0], [draw.randint(1, 6)]), values=tensor(*shape))


@generator("HASHTABLE_LOOKUP", rank=range(2, 5), misses=EITHER)
def hashtable_lookup(draw: Draw, rank: int, misses: bool) -> Arguments:
    shape = draw.shape(rank)
    keys = sorted(draw.sample(range(-50, 50), shape[0]))
    lookups = draw.choices(keys, k=3) + ([-99, 123456] if misses else [])
    return dict(
        lookups=tensor(given=draw.sample(lookups, len(lookups))), keys=constant(given=keys), values=tensor(*shape)
    )


@generator("LSH_PROJECTION", projection=(1, 2, 3))
def lsh_projection(draw: Draw, projection: int) -> Arguments:
    shape = draw.shape(draw.randint(1, 3))
    weights = tensor(given=draw.choices([-2, -0.5, 1, 3], k=shape[0])) if projection == 2 else None
    return dict(seeds=constant(*draw.pair(1, 5)), input=tensor(*shape), weights=weights, projection=projection)


@corner("LSH_PROJECTION", seeds=[(1, 32), (2, 31), (4, 30)])
def widest_signatures(draw: Draw, seeds: tuple[int, int]) -> Arguments:
    return dict(seeds=constant(*seeds), input=tensor(2), projection=3)


@flaw("LSH_PROJECTION", Constraint.OUTPUT_SIZE, seeds=[(1, 33), (2, 32), (3, 31), (5, 30)])
def signatures_too_wide(draw: Draw, seeds: tuple[int, int]) -> Arguments:
    return widest_signatures(draw, seeds)


@generator("RANDOM_MULTINOMIAL", samples=(1, 7, 600), classes=(1, 4))
def random_multinomial(draw: Draw, samples: int, classes: int) -> Arguments:
    seeds = constant(given=draw.pair(1, 999))
    return dict(logits=tensor(draw.randint(1, 3), classes, low=-2, high=2), samples=samples, seeds=seeds)


@boundaries("GATHER", f"{AROUND_AN_AXIS} count")
def gather_at_boundaries(draw: Draw, outer: int, along: int, inner: int, count: int) -> Arguments:
    shape, axis = around(draw, outer, along, inner)
    return dict(input=tensor(*shape), axis=axis, indices=indices_into(draw, along, [count]))


@boundaries("EMBEDDING_LOOKUP", "rows columns count")
def embedding_at_boundaries(draw: Draw, rows: int, columns: int, count: int) -> Arguments:
    return dict(lookups=indices_into(draw, rows, [count]), values=tensor(rows, columns))


@rare_layer("GATHER EMBEDDING_LOOKUP", size=[(1000, 64), (33000, 4), (66000, 2)])
def vocabulary(draw: Draw, size: tuple[int, int]) -> Arguments:
    """The last word's index may need more than 15 or 16 bits."""
    table, words = constant(*size), replace(indices_into(draw, size[0], [24]), is_constant=False)
    return dict(input=table, axis=0, indices=words) if draw.operator == "GATHER" else dict(lookups=words, values=table)


@boundaries("HASHTABLE_LOOKUP", "rows columns count")
def hashtable_at_boundaries(draw: Draw, rows: int, columns: int, count: int) -> Arguments:
    keys = sorted(draw.sample(range(-5000, 5000), rows))
    lookups = [keys[-1], *draw.choices(keys, k=count - 1)]
    return dict(lookups=tensor(given=lookups), keys=constant(given=keys), values=tensor(rows, columns))


@boundaries("LSH_PROJECTION", "functions rows columns")
def projection_at_boundaries(draw: Draw, functions: int, rows: int, columns: int) -> Arguments:
    seeds = constant(functions, draw.randint(2, 4))
    return dict(seeds=seeds, input=tensor(rows, columns), weights=None, projection=draw.choice([1, 3]))


@boundaries("RANDOM_MULTINOMIAL", "batches classes samples")
def multinomial_at_boundaries(draw: Draw, batches: int, classes: int, samples: int) -> Arguments:
    return dict(logits=logits(draw, batches, classes), samples=samples, seeds=constant(given=draw.pair(1, 999)))
