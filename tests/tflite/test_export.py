"""An exported case means what the case does."""

import json
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import reference
from cases import read_cases
from reference.hal import ChannelQuantization, Lifetime, Model, Operand, OperandType, Operation


def generated(nnconform, tmp_path, operators, every, operations=100):
    lines = nnconform("cases", "--op", operators, "--hal", "1.3").out.splitlines()
    small = [line for line in lines[::every] if len(line) < 50_000]
    kept = [line for line in small if len(json.loads(line)["model"]["operations"]) <= operations]
    (tmp_path / "cases.jsonl").write_text("\n".join(kept))
    return tmp_path / "cases.jsonl"


class Graph:
    """Stands in for the generator's Model, as its README describes that."""

    def __init__(self):
        self.operations, self.relaxed = [], False

    def __getattr__(self, method):
        def record(*arguments):
            if method == "Operation":
                self.operations.append([arguments[0], arguments[1:]])
            elif method == "To":
                self.operations[-1].append(arguments)
            else:
                key = {"IdentifyInputs": "inputs", "IdentifyOutputs": "outputs", "RelaxedExecution": "relaxed"}[method]
                setattr(self, key, arguments)
            return self

        return record

    def model(self, referenced):
        used = [*self.inputs, *self.outputs, *(each for _, ins, outs in self.operations for each in ins + outs)]
        places = {declared: place for place, declared in enumerate(dict.fromkeys(used))}

        def indices(declared):
            return tuple(places[each] for each in declared)

        operations = tuple(Operation(name, indices(ins), indices(outs)) for name, ins, outs in self.operations)
        operands = tuple(each.operand(referenced) for each in places)
        return Model(operands, operations, indices(self.inputs), indices(self.outputs), bool(self.relaxed))


class Declared:
    def __init__(self, lifetime, name, type, value=None, extraParams=None):  # noqa: N803
        self.lifetime, self.type, self.value, self.channels = lifetime, type, value, extraParams

    def operand(self, referenced):
        if self.lifetime is Lifetime.SUBGRAPH:
            referenced.append(self.type.model(referenced))
            return Operand(OperandType.SUBGRAPH, (), self.lifetime, data=np.array(len(referenced) - 1, np.uint32))
        type, dimensions, *quantization = OperandType(self.type[0]), *self.type[1:]
        shape = tuple(extent or None for extent in dimensions) or (None if type.is_tensor else ())
        lifetime = Lifetime.NO_VALUE if self.lifetime is Lifetime.CONSTANT and self.value is None else self.lifetime
        return Operand(type, shape, lifetime, *quantization, channel_quant=self.channels, data=self.array(self.value))

    def array(self, values):
        return np.array(values, OperandType(self.type[0]).dtype).reshape(self.type[1]) if values else None


def read_spec(path):
    """The model of a spec, its inputs, its expected outputs, and whether it is to fail."""
    found = SimpleNamespace(fails=False)

    def example(values, model):
        referenced = []
        found.model = model.model(referenced).replace(referenced=tuple(referenced))
        found.inputs = [each.array(values[each]) for each in model.inputs]
        found.outputs = [values[each] for each in model.outputs]
        return SimpleNamespace(
            DisableLifeTimeVariation=lambda: SimpleNamespace(ExpectFailure=lambda: setattr(found, "fails", True))
        )

    lifetimes = dict(Input="SUBGRAPH_INPUT", Output="SUBGRAPH_OUTPUT", IgnoredOutput="SUBGRAPH_OUTPUT")
    lifetimes |= dict(Internal="TEMPORARY_VARIABLE", Parameter="CONSTANT", SubgraphReference="SUBGRAPH")
    names = {name: partial(Declared, Lifetime(lifetime)) for name, lifetime in lifetimes.items()}
    names["SymmPerChannelQuantParams"] = lambda axis, scales: ChannelQuantization(axis, tuple(scales))
    exec(path.read_text(), names | dict(Model=Graph, Example=example))
    return found


