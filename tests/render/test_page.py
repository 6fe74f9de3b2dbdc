"""The report's page in Chromium, used as a driver's maintainer uses it."""

import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from cases.case import Answer, Output, Status
from conformance.cli import main
from conformance.targets.jax_reference import ReferenceTarget
from tests.conftest import skip_unless_required
from tests.render.test_report import HOSTILE, RUN

TARGET = "py:tests.render.test_page:Flawed"
OPERATORS = "FLOOR,LOG,LOGISTIC,LOGICAL_NOT"
SIGNS = {"✓": "passed", "⊘": "refused", "◇": "screened", "○": "unsupported", "△": "known", "✗": "failed"}
KNOWN = '[[known]]\noperator = "LOGISTIC"\nverdict = "crash"\nreason = "No sigmoid table"\n'


class Flawed(ReferenceTarget):
    """FLOOR's last value is wrong, LOGISTIC crashes, LOG lacks halves, and LOGICAL_NOT's faults need two things."""

    is_complete = False

    def answer_all(self, requests):
        return list(map(self.spoiled, requests, super().answer_all(requests)))

    def spoiled(self, request, answer):
        if answer.status is not Status.OK or len(request.model.operations) > 1:
            return answer
        operator, (output,) = request.model.operations[0].type, answer.outputs
        if operator == "LOG" and request.model.operands[0].type == "TENSOR_FLOAT16":
            return Answer(Status.UNSUPPORTED, message=f"no TENSOR_FLOAT16 in {output.shape}")
        if operator == "LOGISTIC":
            return Answer(Status.CRASH, message="no table")
        is_dynamic = request.model.operands[request.model.outputs[0]].shape is None
        if operator == "LOGICAL_NOT" and request.hal == ("1.2" if is_dynamic else "1.3") and output.shape:
            return answer.replace(outputs=(Output((*output.shape, 1)),))
        if operator == "FLOOR" and output.data is not None and output.data.size > 3:
            return answer.replace(outputs=(Output(output.shape, np.append(output.data.ravel()[:-1], 4321)),))
        return answer


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("page")
    (root / "known.toml").write_text(KNOWN)
    arguments = ["run", "--op", OPERATORS, "--hal", "1.2,1.3", "--target", TARGET, "--known", str(root / "known.toml")]
    assert main([*arguments, "--jobs", "1", "--out", str(root / "reports/latest")]) == 1
    return root / "reports/latest"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or skip_unless_required("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    errors, contexts = [], []

    def opened(address, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address if isinstance(address, str) else (address / "report.html").as_uri())
        return page

    yield opened
    for context in contexts:
        context.close()
    assert errors == []


def stored(folder):
    return json.loads((folder / "report.json").read_text())


def counts(page, selector):
    texts = page.locator(selector).locator("visible=true").all_inner_texts()
    return sum(
        (Counter({SIGNS[w[0]]: int(w[1:].replace(",", ""))}) for t in texts for w in t.split() if w != "·"), Counter()
    )


def group(page, words):
    found = page.locator(".finding", has=page.locator("summary", has_text=words))
    found.evaluate("details => details.open = true")
    return found


def test_the_script_counts_as_the_page_without_it_does(visit, folder):
    with_it, without = (visit(folder, java_script_enabled=runs) for runs in (True, False))
    for selector in ("tr.tally", ".finding summary", ".decline summary"):
        assert with_it.locator(selector).all_inner_texts() == without.locator(selector).all_inner_texts() != []


def test_filters_recount_every_table(visit, folder):
    page, report = visit(folder), stored(folder)
    page.select_option("[name=hal]", "1.3")
    page.select_option("[name=kind]", "static")
    page.fill("[name=op]", "floor, LOG")
    due = Counter()
    for _, operator, hal, kind, verdict, checks in report["counts"]:
        if operator in ("FLOOR", "LOG") and (hal, kind) == ("1.3", "static"):
            due[{"pass": "passed", "unsupported": "unsupported"}.get(verdict, "failed")] += checks
    assert len(due) == 3
    assert page.locator("tr.operator:visible th").all_inner_texts() == ["FLOOR", "LOG"]
    for cells in ("#operators td[data-hal]", "#operators td:not([data-hal])", "#summary .total td[data-hal]"):
        assert counts(page, cells) == due
    assert page.locator(".finding:visible summary .cases").all_inner_texts() == [str(due["failed"])]
    assert page.locator(".decline:visible .cases").all_inner_texts() == [str(due["unsupported"])]


def test_a_version_and_a_kind_are_matched_together(visit, folder):
    page = visit(folder)
    page.fill("[name=op]", "LOGICAL_NOT")
    page.select_option("[name=hal]", "1.2")
    assert page.locator(".finding:visible").count()
    page.select_option("[name=kind]", "static")
    assert not page.locator(".finding:visible").count()
    page.select_option("[name=hal]", "1.3")
    assert page.locator(".finding:visible").count()


def test_an_operator_that_the_run_lacks_is_named(visit, folder):
    page = visit(folder)
    page.fill("[name=op]", "LOGI")
    assert (page.inner_text("output"), page.locator("tr.tally:visible").count()) == ("This run has no LOGI.", 0)


def test_a_shared_link_opens_the_same_view(visit, folder):
    mine = visit(folder)
    mine.fill("[name=op]", "LOGISTIC,FLOOR")
    mine.select_option("[name=hal]", "1.2")
    group(mine, "LOGISTIC: No sigmoid table").locator(".link").click()
    theirs = visit(mine.url)
    assert theirs.input_value("[name=op]") == "LOGISTIC,FLOOR"
    assert theirs.inner_text("main") == mine.inner_text("main")
    top = theirs.locator(".finding:target[open]").bounding_box()["y"]
    assert theirs.locator("#filters").bounding_box()["height"] <= top < 200


@pytest.mark.parametrize(("words", "status"), [("FLOOR: value_mismatch", 1), ("No sigmoid table", 0)])
def test_a_saved_case_is_replayed_by_the_command_beside_it(visit, folder, monkeypatch, words, status):
    page = visit(folder, permissions=["clipboard-read", "clipboard-write"])
    found, home = group(page, words), folder.parents[1]
    with page.expect_download() as saving:
        found.locator("a[download]").click()
    saving.value.save_as(home / saving.value.suggested_filename)
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    for which in (".as-found", ".minimal"):
        found.locator(f"{which} button").click()
        command = page.evaluate("navigator.clipboard.readText()")
        assert subprocess.run(command, shell=True, cwd=home, capture_output=True).returncode == status
        (again,) = stored(home / "reports/replay")["groups"]
        assert words in again["cause"]
    assert again["detail"] == found.locator("pre").first.inner_text()
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_a_value_mismatch_is_drawn_and_its_cases_are_listed(visit, folder):
    found = group(visit(folder), "FLOOR: value_mismatch")
    picture = found.locator(".differences").first
    assert "As found, 1 of " in picture.inner_text()
    whole, wrong = picture.locator("svg").bounding_box(), picture.locator("rect").bounding_box()
    assert wrong["x"] + wrong["width"] == pytest.approx(whole["x"] + whole["width"], abs=1)
    assert wrong["width"] * wrong["height"] < whole["width"] * whole["height"] / 3
    listed = set(found.locator(".failing code").all_inner_texts())
    assert len(listed) == 25
    assert listed <= {each["case"] for each in stored(folder)["mismatches"] if each["verdict"] == "value_mismatch"}


def test_a_phone_needs_no_sideways_scrolling_but_within_a_table(visit, folder):
    page = visit(folder, viewport=dict(width=400, height=800))
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    page.evaluate("document.querySelector('#operators .scroll').scrollLeft = 1000")
    name = page.locator("tr.operator th").first.bounding_box()
    assert name["x"] >= 0 and name["width"] > 100


def test_focus_is_never_under_the_bar(visit, folder):
    page = visit(folder, viewport=dict(width=800, height=400))
    page.locator("#operators .scroll").focus()
    for _ in range(20):
        page.keyboard.press("Shift+Tab")
        if not page.locator("main :focus").count():
            break
        assert page.locator(":focus").bounding_box()["y"] >= page.locator("#filters").bounding_box()["height"] - 1


def test_the_trend_says_when_it_starts_afresh_and_follows_the_version(visit, nnconform):
    first = nnconform("run", "--op", "FLOOR")
    assert "starts afresh" in visit(first.folder).inner_text("#trend")
    second = nnconform("run", "--op", "FLOOR")
    page = visit(second.folder)
    assert "starts afresh" not in page.inner_text("#trend")
    page.select_option("[name=hal]", "1.0")
    passed = sum(n for _, _, hal, kind, _, n in second.report["counts"] if hal == "1.0" and kind != "invalid")
    assert page.inner_text(".trend.passed figcaption") == f"✓ passed: {passed}, at most {passed}"


def test_foreign_text_stays_text(visit, nnconform):
    page = visit(nnconform(*RUN, "--no-shrink").folder)
    assert (page.locator("img").count(), page.title()[:5]) == (0, "NNAPI")
    assert HOSTILE[:-12] in page.text_content("body")
    page.select_option("[name=target]", "builtin")
    assert (page.locator(".finding:visible").count(), page.locator("tr.operator:visible").count()) == (0, 2)
