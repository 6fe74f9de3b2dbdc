"""The operators that TFLite and the HAL call by different names."""

HAL_NAMES = {
    "ARG_MAX": "ARGMAX",
    "ARG_MIN": "ARGMIN",
    "PADV2": "PAD_V2",
    "RELU_N1_TO_1": "RELU1",
    "SELECT": "SELECT",
    "SELECT_V2": "SELECT",
    "SUM": "REDUCE_SUM",
    "TRANSPOSE_CONV": "TRANSPOSE_CONV_2D",
}


def hal_name(builtin: str) -> str:
    return HAL_NAMES.get(builtin, builtin)


def builtin_name(operator: str) -> str:
    return next((builtin for builtin, name in HAL_NAMES.items() if name == operator), operator)
