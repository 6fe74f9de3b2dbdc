"""Arithmetic on shapes, which a converter leaves in the file and which is constant once the inputs' sizes are known.

Values are float64 arrays, and NaN stands for an extent that is not known.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from reference.hal import Array

LARGEST = 1024
"""A constant with more elements is data, and no shape."""


def _strided_slice(options: dict[str, Any], x: Array, begin: Array, end: Array, strides: Array) -> Array:
    if options["ellipsis_mask"] or options["offset"]:
        raise ValueError("not folded")
    index: list[Any] = []
    for axis, (first, last, stride) in enumerate(zip(*map(_integers, (begin, end, strides)), strict=True)):
        is_new, is_shrunk, from_start, to_end = (
            options[f"{name}_mask"] >> axis & 1 for name in ("new_axis", "shrink_axis", "begin", "end")
        )
        if is_new or is_shrunk:
            index.append(None if is_new else 0 if from_start else first)
        else:
            index.append(slice(None if from_start else first, None if to_end else last, stride))
    return np.asarray(x[tuple(index)])


def _slice(_: dict[str, Any], x: Array, begin: Array, size: Array) -> Array:
    bounds = zip(_integers(begin), _integers(size), strict=True)
    return x[tuple(slice(first, None if length < 0 else first + length) for first, length in bounds)]


def _range(_: dict[str, Any], start: Array, limit: Array, delta: Array) -> Array:
    if not abs((limit - start) / delta) <= LARGEST:
        raise ValueError("not folded")
    return np.arange(start.item(), limit.item(), delta.item())


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda options, x, axes: function(x, tuple(set(_integers(axes))), keepdims=bool(options["keep_dims"]))


def _integers(values: Array) -> list[int]:
    return [int(value) for value in values.flat]


FOLDS: dict[str, Callable[..., Any]] = {
    "ADD": lambda _, a, b: a + b,
    "SUB": lambda _, a, b: a - b,
    "MUL": lambda _, a, b: a * b,
    "DIV": lambda _, a, b: a / b,
    "FLOOR_DIV": lambda _, a, b: a // b,
    "FLOOR_MOD": lambda _, a, b: a % b,
    "MAXIMUM": lambda _, a, b: np.maximum(a, b),
    "MINIMUM": lambda _, a, b: np.minimum(a, b),
    "NEG": lambda _, x: -x,
    "FLOOR": lambda _, x: np.floor(x),
    "CEIL": lambda _, x: np.ceil(x),
    "CAST": lambda _, x: x,
    "SUM": _reduction(np.sum),
    "REDUCE_PROD": _reduction(np.prod),
    "REDUCE_MAX": _reduction(np.max),
    "REDUCE_MIN": _reduction(np.min),
    "PACK": lambda options, *pieces: np.stack(pieces, options["axis"]),
    "UNPACK": lambda options, x: list(np.moveaxis(x, options["axis"], 0)),
    "CONCATENATION": lambda options, *pieces: np.concatenate(pieces, options["axis"]),
    "SPLIT": lambda options, axis, x: np.split(x, min(options["num_splits"], LARGEST), int(axis.item())),
    "GATHER": lambda options, x, indices: x.take(np.reshape(_integers(indices), indices.shape), options["axis"]),
    "RESHAPE": lambda _, x, shape: x.reshape(_integers(shape)),
    "EXPAND_DIMS": lambda _, x, axis: np.expand_dims(x, int(axis.item())),
    "SQUEEZE": lambda options, x: x.squeeze(options["squeeze_dims"] or None),
    "TRANSPOSE": lambda _, x, order: x.transpose(_integers(order)),
    "STRIDED_SLICE": _strided_slice,
    "SLICE": _slice,
    "RANGE": _range,
}
TYPES = ("INT32", "INT64", "FLOAT32")


def folded(builtin: str, options: dict[str, Any], inputs: Sequence[Array], type: str) -> list[Array] | None:
    """An operator's results, which have this type, or None if it cannot be folded."""
    has_extras = options.get("fused_activation_function") or options.get("batch_dims")
    if builtin not in FOLDS or type not in TYPES or has_extras:
        return None
    try:
        with np.errstate(all="ignore"):
            results = FOLDS[builtin](options, *inputs)
            arrays = [_as_held(each, type) for each in (results if isinstance(results, list) else [results])]
    except (ValueError, TypeError, IndexError, OverflowError):  # left to the operator's importer
        return None
    return None if any(each.size > LARGEST or np.isinf(each).any() for each in arrays) else arrays


def _as_held(values: Array, type: str) -> Array:
    return np.asarray(values.astype(np.float32) if type == "FLOAT32" else np.trunc(values), np.float64)
