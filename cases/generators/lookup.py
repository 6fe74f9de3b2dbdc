"""Selection by index, by key, by hash or by chance."""

from collections.abc import Sequence

from cases.authoring.examples import TensorSpec, constant, tensor
from cases.authoring.generator import EITHER, EVERY_AXIS, Arguments, Draw, corner, generator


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


@generator("RANDOM_MULTINOMIAL", samples=(1, 7, 600), classes=(1, 4))
def random_multinomial(draw: Draw, samples: int, classes: int) -> Arguments:
    seeds = constant(given=draw.pair(1, 999))
    return dict(logits=tensor(draw.randint(1, 3), classes, low=-2, high=2), samples=samples, seeds=seeds)
