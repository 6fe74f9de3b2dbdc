"""The generated and pinned cases against the chosen targets. `conformance.pytest_plugin` supplies the batches."""

import msgspec
import pytest

from cases.batches import Batch
from conformance.judge.verdicts import Verdict
from conformance.pytest_plugin import RESULT
from conformance.report.text import printable
from conformance.run.checking import Checker


def test_conformance(batch: Batch, checker: Checker, request: pytest.FixtureRequest) -> None:
    """Fails if a case of the batch fails in a way that is not known."""
    if checker.gave_up:
        pytest.skip(printable(checker.gave_up))
    result = checker.check(batch)
    request.node.user_properties.append((RESULT, msgspec.json.encode(result).decode()))
    if failures := [sample.mismatch for sample in result.samples if not sample.mismatch.known]:
        lines = (f"{each.target}, {each.case}: {each.verdict}: {each.detail}\n{each.source}" for each in failures)
        pytest.fail(printable("\n".join(lines)), pytrace=False)
    if not any(count.verdict is Verdict.PASS for count in result.counts):
        pytest.skip("no case passed: each is unsupported, a known failure, or not selected")
