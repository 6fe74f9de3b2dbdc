"""Normalizations. An axis counts from the front."""

from conformance.converter.layers.elementwise import SameShape


class Softmax(SameShape, frozen=True):
    """The softmax of `beta` times the input along an axis, or its logarithm."""

    axis: int
    beta: float
    logarithmic: bool = False


class L2Normalization(SameShape, frozen=True):
    """Divides by the Euclidean norm along an axis."""

    axis: int


class LocalResponseNormalization(SameShape, frozen=True):
    """Divides by `(bias + alpha * sum of squares) ** beta`, summed over `radius` cells either way along an axis."""

    axis: int
    radius: int
    bias: float
    alpha: float
    beta: float


class InstanceNormalization(SameShape, frozen=True):
    """Standardizes each channel of each image, then scales by `gamma` and adds `beta`."""

    gamma: float
    beta: float
    epsilon: float
    nchw: bool = False
