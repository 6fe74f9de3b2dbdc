"""Recurrent layers. The cell layers here and in `lstm` take their weights by the HAL's names."""

from conformance.converter.dims import Dims, Sizes, product, quotient, total
from conformance.converter.layers.base import Layer
from reference.hal import Constraint, require

Named = dict[str, Dims | None]
"""Shapes by their operands' names. An omitted operand's is None."""


class Recurrent(Layer, frozen=True):
    """A cell applied once, or along a sequence in one direction or both."""

    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    activation: int
    time_major: bool = False
    merge_outputs: bool = False

    def __str__(self) -> str:
        fields = self.__struct_fields__[2:]  # all but the operands' names
        attributes = (f"{name}={getattr(self, name)}" for name in fields if getattr(self, name))
        return f"{type(self).__name__}({', '.join(attributes)})"

    def match_cell(self, given: Named, prefix: str, sizes: Sizes) -> Named:
        """Check one direction's tensors, and give the shapes of the outputs that are its own."""
        raise NotImplementedError

    def infer(self, *shapes: Dims | None) -> list[Dims | None]:
        given = dict(zip(self.input_names, shapes, strict=True))
        sizes = Sizes()
        is_sequence = len(given["input"] or ()) == 3
        if not is_sequence:
            leading = ["batches"]
        elif self.time_major:
            leading = ["steps", "batches"]
        else:
            leading = ["batches", "steps"]
        sizes.match(given["input"], *leading, "input size")
        sizes.match(given.get("aux_input"), *leading, "aux size")
        prefixes = ["fw_", "bw_"] if "aux_input" in given else [""]
        has_aux_weights = any(shape and "_aux_" in name for name, shape in given.items())
        detail = "auxiliary weights are given without aux_input"
        require(given.get("aux_input") or not has_aux_weights, Constraint.OPTIONAL_GROUP, detail)
        for prefix in prefixes:
            # An auxiliary input without weights is the backward cell's only input.
            reads_aux = prefix == "bw_" and given["aux_input"] and not has_aux_weights
            input_size = sizes["aux size" if reads_aux else "input size"]
            sizes.match((input_size,), prefix + "input size")
        outputs: Named = {}
        # With two directions there is a second pass, in which each sees the extents that the other gave.
        for _ in prefixes:
            for prefix in prefixes:
                outputs |= self.match_cell(given, prefix, sizes)
        widths = [sizes[prefix + "output size"] for prefix in prefixes]
        front = [sizes[name] for name in leading]
        outputs["output"] = (*front, total(*widths) if self.merge_outputs else widths[0])
        outputs["bw_output"] = (*front, widths[-1])
        return [outputs[name] for name in self.output_names]


class Rnn(Recurrent, frozen=True):
    """A plain recurrent cell, without gates."""

    def match_cell(self, given: Named, prefix: str, sizes: Sizes) -> Named:
        units = prefix + "output size"
        is_paired = (given.get("fw_aux_weights") is None) == (given.get("bw_aux_weights") is None)
        require(is_paired, Constraint.OPTIONAL_GROUP, "only one direction has auxiliary weights")
        sizes.match(given[prefix + "weights"], units, prefix + "input size")
        sizes.match(given[prefix + "recurrent_weights"], units, units)
        sizes.match(given.get(prefix + "aux_weights"), units, "aux size")
        sizes.match(given[prefix + "bias"], units)
        sizes.match(given[prefix + "state"], "batches", units)
        return {prefix + "state_out": (sizes["batches"], sizes[units])}


class Svdf(Layer, frozen=True):
    """A rank-limited filter over the last few inputs. Gives the new state, and the output."""

    rank: int
    activation: int

    def infer(self, input: Dims, features: Dims, times: Dims, bias: Dims | None, state: Dims) -> list[Dims]:
        sizes = Sizes()
        sizes.match(input, "batches", "input size")
        sizes.match(features, "filters", "input size")
        sizes.match(times, "filters", "memory size")
        sizes.match(state, "batches", "state size")
        units = quotient(sizes["filters"], self.rank, "the number of filters, {}, is not a multiple of the rank, {}")
        sizes.match((units,), "units")
        sizes.match(bias, "units")
        sizes.match((product(sizes["filters"], sizes["memory size"]),), "state size")
        return [(sizes["batches"], sizes["state size"]), (sizes["batches"], sizes["units"])]
