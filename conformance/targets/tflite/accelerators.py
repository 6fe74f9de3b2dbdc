"""LiteRT's accelerators, through CompiledModel: its own for GPUs, and a vendor's plug-ins for an NPU."""

import contextlib
import importlib
import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from conformance.runtimes.child import TargetUnavailable
from conformance.runtimes.worker import require_intact
from conformance.targets.base import version_of
from conformance.targets.tflite.base import (
    CAPABILITIES,
    NEEDS_STATIC_SHAPES,
    Prepared,
    TfliteTarget,
    left_to_the_cpu,
    options_in,
)
from conformance.tflite.importing.flatbuffer import unpack
from reference.hal import Array

NOT_ALL_TAKEN = "Some ops are not accelerated"
NOT_APPLIED = "Failed to modify graph with delegate"
HOST_MEMORY = 1
NO_VULKAN = """no Vulkan driver is found. With no GPU, use Mesa's lavapipe: \
`micromamba create -p vk -c conda-forge mesa-lavapipe libvulkan-loader`, and set \
VK_ICD_FILENAMES=$PWD/vk/share/vulkan/icd.d/lvp_icd.x86_64.json and LD_LIBRARY_PATH=$PWD/vk/lib"""


class Accelerator(TfliteTarget):
    """The CPU is never allowed. With it, XNNPACK would take what is left, and LiteRT call that fully accelerated."""

    environment: Any
    options: Any

    def load(self) -> None:
        self.litert = importlib.import_module("ai_edge_litert.compiled_model")

    def prepare(self, file: Path) -> Prepared:
        model = self.compiled(file)
        sources, results = model.create_input_buffers(0), model.create_output_buffers(0)
        if any("int16" in buffer.get_tensor_details()["dtype"] for buffer in (*sources, *results)):
            raise NotImplementedError("LiteRT's Python buffers hold no 16-bit integers")

        def execute(inputs: list[Array]) -> list[Array]:
            for buffer, array in zip(sources, inputs, strict=True):
                buffer.write(array)
            model.run_by_index(0, sources, results)
            require_intact(inputs, [buffer.read(a.size, a.dtype) for buffer, a in zip(sources, inputs, strict=True)])
            details = [buffer.get_tensor_details() for buffer in results]
            return [
                buffer.read(math.prod(each["shape"]), np.dtype(each["dtype"])).reshape(each["shape"])
                for buffer, each in zip(results, details, strict=True)
            ]

        return execute

    def compiled(self, file: Path) -> Any:
        """A CompiledModel that the accelerator runs whole."""
        if any(each.is_variable for each in unpack(file.read_bytes()).graph(0).tensors.values()):
            raise NotImplementedError("CompiledModel has no variable tensors")
        with contextlib.suppress(RuntimeError):
            return self._compile(file)
        # Only the log says why. The first attempt is not captured, so that a crash keeps its last words.
        with _captured_log() as log:
            try:
                return self._compile(file)
            except RuntimeError as error:
                logged = log.read_text(errors="replace")
                if NOT_APPLIED in str(error) and not _errors_in(logged):
                    raise NotImplementedError(NEEDS_STATIC_SHAPES) from None
                raise self.refusal(file, str(error), logged) from None

    def refusal(self, file: Path, error: str, log: str) -> Exception:
        """Why the file was not compiled, from LiteRT's error and its log."""
        raise NotImplementedError

    def _compile(self, file: Path) -> Any:
        return self.litert.CompiledModel.from_file(str(file), environment=self.environment, options=self.options)


class GpuTarget(Accelerator):
    """The WebGPU accelerator, which computes in float16 unless it is told otherwise."""

    forks = False  # Vulkan's threads are running
    capabilities = CAPABILITIES / "litert-gpu.toml"
    by_nature = replace(Accelerator.by_nature, precision="float16")

    def describe(self) -> str:
        return f"the WebGPU accelerator of LiteRT {version_of('ai-edge-litert')}, in {self.by_nature.precision}"

    def load(self) -> None:
        super().load()
        here = str(Path(__file__).parent)  # it has no plug-in, so that LiteRT does not load a vendor's for each model
        self.environment = self.litert.Environment.create(compiler_plugin_path=here, dispatch_library_path=here)
        precision = self.litert.GpuOptions(enforce_f32=self.by_nature.precision == "float32")
        self.options = self.litert.Options(self.litert.HardwareAccelerator.GPU, gpu_options=precision)

    def check(self, file: Path) -> None:
        if HOST_MEMORY in self.compiled(file).get_output_buffer_requirements(0)["supported_types"]:
            raise OSError("it computes a float result in the CPU's memory")

    def refusal(self, file: Path, error: str, log: str) -> Exception:
        if "No adapters found" in log:
            return NotImplementedError(NO_VULKAN)
        if NOT_ALL_TAKEN in error:
            return left_to_the_cpu(re.findall(r"^[A-Z][A-Z\d_]+(?<!INFO)(?<!ERROR)(?<!WARNING): .*", log, re.MULTILINE))
        return RuntimeError(_errors_in(log) or error)


