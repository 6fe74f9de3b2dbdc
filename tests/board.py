"""A board with TANH and MUL in uint8 and float32, exact unless its arguments give it habits."""

import base64
import json
import os
import random
import sys
import time
from pathlib import Path

import numpy as np

DTYPES = {"TENSOR_QUANT8_ASYMM": np.uint8, "TENSOR_FLOAT32": np.float32}
CAPABILITIES = """
hal = "1.3"
operators = ["TANH", "MUL"]
types = ["{type}"]
dynamic_outputs = false
dynamic_inputs = false
empty_tensors = "none"
runtime_parameters = false
named_parameters = true
complete = false
"""


def target(*habits):
    return " ".join([f"cmd:{sys.executable}", __file__, *map(str, habits)])


def run(model, inputs, habits):
    operands = model["operands"]
    given = {index: each["data"] for index, each in enumerate(operands) if "data" in each}
    given |= {index: fed["data"] for index, fed in zip(model["inputs"], inputs, strict=True)}

    def stored(index):
        data, dtype = given[index], DTYPES[operands[index]["type"]]
        flat = np.frombuffer(base64.b64decode(data), dtype) if isinstance(data, str) else np.array(data, float)
        return flat.astype(dtype).reshape(operands[index]["dimensions"])

    def real(index):
        return (stored(index).astype(float) - operands[index].get("zero_point", 0)) * (
            operands[index].get("scale") or 1
        )

    for operation in model["operations"]:
        (index,), reads = operation["outputs"], operation["tensors"].values()
        result, output = {"TANH": np.tanh, "MUL": np.multiply}[operation["type"]](*map(real, reads)), operands[index]
        result = result.clip(
            *[(-np.inf, np.inf), (0, np.inf), (-1, 1), (0, 6)][operation["parameters"].get("activation", 0)]
        )
        if output["type"] == "TENSOR_FLOAT32":
            given[index] = result.astype(np.float16 if "float16" in habits else np.float32) * (
                1 + ("high" in habits) / 10
            )
            continue
        steps = np.rint(result / output["scale"]) + output.get("zero_point", 0)
        if operation["type"] == "TANH":
            first = stored(*reads).astype(int)
            steps += ("table" in habits) * (first % 5 - 2) + ("entry" in habits) * (first == 200) * -100
        given[index] = steps.clip(0, 255)
    return [stored(index) for index in model["outputs"]]


def answer(request, habits):
    try:
        outputs = run(request["model"], request["inputs"], habits)
    except (LookupError, TypeError, ValueError):
        return {"status": "unsupported"}
    if "flaky" in habits and chance.random() < 0.1:
        outputs = [~each for each in outputs]
    return {
        "status": "ok",
        "outputs": [{"shape": each.shape, "data": base64.b64encode(each.tobytes()).decode()} for each in outputs],
    }


chance = random.Random(0)

if __name__ == "__main__":
    habits = dict(word.partition("=")[::2] for word in sys.argv[1:])
    if "only-on" in habits and habits["only-on"] != habits["device"]:
        habits = {}
    starts = Path(habits.get("reboots", os.devnull))  # it is away for the four starts after its first
    with starts.open("a") as file:
        file.write(".")
    if "lost" in habits or 1 < starts.stat().st_size <= 5:
        sys.exit("error: device offline")
    for count, request in enumerate(map(json.loads, sys.stdin)):
        if count == 9 and starts.stat().st_size == 1:
            sys.exit("error: closed")
        time.sleep(float(habits.get("slow", 0)))
        with Path(habits.get("log", os.devnull)).open("a") as log:
            print(request["name"], file=log)
        is_busy = "busy" in habits and count % 20 == 5
        reply = {"status": "unavailable"} if is_busy else answer(request, habits)
        print(json.dumps(reply | {"name": request["name"]}), flush=True)
