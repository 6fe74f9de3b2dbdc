"""Arm's Vela, the compiler for Ethos-U. It is the example of a converter that only compiles."""

import importlib
from pathlib import Path

from conformance.targets.base import version_of
from conformance.targets.tflite.base import CAPABILITIES, TfliteTarget

ACCELERATOR = "ethos-u55-256"


class VelaTarget(TfliteTarget):
    needs = "ethosu", "vela"
    capabilities = CAPABILITIES / "vela.toml"

    def describe(self) -> str:
        return f"Vela {version_of('ethos-u-vela')} for the {ACCELERATOR}, compiling only"

    def load(self) -> None:
        self.vela = importlib.import_module("ethosu.vela.vela")

    def compile(self, file: Path) -> Path:
        if status := self.vela.main([str(file), "--output-dir", str(file.parent), "--accelerator-config", ACCELERATOR]):
            raise RuntimeError(f"Vela exits with status {status}")
        return file.with_stem(f"{file.stem}_vela")
