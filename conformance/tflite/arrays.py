"""The .npz file that goes with a .tflite model: its inputs, and its right outputs with their tolerances."""

import io
from collections.abc import Iterable
from typing import Any

import numpy as np

from cases.case import Output
from reference.hal import Array


def as_npz(inputs: Iterable[Array], outputs: Iterable[Output]) -> bytes:
    arrays: dict[str, Any] = {f"input_{number}": array for number, array in enumerate(inputs)}
    for number, output in enumerate(outputs):
        if output.data is not None and (limits := output.tolerance):
            arrays |= {f"output_{number}": output.data, f"tolerance_{number}": np.array([limits.atol, limits.rtol])}
    np.savez_compressed(packed := io.BytesIO(), **arrays)
    return packed.getvalue()