def test_a_spec_gives_its_expected_outputs_or_fails_as_expected(nnconform, tmp_path):
    cases = generated(nnconform, tmp_path, "WHILE,LSTM,DEQUANTIZE,FLOOR", every=9)
    run = nnconform("export", cases, "--format", "android-spec", "--into", tmp_path / "specs")
    specs = list(map(read_spec, tmp_path.glob("specs/*.mod.py")))
    assert run.status == 0
    assert len(specs) + run.err.count("Left out") == len(list(read_cases(cases)))
    assert {each.fails for each in specs} == {False, True}
    assert any(operand.channel_quant for each in specs for operand in each.model.operands)
    for spec in specs:
        if spec.fails:
            with pytest.raises(reference.InvalidModel):
                reference.evaluate(spec.model, spec.inputs)
            continue
        for actual, expected in zip(reference.evaluate(spec.model, spec.inputs), spec.outputs, strict=True):
            assert expected in (actual.ravel().tolist(), [])  # LSTM's scratch buffer is ignored
    assert sum(any(spec.outputs) for spec in specs) > 30


@pytest.mark.extras
def test_litert_gives_a_file_s_expected_outputs(nnconform, real_target, tmp_path):
    real_target("litert")
    from ai_edge_litert.interpreter import Interpreter

    cases = generated(nnconform, tmp_path, "TRANSPOSE,SPLIT", every=11, operations=1)  # which round nothing
    run = nnconform("export", cases, "--format", "tflite", "--into", tmp_path / "files")
    files = [file for file in tmp_path.glob("files/*.tflite") if "static" in file.name and "empty" not in file.name]
    assert (run.status, len(files) > 10) == (0, True)
    assert "it is invalid" in run.err
    for file in files:
        arrays, interpreter = np.load(file.with_suffix(".npz")), Interpreter(str(file))
        interpreter.allocate_tensors()
        for number, tensor in enumerate(interpreter.get_input_details()):
            interpreter.set_tensor(tensor["index"], arrays[f"input_{number}"])
        interpreter.invoke()
        for number, tensor in enumerate(interpreter.get_output_details()):
            actual = interpreter.get_tensor(tensor["index"])
            np.testing.assert_array_equal(actual, arrays[f"output_{number}"], strict=True)


def floor(name, value=1.5):
    operands = [dict(type="TENSOR_FLOAT32", dimensions=[1], lifetime=f"SUBGRAPH_{end}") for end in ("INPUT", "OUTPUT")]
    model = dict(operands=operands, operations=[dict(type="FLOOR", inputs=[0], outputs=[1])], inputs=[0], outputs=[1])
    return dict(name=name, hal="1.2", model=model, inputs=[dict(shape=[1], data=[value])])


def test_a_name_stays_text_and_each_case_gets_a_file_of_its_own(nnconform, tmp_path):
    names = ["../up", "a/b", "A-B", "1st", "x\nraise SystemExit"]
    (tmp_path / "cases.json").write_text(json.dumps(list(map(floor, names))))
    assert nnconform("export", tmp_path / "cases.json", "--format=android-spec", "--into", tmp_path / "out").status == 0
    files = sorted((tmp_path / "out").iterdir())
    stems = [file.name.removesuffix(".mod.py") for file in files]
    assert stems == [
        "A_B_2",
        "_1st",
        "___up",
        "a_b",
        "x_raise_SystemExit",
    ]
    assert [read_spec(file).outputs for file in files] == [[[1.0]]] * 5


def test_a_case_that_cannot_be_expressed_is_named_with_the_reason(nnconform, tmp_path):
    (tmp_path / "case.json").write_text(json.dumps(floor("endless", "inf")))
    run = nnconform("export", tmp_path / "case.json", "--format=android-spec", "--into", tmp_path / "out")
    assert run.status == 1
    assert "Left out endless (HAL 1.2): it has an infinity or a NaN" in run.err
