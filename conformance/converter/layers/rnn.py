"""Recurrent layers. The cell layers here and in `lstm` take their weights by the HAL's names."""

from conformance.converter.dims import Dims, Sizes, product, quotient, total
from conformance.converter.layers.base import Layer
from reference.hal import Constraint, require

Named = dict[str, Dims | None]


class Recurrent(Layer, frozen=True):
    """A cell applied once, or along a sequence in one direction or both."""

    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    activation: int
    time_major: bool = False
    merge_outputs: bool = False

    def __str__(self) -> str:
        attributes = (f"{name}={getattr(self, name)}" for name in self.__struct_fields__[2:] if getattr(self, name))
        return f"{type(self).__name__}({', '.join(attributes)})"

    def match_cell(self, given: Named, prefix: str, sizes: Sizes) -> Named:
        """Check one direction's tensors, and give the shapes of the outputs that are its own."""
        raise NotImplementedError

    def infer(self, *shapes: Dims | None) -> list[Dims | None]:
        given, sizes = dict(zip(self.input_names, shapes, strict=True)), Sizes()
        is_sequence = len(given["input"] or ()) == 3
        leading = (["steps", "batches"] if self.time_major else ["batches", "steps"]) if is_sequence else ["batches"]
        sizes.match(given["input"], *leading, "input size")
        sizes.match(given.get("aux_input"), *leading, "aux size")
        prefixes = ["fw_", "bw_"] if "aux_input" in given else [""]
        has_aux_weights = any(shape and "_aux_" in name for name, shape in given.items())
        require(given.get("aux_input") or not has_aux_weights, Constraint.OPTIONAL_GROUP, "aux_input is missing")
        for prefix in prefixes:
            reads_aux = prefix == "bw_" and given["aux_input"] and not has_aux_weights
            sizes.match((sizes["aux size" if reads_aux else "input size"],), prefix + "input size")
        # The second pass sees the extents that the first learnt from the other direction.
        for _ in prefixes:
            outputs = {name: shape for p in prefixes for name, shape in self.match_cell(given, p, sizes).items()}
        widths = [sizes[prefix + "output size"] for prefix in prefixes]
        front = [sizes[name] for name in leading]
        outputs["output"] = (*front, total(*widths) if self.merge_outputs else widths[0])
        outputs["bw_output"] = (*front, widths[-1])
        return [outputs[name] for name in self.output_names]


class Rnn(Recurrent, frozen=True):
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
    rank: int
    activation: int

    def infer(self, input: Dims, features: Dims, times: Dims, bias: Dims | None, state: Dims) -> list[Dims]:
        sizes = Sizes()
        sizes.match(input, "batches", "input size")
        sizes.match(features, "filters", "input size")
        sizes.match(times, "filters", "memory size")
        sizes.match(state, "batches", "state size")
        sizes.match((quotient(sizes["filters"], self.rank, "filters into units"),), "units")
        sizes.match(bias, "units")
        sizes.match((product(sizes["filters"], sizes["memory size"]),), "state size")
        return [(sizes["batches"], sizes["state size"]), (sizes["batches"], sizes["units"])]
