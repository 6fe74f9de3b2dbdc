import contextlib
import os
from pathlib import Path

import pytest

from conformance.targets import TargetUnavailable, open_target

SHARED = Path(__file__).parents[2] / "shared"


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
        skip_unless_required("the folder ../shared, with Android's vectors, is absent")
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
