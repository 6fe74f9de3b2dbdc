"""Whether random samples follow the distribution that they should."""

import math

import numpy as np

from cases.case import Case
from reference.encoding import decode
from reference.hal import SIGNATURES, Array, Operand, feed

# A fair sampler fails the test of its distribution about once in a billion times.
SURPRISE = math.log(2e9)


def sampling_fault(logits: Operand, samples: Array) -> str | None:
    """What is wrong with classes that were drawn from these logits, or None."""
    weights = np.exp(decode(logits) - decode(logits).max(1, keepdims=True))
    for row, (chances, drawn) in enumerate(
        zip(weights / weights.sum(1, keepdims=True), samples.reshape(len(weights), -1), strict=True)
    ):
        if not np.isin(drawn, np.flatnonzero(chances)).all():
            return f"[{row}] has a sample that is no possible class"
        surplus = np.bincount(drawn.astype(int), minlength=len(chances)) - len(drawn) * chances
        # Bernstein's bound on each class's count, and Dvoretzky, Kiefer and Wolfowitz's on their running total.
        allowed = np.sqrt(2 * len(drawn) * chances * (1 - chances) * SURPRISE) + 2 * SURPRISE / 3
        if (np.abs(surplus) > allowed).any() or np.abs(surplus.cumsum()).max() > math.sqrt(len(drawn) * SURPRISE / 2):
            worst = int(np.abs(surplus).argmax())
            return f"[{row}] is ill distributed: class {worst} is off by {surplus[worst]:+.0f} of {len(drawn)} samples"
    return None


def logits_sampled_into(case: Case, index: int) -> Operand | None:
    """The logits from which this output's classes are drawn, if it is random and they are given."""
    for operation in case.model.operations:
        signature = None if case.judge else SIGNATURES[operation.type]
        if signature and index in operation.outputs and (name := signature.forms[0].outputs[0].sampled_from):
            position = list(signature.parameters).index(name)
            logits = feed(case.model, case.inputs)[operation.inputs[position]]
            return None if logits.data is None else logits
    return None
