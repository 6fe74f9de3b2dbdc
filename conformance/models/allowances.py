"""How far a target may be from LiteRT's reference kernels. docs/models.md states these limits."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from conformance.models.inputs import nearest_operand
from conformance.models.oracle import Oracle, Values
from conformance.tflite.importing.flatbuffer import FileOperator
from conformance.tflite.importing.registry import SCALE_BLIND
from conformance.tflite.names import hal_name
from reference.hal import Array
from reference.solution import ANDROID_FLOAT16, EXACT, Contract, Tolerance, root_mean_square

FLOAT32_SHARE, HYBRID_SHARE, USUAL_TERMS = 1e-5, 0.01, 256
STEPS_OF_A_16_BIT_FUNCTION = 8
TRIALS, TRIALS_IF_FEW, FEW = 4, 8, 64
"""How many disturbed runs measure the spread of an output, which shows less in one of few elements."""
ROUGH = ("AVERAGE_POOL_2D", "RESIZE_BILINEAR")
MOVERS = (
    *(name for name in SCALE_BLIND if name not in ROUGH),
    *("CONCATENATION", "GATHER_ND", "BROADCAST_TO", "DYNAMIC_UPDATE_SLICE", "REVERSE_SEQUENCE", "FILL", "DENSIFY"),
    *("READ_VARIABLE", "ASSIGN_VARIABLE", "VAR_HANDLE", "CALL_ONCE"),
)
LINEAR = (
    *("ADD", "SUB", "MUL", "QUANTIZE", "CONCATENATION", "MEAN", "SUM", "AVERAGE_POOL_2D", "RELU", "RELU6"),
    *("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL"),
)
RANDOM = ("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM_INT", "MULTINOMIAL")


class Allowances:
    """An operator has a limit of its own. What it passes on is measured, by runs in which each errs by that much."""

    def __init__(self, oracle: Oracle, contract: Contract) -> None:
        self.oracle, self.contract, self.graph = oracle, contract, oracle.graph

    def of(
        self, positions: Sequence[int], outputs: Sequence[int], runs: Sequence[Values]
    ) -> list[list[Tolerance | None]]:
        """For each run and output. None where no one value is right. Raises LitertFailed."""
        operators = [self.graph.operators[position] for position in positions]
        writers = {index: each for each in operators for index in each.outputs}
        right = self.oracle.walk(positions, runs, self.oracle.alone)
        is_finite = all(np.isfinite(run[index]).all() for run in right for index in writers if index in run)
        if not is_finite or any(each.builtin in RANDOM for each in operators):
            return [[None] * len(outputs)] * len(runs)
        inexact = [each for each in operators if each.builtin not in MOVERS or self._rescales(each)]
        spreads = self.contract.is_half or any(map(self._is_hybrid, inexact)) or (inexact and operators[1:])
        changes = np.zeros((len(runs), len(outputs)))
        random, fewest = np.random.default_rng(0), min((right[0][index].size for index in outputs), default=FEW)
        for _ in range(TRIALS if fewest >= FEW else TRIALS_IF_FEW) if spreads else ():
            disturbed = self.oracle.walk(positions, runs, partial(self._disturbed, positions, random))
            found = [
                [_change(one[at], other[at]) for at in outputs] for one, other in zip(right, disturbed, strict=True)
            ]
            changes = np.maximum(changes, found)
        return [
            [self._widened(writers.get(at), at, run, change) for at, change in zip(outputs, some, strict=True)]
            for run, some in zip(right, changes.tolist(), strict=True)
        ]

    def _widened(self, writer: FileOperator | None, index: int, run: Values, change: float) -> Tolerance | None:
        own, is_float = self._own(writer, index, run) if writer else self._stored(run[index]), _is_float(run[index])
        if not math.isfinite(change) or (change and not (is_float or self.graph.tensors[index].scales)):
            return None
        return Tolerance(own.atol + change * (3 if is_float else 2), own.rtol)

    def _own(self, operator: FileOperator, index: int, run: Values) -> Tolerance:
        """The limit for one result of an operator whose inputs are exact."""
        tensor, values = self.graph.tensors[index], run[index]
        read = [self.graph.tensors[at] for at in operator.inputs if at in self.graph.tensors]
        name, first = hal_name(operator.builtin), nearest_operand(read[0] if read else tensor)
        promised = self.contract.accuracy_of(name, first, nearest_operand(tensor))
        depth = math.sqrt(sum(1 for _ in self.oracle.wiring.nested(operator)))
        if operator.builtin in MOVERS and not self._rescales(operator):
            own = self._stored(values)
        elif _is_float(values):
            sizes = (
                run[at].size if at in run else math.prod(self.graph.tensors[at].shape)
                for at in operator.inputs
                if at >= 0
            )
            terms = max(sizes, default=1) / max(values.size, 1)
            share = self._stored(values).rtol or FLOAT32_SHARE * max(1, math.sqrt(terms / USUAL_TERMS))
            usual = root_mean_square(values.astype(np.float64)) if values.size else 0
            atol = share * (1 + usual) + HYBRID_SHARE * usual * self._is_hybrid(operator)
            own = Tolerance(atol * depth, share * depth)
        else:
            steps = STEPS_OF_A_16_BIT_FUNCTION if values.itemsize > 1 and operator.builtin not in LINEAR else 1
            own = Tolerance(math.ceil(steps * depth)) if tensor.scales else EXACT
        if not promised:
            return own
        return own.or_within(
            Tolerance(promised.atol or 0, promised.rtol or 0) if _is_float(values) else Tolerance(promised.steps or 0)
        )

    def _stored(self, values: Array) -> Tolerance:
        is_half = values.dtype == np.float16 or (self.contract.is_half and _is_float(values))
        return ANDROID_FLOAT16 if is_half else EXACT

    def _disturbed(
        self, positions: Sequence[int], random: np.random.Generator, operator: FileOperator, runs: list[Values]
    ) -> Values:
        """An operator's results as another right implementation might give them. The last are left as they come."""
        fed, is_hybrid = {}, self._is_hybrid(operator)
        for index in (index for index in operator.inputs if index in runs[-1]):
            if _is_float(values := runs[-1][index]) and (is_hybrid or self.contract.is_half):
                rounds = is_hybrid and index not in self.oracle.wiring.unpackers
                reach = np.abs(values).max(initial=0) / 254 if rounds else np.abs(values) * 2**-10
                fed[index] = _moved(values, reach, random)
        results = self.oracle.alone(operator, [*runs[:-1], runs[-1] | fed if fed else runs[-1]])
        runs[-1].update(results)
        for index, values in results.items():
            if not set(self.oracle.wiring.readers[index]).isdisjoint(positions):
                own = self._own(operator, index, runs[-1])
                reach = own.atol + own.rtol * np.abs(values.astype(np.float64))
                # A float's limit is several times its usual error, and a step is not.
                results[index] = (
                    _moved(values, reach / 4 if _is_float(values) else reach, random) if own.atol else values
                )
        return results

    def _is_hybrid(self, operator: FileOperator) -> bool:
        wiring = self.oracle.wiring
        return any(wiring.file.graph(number).is_hybrid(each) for number, each in wiring.nested(operator))

    def _rescales(self, operator: FileOperator) -> bool:
        tensors = (self.graph.tensors.get(index) for index in operator.inputs + operator.outputs)
        return len({(each.scales, each.zero_points) for each in tensors if each and each.scales}) > 1


def _is_float(values: Array) -> bool:
    return values.dtype.kind == "f"


def _moved(values: Array, reach: Array | float, random: np.random.Generator) -> Array:
    moved = values + reach * random.uniform(-1, 1, values.shape)
    info = np.finfo(values.dtype) if _is_float(values) else np.iinfo(values.dtype)
    return np.asarray(np.clip(moved if _is_float(values) else np.round(moved), info.min, info.max), values.dtype)


def _change(right: Array, disturbed: Array) -> float:
    if right.shape != disturbed.shape:
        return math.inf
    return float(np.abs(right.astype(np.float64) - disturbed).max(initial=0))
