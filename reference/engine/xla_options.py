"""The options with which XLA compiles kernels. They are debug options, which any release of jaxlib may drop."""

from functools import cache
from typing import Any

import jax
import numpy as np

# The algebraic simplifier turns a division into a multiplication, which rounds differently. Constant folding
# interprets what it folds, which takes seconds for a large window. Rewriting a sum as a tree doubles the time to
# compile it, for an accuracy that float64 has no need of.
# Without the simplifier, YNNPACK segfaults on some long reductions, so it gets only products and convolutions.
EXACT: dict[str, Any] = {
    "xla_disable_hlo_passes": "algsimp,constant_folding,tree_reduction_rewriter",
    "xla_cpu_experimental_ynn_fusion_type": (
        "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT,LIBRARY_FUSION_TYPE_INDIVIDUAL_CONVOLUTION"
    ),
}
# These make compiling for a CPU several times faster, and the compiled code slower.
UNOPTIMIZED: dict[str, Any] = {
    "xla_backend_optimization_level": 0,
    "xla_cpu_use_fusion_emitters": False,
    "xla_cpu_parallel_codegen_split_count": 1,
    "xla_cpu_opt_preset": "CPU_OPT_PRESET_FAST_COMPILE",
}
# In a whole network, XLA's own convolutions take two thirds of the time of YNNPACK's.
# Requantizing takes a third less in the widest vectors.
WHOLE_MODEL: dict[str, Any] = {"xla_cpu_experimental_ynn_fusion_type": "", "xla_cpu_prefer_vector_width": 512}


@cache
def compiler_options(optimized: bool) -> dict[str, Any]:
    """The options for `jax.jit`, for one kernel or a few."""
    return accepted(EXACT if optimized or jax.default_backend() != "cpu" else EXACT | UNOPTIMIZED)


def accepted(wanted: dict[str, Any]) -> dict[str, Any]:
    """Those of the options that the installed jaxlib does not reject."""
    if _accepts(wanted):
        return wanted
    return {name: value for name, value in wanted.items() if _accepts({name: value})}


def _accepts(options: dict[str, Any]) -> bool:
    try:
        jax.jit(lambda x: x, compiler_options=options).lower(np.float32(0)).compile()
    except jax.errors.JaxRuntimeError:
        return False
    return True