class Float32GpuTarget(GpuTarget):
    by_nature = Accelerator.by_nature


class NpuTarget(Accelerator):
    """A vendor's compiler plug-in compiles each file, and its dispatch plug-in runs that."""

    def __init__(self, folder: str, *options: str) -> None:
        self.folder = Path(folder).resolve()
        self.settings = options_in(each for each in options if each != "compile")
        self.compiler = _plug_in(self.folder, "CompilerPlugin")
        self.dispatch = self.compiler if self.only_compiles() else _plug_in(self.folder, "Dispatch")

    def describe(self) -> str:
        name = self.compiler.stem.partition("_")[2]
        mode = ", compiling only" * self.only_compiles()
        return f"the {name} NPU plug-in in LiteRT {version_of('ai-edge-litert')}{mode}"

    def load(self) -> None:
        super().load()
        self.options = self.litert.Options(self.litert.HardwareAccelerator.NPU)
        for key, value in self.settings.items():
            vendor, _, name = key.partition(".")
            group = getattr(self.options, f"{vendor}_options", None)
            if not hasattr(group, name):
                raise SystemExit(f"LiteRT has no option {key}; write one as intel_openvino.graph_backend=CPU")
            named = getattr(getattr(group, name.upper(), None), "__members__", {}) | {"true": True, "false": False}
            setattr(group, name, named.get(value, int(value) if value.isdigit() else value))

    def check(self, file: Path) -> None:
        with contextlib.suppress(NotImplementedError):
            model = self.compiled(file)
            try:
                model.create_input_buffers(0)[0].write(np.ones(1, np.float32))
            except RuntimeError as error:
                raise OSError(f"it compiles, but has no device; add `,compile` to judge only that ({error})") from None

    def refusal(self, file: Path, error: str, log: str) -> Exception:
        if unloaded := re.search(r"Could not load shared library.*|Failed to load plugin.*\n.*", log):
            return OSError(unloaded[0])
        if "Plugin errs" in log or NOT_ALL_TAKEN not in error:
            return RuntimeError(_errors_in(log) or error)
        left = (each.builtin for each in unpack((self.written(file) or file).read_bytes()).graph(0).operators)
        return left_to_the_cpu(name for name in left if "DISPATCH_OP" not in name)

    def written(self, file: Path) -> Path | None:
        """What the compiler plug-in made of the file, if it took any of it."""
        return next(file.with_name("compiled").rglob("*.tflite"), None)

    def _compile(self, file: Path) -> Any:
        shutil.rmtree(cache := file.with_name("compiled"), ignore_errors=True)
        cache.mkdir()
        self.environment = self.litert.Environment.create(
            compiler_plugin_path=str(self.compiler.parent),
            dispatch_library_path=str(self.dispatch.parent),
            compiler_cache_dir=str(cache),
        )
        return super()._compile(file)


class NpuCompilerTarget(NpuTarget):
    """With no device. LiteRT then refuses the model, but only after it has stored what the plug-in wrote."""

    def check(self, file: Path) -> None:
        with contextlib.suppress(NotImplementedError):
            self.compile(file)

    def compile(self, file: Path) -> Path:
        with contextlib.suppress(RuntimeError):
            self._compile(file)
        if not self.written(file):
            self.compiled(file)
        return self.written(file) or file


def open_npu(written: str, timeout: float, memory_limit: int) -> NpuTarget:
    return (NpuCompilerTarget if "compile" in written.split(",")[1:] else NpuTarget).opened(
        written, timeout, memory_limit
    )


def _plug_in(folder: Path, kind: str) -> Path:
    found = sorted(folder.rglob(f"libLiteRt{kind}*.so"))
    if len(found) != 1:
        hint = "; with no device, add `,compile`" * (kind == "Dispatch" and not found)
        raise TargetUnavailable(f"{folder} must hold one libLiteRt{kind}*.so, but has {len(found)}{hint}")
    return found[0]


def _errors_in(log: str) -> str:
    return " ".join(re.findall(r"^(?:ERROR: (?:\[\S+\] )?|E\d{4} [^\]]*\] )(.+)", log, re.MULTILINE))[:1000]


@contextlib.contextmanager
def _captured_log() -> Iterator[Path]:
    """Within it, what libraries write to standard error goes to this file."""
    with tempfile.NamedTemporaryFile() as log:
        kept = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield Path(log.name)
        finally:
            os.dup2(kept, 2)
            os.close(kept)
