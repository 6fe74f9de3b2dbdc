"""The conversation with the C++ worker.

A line holds commands, separated by `;`, and has one reply: `ok` and the last command's results, or a status and a
message. A command is `Name key=value ...`. A value is a number, a name, a list with commas, or a tensor:
`type:shape:scales:zero point:channel axis:hexadecimal bytes`. In a shape, `?` is an unknown extent and `*` an unknown
rank. `Run`, `Drop`, `Version` and any refusal end a network, and the next line begins a new one.
"""

from cases.case import Status
from conformance.converter import Unsupported
from conformance.runtimes.child import Child, JobFailed
from reference.hal import Operand, OperandType, Shape

MAX_RANK = 5
DATA_TYPES = {
    OperandType.INT32: "Signed32",
    OperandType.TENSOR_INT32: "Signed32",
    OperandType.TENSOR_FLOAT32: "Float32",
    OperandType.TENSOR_FLOAT16: "Float16",
    OperandType.TENSOR_BOOL8: "Boolean",
    OperandType.TENSOR_QUANT8_ASYMM: "QAsymmU8",
    OperandType.TENSOR_QUANT8_ASYMM_SIGNED: "QAsymmS8",
    OperandType.TENSOR_QUANT8_SYMM: "QSymmS8",
    OperandType.TENSOR_QUANT8_SYMM_PER_CHANNEL: "QSymmS8",
    OperandType.TENSOR_QUANT16_SYMM: "QSymm16",
}


class Worker(Child):
    """The C++ program that holds the network."""

    def send(self, *commands: str) -> list[str]:
        """Send one line of commands, and give the last one's results. Raises JobFailed."""
        reply = self.ask(";".join(commands).encode())
        status, *words = reply.decode(errors="replace").split(" ")
        if status != Status.OK:
            raise JobFailed(Status(status), " ".join(words).strip())
        return words


def command(name: str, **fields: object) -> str:
    """One command's text. A field that is None is left out."""
    pairs = (f"{key}={_value(value)}" for key, value in fields.items() if value is not None)
    return " ".join([name, *pairs])


def tensor_text(tensor: Operand) -> str:
    """A tensor as the worker reads it. Raises Unsupported for a type or a rank that Arm NN lacks."""
    if tensor.type not in DATA_TYPES:
        raise Unsupported(f"Arm NN has no {tensor.type}")
    channels = tensor.channel_quant
    scales, axis = (channels.scales, channels.axis) if channels else (tensor.scale, "")
    data = "" if tensor.data is None else tensor.data.tobytes().hex()
    return f"{DATA_TYPES[tensor.type]}:{shape_text(tensor.shape)}:{_value(scales)}:{tensor.zero_point}:{axis}:{data}"


def shape_text(shape: Shape) -> str:
    """A shape as the worker reads it, such as `1,?,3`. Raises Unsupported for a rank that Arm NN lacks."""
    if shape is None:
        return "*"
    if len(shape) > MAX_RANK:
        raise Unsupported(f"Arm NN has no tensors of rank {len(shape)}")
    return ",".join("?" if extent is None else str(extent) for extent in shape)


def parse_shape(text: str) -> Shape:
    """The inverse of `shape_text`."""
    if text == "*":
        return None
    return tuple(None if extent == "?" else int(extent) for extent in text.split(",") if extent)


def _value(value: object) -> str:
    if isinstance(value, Operand):
        return tensor_text(value)
    if isinstance(value, tuple | list):
        return ",".join(map(_value, value))
    return str(int(value) if isinstance(value, int) else value)
