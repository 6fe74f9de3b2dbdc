"""Long short-term memory."""

from conformance.converter.dims import Dims, Sizes, product
from conformance.converter.layers.rnn import Named, Recurrent
from reference.hal import Constraint, InvalidModel, require


class Lstm(Recurrent, frozen=True):
    """Any LSTM operator; the tensors' types tell the quantized ones. The last three fields are QUANTIZED_LSTM's."""

    cell_clip: float = 0.0
    projection_clip: float = 0.0
    gate_scales: tuple[float, ...] = ()
    hidden_zero_point: int = 0
    hidden_scale: float = 0.0

    def match_cell(self, given: Named, prefix: str, sizes: Sizes) -> Named:
        def shape(name: str) -> Dims | None:
            return given.get(prefix + name)

        gates = ["forget", "cell", "output"]
        if shape("input_to_input"):  # without these weights, the input gate is coupled to the forget gate (CIFG)
            gates.append("input")
        units = prefix + "units"
        output_size = prefix + "output size"

        def match_group(pattern: str, *names: str, needed: bool = False) -> None:
            """Match the operand that `pattern` names for each gate in use. Unless `needed`, all may be omitted."""
            # The cell gate has no peephole.
            members = [gate for gate in ("forget", "cell", "output", "input") if pattern.format(gate) != "cell_to_cell"]
            wanted = [gate for gate in members if gate in gates]
            present = [gate for gate in members if shape(pattern.format(gate))]
            if (present or needed) and present != wanted:
                detail = f"{prefix}{pattern.format('*')} is given for the gates {present}, but must be for {wanted}"
                raise InvalidModel(Constraint.OPTIONAL_GROUP, detail)
            for gate in present:
                sizes.match(shape(pattern.format(gate)), *names)

        match_group("input_to_{}", units, prefix + "input size", needed=True)
        match_group("recurrent_to_{}", units, output_size, needed=True)
        match_group("{}_bias", units, needed=True)
        match_group("cell_to_{}", units)
        match_group("{}_norm", units)
        has_aux_weights = bool(given.get("fw_aux_to_forget") or given.get("bw_aux_to_forget"))
        match_group("aux_to_{}", units, "aux size", needed=has_aux_weights)
        sizes.match(shape("output_state"), "batches", output_size)
        sizes.match(shape("cell_state"), "batches", units)
        if shape("projection_weights"):
            sizes.match(shape("projection_weights"), output_size, units)
            sizes.match(shape("projection_bias"), output_size)
        else:
            detail = "a projection bias is given without projection weights"
            require(not shape("projection_bias"), Constraint.OPTIONAL_GROUP, detail)
            # Without a projection the output size is the number of units, so each is matched to the other's name.
            sizes.match((sizes[units], sizes[output_size]), output_size, units)
        return {
            "scratch": (sizes["batches"], product(len(gates), sizes[units])),
            prefix + "output_state_out": (sizes["batches"], sizes[output_size]),
            prefix + "cell_state_out": (sizes["batches"], sizes[units]),
        }
