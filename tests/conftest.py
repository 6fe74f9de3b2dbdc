import contextlib
import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

from conformance.cli import main
from conformance.targets import CLASSES, TargetUnavailable, open_target
from tests import board

SHARED = Path(__file__).parents[2] / "shared"


def pytest_collection_modifyitems(items):
    """CI runs the tests of the extras by themselves, once it has installed those."""
    if not find_spec("ai_edge_litert"):
        for item in (item for item in items if item.get_closest_marker("extras")):
            item.add_marker(pytest.mark.skip(reason='it needs `pip install ".[litert]"`'))


def skip_unless_required(reason):
    """A user's machine may lack a library or the shared data. CI may not."""
    if os.environ.get("NNCONFORM_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture
def missing():
    return skip_unless_required


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        skip = pytest.skip if os.environ.get("NNCONFORM_WITHOUT_SHARED") else skip_unless_required
        skip("the folder ../shared, with Android's vectors, is absent")
    return SHARED


@pytest.fixture
def real_target():
    with contextlib.ExitStack() as stack:

        def opened(name):
            try:
                return stack.enter_context(open_target(name))
            except TargetUnavailable as error:
                skip_unless_required(str(error))

        yield opened


@pytest.fixture
def nnconform(capfd, tmp_path):
    """Runs the command in this process. A run has one job, and by default writes under the test's own folder."""

    def call(*arguments):
        arguments, out = list(map(str, arguments)), tmp_path / "out"
        if arguments[0] in ("run", "nightly"):
            out = Path(arguments[arguments.index("--out") + 1]) if "--out" in arguments else out
            arguments[1:1] = ["--jobs", "1", "--out", str(out)]
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        printed = capfd.readouterr()
        report = json.loads((out / "report.json").read_text()) if (out / "report.json").exists() else None
        return SimpleNamespace(status=status, out=printed.out, err=printed.err, report=report, folder=out)

    return call


@pytest.fixture
def on_board(nnconform, tmp_path, monkeypatch):
    """Runs the valid cases of `tests/board.py` with these habits. `claims` are added to its capabilities."""
    monkeypatch.chdir(tmp_path)

    def run(habits, *options, claims="", type="quant8_asymm", command="run"):
        Path("board.toml").write_text(board.CAPABILITIES.format(type=type) + claims)
        target = ["--target", habits if ":" in habits else board.target(habits)] * (command != "cases")
        operators = [] if "--op" in options else ["--op", "TANH"]
        return nnconform(
            command, *target, *operators, "--hal=1.3", "--kind=static", "--capabilities=board.toml", *options
        )

    return run


@pytest.fixture
def in_process(monkeypatch):
    """Names a Target's class as one of ours. Unlike a `py:` target, it then sees what the test changes."""

    def named(target):
        monkeypatch.setitem(CLASSES, target.__name__, f"{target.__module__}:{target.__name__}")
        return target.__name__

    return named


@pytest.fixture(autouse=True, scope="session")
def surroundings(tmp_path_factory):
    """Tests start `nnconform` and `python` by name, and all workers share a cache that is not the user's."""
    base = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        own = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "cache"
        patch.setenv("NNCONFORM_CACHE", os.environ.get("NNCONFORM_TEST_CACHE") or str(own))
        yield
