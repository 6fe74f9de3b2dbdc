"""How a child process is started: with our own packages, whatever the current folder holds, and not for ever."""

import json
import os
import subprocess
import sys
from pathlib import Path

import conformance

PINNED = "NNCONFORM_PINNED_JAX"
# Our packages are imported first. The user's folders, which may have packages of the same names, then come back.
BOOTSTRAP = """\
import json, runpy, sys
root, path, module = json.loads(sys.argv.pop(1))
sys.path.insert(0, root)
import cases, conformance, reference
sys.path[:] = path
runpy.run_module(module, run_name="__main__", alter_sys=True)
"""


def python_command(module: str, *arguments: str) -> list[str]:
    """The command that runs one of our modules, which can import whatever this process can."""
    setting = str(Path(conformance.__path__[0]).parent), list(map(str, sys.path)), module
    return [sys.executable, "-P", "-c", BOOTSTRAP, json.dumps(setting), *arguments]


def pin_jax_to_the_cpu() -> None:
    """A GPU build of jaxlib would take most of the card for each worker. Call it before JAX is imported."""
    if "JAX_PLATFORMS" not in os.environ:
        os.environ.update({"JAX_PLATFORMS": "cpu", PINNED: "1"})


def environment_of_a_child() -> dict[str, str]:
    """A target may well want the card. If it uses JAX, it takes only what it needs."""
    ours = ("JAX_PLATFORMS", PINNED) if PINNED in os.environ else ()
    return {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"} | {k: v for k, v in os.environ.items() if k not in ours}


def watchdog_of(group: int) -> "subprocess.Popen[bytes]":
    """A process that kills this process group once its own input closes, as it does however we end."""
    command = ["sh", "-c", f"read _; kill -s KILL -- -{group}"]
    silent = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=silent, stderr=silent, start_new_session=True)
