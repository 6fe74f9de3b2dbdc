"""Selection by index, by key, by hash or by chance."""

from reference.hal.enums import Hal
from reference.hal.signature import ANY_RANK, Content, Feature, Fixed, Role, Typing
from reference.hal.signatures._terms import (
    AXIS,
    F16,
    F32,
    FLOATS,
    I32,
    NUMBERS,
    POSITIVE,
    Q8,
    Q8_SIGNED,
    define,
    form,
    indices,
    integer,
    one_of,
    output,
    tensor,
    types,
)

LOOKUPS, VALUES = indices("lookups"), tensor("values", ANY_RANK[1:])

define(
    "GATHER",
    Hal.V1_2,
    NUMBERS,
    form([tensor("input"), AXIS, indices("indices", ANY_RANK)], output(like="input")),
)
define(
    "EMBEDDING_LOOKUP",
    Hal.V1_0,
    types(F32) + types(I32, Q8, since=Hal.V1_2) + types(F16, Q8_SIGNED, since=Hal.V1_3),
    form([LOOKUPS, VALUES], output(like="values")),
)
define(
    "HASHTABLE_LOOKUP",
    Hal.V1_0,
    types(F32, I32, Q8),
    form(
        [LOOKUPS, tensor("keys", 1, I32), VALUES], output(like="values"), tensor("hits", 1, Q8, quantization=Fixed(1.0))
    ),
)
define(
    "LSH_PROJECTION",
    Hal.V1_0,
    [Typing(seeds, filter=hashed) for seeds in (F32, F16) for hashed in (I32, F32, F16, Q8)],
    form(
        [
            tensor("seeds", 2),
            tensor("input", type=Role.FILTER),
            tensor("weights", 1, optional=True, content=Content.DECISIVE),
            integer("projection", one_of(1, 2, 3)),
        ],
        output(1, type=I32),
    ),
    Feature("a sparse projection with offsets", Hal.V1_2, lambda op: op.projection == 3),
)
define(
    "RANDOM_MULTINOMIAL",
    Hal.V1_2,
    FLOATS,
    form(
        [tensor("logits", 2), integer("samples", POSITIVE), tensor("seeds", 1, I32)],
        output(2, type=I32, specified=False, sampled_from="logits"),
    ),
)
