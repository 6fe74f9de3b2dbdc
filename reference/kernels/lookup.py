"""Selection by index, by key, by hash or by chance."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from reference.hal import Array, Constraint, require
from reference.kernels._common import in_range, rows_of
from reference.kernels._extents import axis_of, require_shapes
from reference.kernels._farmhash import fingerprint64
from reference.kernels.base import Effect, Op, Tensor, kernel

SPARSE_WITHOUT_OFFSETS, DENSE, SPARSE = 1, 2, 3


def look_up(op: Op, table: Tensor, indices: Tensor, axis: int) -> Tensor:
    """The table's slices at these indices along an axis. An index out of range makes the model invalid."""
    op.check(in_range(indices, table.shape[axis]), Constraint.INDEX_IN_RANGE)
    return jnp.take(table, indices, axis, mode="clip")


@kernel("GATHER", Effect.COPIES)
def gather(op: Op) -> Tensor:
    return look_up(op, op.input, op.indices, axis_of(op.axis, op.input.ndim))


@kernel("EMBEDDING_LOOKUP", Effect.COPIES)
def embedding_lookup(op: Op) -> Tensor:
    return look_up(op, op.values, op.lookups, 0)


@kernel("HASHTABLE_LOOKUP", Effect.COPIES, stored=True)
def hashtable_lookup(op: Op) -> list[Tensor]:
    """A miss gives stored zeros, as in Android."""
    require_shapes(op, keys=op.values.shape[:1])
    op.undefined_if(op.keys[1:] <= op.keys[:-1])
    matches = op.lookups[:, None] == op.keys
    hits = matches.any(1)
    rows = rows_of(op.values, matches.argmax(1))
    if op.encoding["values"].zero_point:
        op.undefined_if(~hits)  # the HAL's "zero values" may as well be the zero point
    return [jnp.where(lax.expand_dims(hits, range(1, rows.ndim)), rows, 0), hits]


@kernel("LSH_PROJECTION", stored=True)
def lsh_projection(op: Op) -> Tensor:
    """Each seed gives one bit: the sign of the weighted sum of the fingerprints of the input's rows."""
    functions, bits = op.seeds.shape
    require_shapes(op, weights=op.input.shape[:1])
    spare_bits = 0 if op.projection == DENSE else (int(functions) - 1).bit_length()
    detail = f"a signature of {bits} bits and its hash function's number do not fit in 32 bits"
    require(bits + spare_bits <= 32 or op.projection == DENSE, Constraint.OUTPUT_SIZE, detail)
    op.optional_if((op.weights is None) == (op.projection == DENSE) or bits > 32)
    scores = fingerprints(op.seeds.astype(jnp.float32), op.input.astype(op.encoding["input"].type.dtype))
    signs = (scores if op.weights is None else scores * op.weights).sum(-1) > 0
    if op.projection == DENSE:
        return signs.ravel()
    signatures = (signs << jnp.arange(bits)[::-1]).sum(-1)
    has_offsets = op.projection == SPARSE
    return signatures + (jnp.arange(functions) << bits) * has_offsets


def fingerprints(seeds: Tensor, rows: Tensor) -> Tensor:
    """FarmHash of each seed's bytes followed by each row's, as signed numbers."""
    shape = (*seeds.shape, rows.shape[0], 2)

    def bytes_by_row(array: Array) -> Array:
        return np.frombuffer(array.tobytes(), np.uint8).reshape(len(array), array[:1].nbytes)

    def on_host(seeds: Any, rows: Any) -> Array:
        seeds, rows = bytes_by_row(np.asarray(seeds).ravel()), bytes_by_row(np.asarray(rows))
        messages = np.hstack([seeds.repeat(len(rows), axis=0), np.tile(rows, (len(seeds), 1))])
        return fingerprint64(messages).astype("<u8").view("<u4").reshape(shape)

    # The callback's thread may not have 64-bit types enabled, so each hash comes back in halves.
    halves = jax.pure_callback(on_host, jax.ShapeDtypeStruct(shape, np.uint32), seeds, rows)
    return lax.bitcast_convert_type(halves, jnp.int64).astype(jnp.float64)


@kernel("RANDOM_MULTINOMIAL")
def random_multinomial(op: Op) -> Tensor:
    """The HAL names no generator, so only the distribution is specified."""
    require_shapes(op, seeds=[2])
    key = jax.random.wrap_key_data(op.seeds.astype(jnp.uint32), impl="threefry2x32")
    thresholds = jnp.cumsum(jax.nn.softmax(op.logits), 1)[:, None, :-1]
    return (jax.random.uniform(key, (op.logits.shape[0], op.samples, 1)) >= thresholds).sum(-1)
