"""A user's module adds cases, generators and operators. Each run is a process of its own, as tables are global."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PLUGIN = re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/plugins.md").read_text(), re.DOTALL)[1]
NEVER_LEAKS = """
from cases import Output, Status
from conformance.targets.jax_reference import ReferenceTarget

class Device(ReferenceTarget):
    def answer_all(self, requests):
        return list(map(self.clamped, requests, super().answer_all(requests)))

    def clamped(self, request, answer):
        if answer.status is not Status.OK or request.want != "values":
            return answer
        zero = request.model.operands[request.model.outputs[0]].zero_point
        return answer.replace(outputs=(Output(answer.outputs[0].shape, answer.outputs[0].data.clip(zero, None)),))
"""


@pytest.fixture
def call(tmp_path):
    (tmp_path / "acme.py").write_text(PLUGIN)

    def call(*arguments):
        environment = os.environ | {"NNCONFORM_CACHE": str(tmp_path / "cache")}
        done = subprocess.run(["nnconform", *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done

    return call


def test_a_vendor_operator_s_failure_is_shrunk_reported_and_described(call, tmp_path):
    (tmp_path / "device.py").write_text(NEVER_LEAKS)
    run = call("run", "--plugin", "acme.py", "--op", "ACME_LEAKY_RELU", "--hal", "1.3", "--target", "py:device:Device")
    (group,) = json.loads((tmp_path / "reports/latest/report.json").read_text())["groups"]
    assert (run.returncode, group["verdict"]) == (1, "value_mismatch")
    assert "Acme's manual" in group["source"]
    assert "--plugin acme.py" in run.stdout
    assert call("diff", "reports/latest", "reports/latest").returncode == 0
    assert "--plugin" in call("known", "reports/latest").stderr
    assert 'operator = "ACME_LEAKY_RELU"' in call("known", "reports/latest", "--plugin", "acme.py").stdout


def test_an_edit_leaves_no_stale_answer_and_an_installed_plugin_is_found(call, tmp_path, monkeypatch):
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text("[nnconform.plugins]\nacme = acme\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    selection = "cases", "--op", "ACME_LEAKY_RELU", "--hal", "1.3"
    before = call(*selection).stdout
    (tmp_path / "acme.py").write_text(PLUGIN.replace("op.alpha * op.input", "-op.alpha * op.input"))
    assert before not in ("", call(*selection).stdout)


def test_an_edit_to_what_a_plugin_reads_late_leaves_no_stale_answer(call, tmp_path):
    (tmp_path / "acme.py").write_text(PLUGIN.replace("op.alpha * op.input", "float(open('slope').read()) * op.input"))

    def cases_with(slope):
        (tmp_path / "slope").write_text(slope)
        return call("cases", "--plugin", "acme", "--op", "ACME_LEAKY_RELU", "--hal", "1.3").stdout

    assert cases_with("0.5") not in ("", cases_with("0.25"))


def test_its_examples_and_files_reach_every_worker(call, tmp_path):
    call("pin", "floor/seed0/round0/any_value-0/static@1.3", "kept", "--into", "mine")
    (tmp_path / "acme.py").write_text(PLUGIN + "from cases import add_cases\nadd_cases('mine')\n")
    assert call("run", "--plugin", "acme", "--op", "RELU,FLOOR", "--hal", "1.3", "--jobs", "2").returncode == 0
    report = json.loads((tmp_path / "reports/latest/report.json").read_text())
    assert {"acme.py", "mine/kept.json"} <= {batch["name"] for batch in report["batches"]}


def test_a_broken_plugin_is_named(call, tmp_path):
    (tmp_path / "acme.py").write_text(PLUGIN.replace("ACME_LEAKY_RELU", "RELU"))
    run = call("run", "--plugin", "acme")
    assert (run.returncode, "cannot load the plugin acme" in run.stderr, "new name" in run.stderr) == (2, True, True)
