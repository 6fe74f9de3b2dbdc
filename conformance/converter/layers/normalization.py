"""Normalizations. An axis counts from the front."""

from conformance.converter.layers.elementwise import SameShape


class Softmax(SameShape, frozen=True):
    axis: int
    beta: float
    logarithmic: bool = False


class L2Normalization(SameShape, frozen=True):
    axis: int


class LocalResponseNormalization(SameShape, frozen=True):
    axis: int
    radius: int
    bias: float
    alpha: float
    beta: float


class InstanceNormalization(SameShape, frozen=True):
    gamma: float
    beta: float
    epsilon: float
    nchw: bool = False
