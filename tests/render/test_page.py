"""The report's page, used as a driver's maintainer uses it. The tests that take `tab` run in Firefox too."""

import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from cases.case import Answer, Kind, Mark, Output, Status
from cases.network import Network, Node
from conformance.cli import main
from conformance.judge.verdicts import Verdict
from conformance.render.findings import findings_of
from conformance.render.page import page as page_of
from conformance.render.wording import standing
from conformance.results.report import Along, AtOperator, CheckedBatch, Slow
from conformance.results.report import Test as Condition
from conformance.results.row import Outcome
from conformance.results.stored import read_report, read_results
from conformance.targets.jax_reference import ReferenceTarget
from reference.hal import SIGNATURES, Hal
from tests.conftest import skip_unless_required
from tests.render.firefox import firefox_page
from tests.render.test_report import HOSTILE, RUN

pytestmark = pytest.mark.slow

TARGET = "py:tests.render.test_page:Flawed"
OPERATORS = ["FLOOR", "LOG", "LOGICAL_NOT", "LOGISTIC", "TANH"]
SIGNS = {"✓": "passed", "⊘": "refused", "◇": "screened", "○": "unsupported", "△": "known", "✗": "failed"}
KNOWN = '[[known]]\noperator = "LOGISTIC"\nverdict = "crash"\nreason = "No sigmoid table"\n'
CONTRACT = '[[accuracy]]\noperator = ["TANH"]\ntypes = ["TENSOR_QUANT8_ASYMM"]\nsteps = 2\n'
LAPTOP, PHONE = dict(width=1280, height=800), dict(width=400, height=800)
LONG_REASON = "its " + "very " * 100 + "long reason ends here"


class Flawed(ReferenceTarget):
    """FLOOR's last value is wrong, LOGISTIC crashes, LOG lacks halves, and LOGICAL_NOT's faults need two things.

    TANH's table is two steps too high at 100, which its contract allows.
    """

    def answer_all(self, requests):
        return list(map(self.spoiled, requests, super().answer_all(requests)))

    def spoiled(self, request, answer):
        if answer.status is not Status.OK or len(request.model.operations) > 1:
            return answer
        operator, (output,) = request.model.operations[0].type, answer.outputs
        if operator == "LOG" and request.model.operands[0].type == "TENSOR_FLOAT16":
            return Answer(Status.UNSUPPORTED, message=f"no TENSOR_FLOAT16 in {output.shape}")
        if operator == "TANH" and output.data is not None and output.data.dtype == np.uint8:
            is_spoiled = (request.inputs[0].ravel() == 100) & (output.data.ravel() < 250)
            return answer.replace(outputs=(Output(output.shape, output.data.ravel() + np.uint8(2) * is_spoiled),))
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
    (root / "claims.toml").write_text(f"format = 1\ncomplete = false\n{CONTRACT}")
    files = "--known", str(root / "known.toml"), "--capabilities", str(root / "claims.toml")
    arguments = "run", "--op", ",".join(OPERATORS), "--hal", "1.2,1.3", "--target", TARGET, *files
    assert main([*arguments, "--jobs", "1", "--out", str(root / "reports/latest")]) == 1
    return root / "reports/latest"


@pytest.fixture(scope="module")
def rows(folder):
    return list(read_results(folder).rows())


@pytest.fixture(scope="module")
def crowded(folder, tmp_path_factory):
    """The run with all else that a page can show: a model, a budget, and a fault that comes and goes on one board."""
    report, into = read_report(folder), tmp_path_factory.mktemp("crowded")
    nodes = [Node(0, "ADD", since=Hal.V1_0), Node(1, "MUL", since=Hal.V1_0), Node(2, "CUSTOM", reason=LONG_REASON)]
    network = Network("net", nodes)
    fared = [AtOperator(0, Verdict.PASS, 140.0), AtOperator(1, Verdict.VALUE_MISMATCH, 12.5)]
    conditions = dict(confirmed=[Condition("stride_w", "==", 2)], unconfirmed=[Condition("stride_h", "==", 3)])
    report = replace(
        report,
        groups=[replace(each, rate=0.08, device="board-b", **conditions) for each in report.groups],
        batches=[*report.batches, CheckedBatch("net.tflite", networks=[network])],
        along=[Along("net", TARGET, network.split({0, 1}), fared)],
        slowest=[Slow(9.5, TARGET, "the/slowest@1.3")],
        settings=replace(report.settings, budget=60),
        selected=4 * report.checks,
    )
    return written(report, into)


def written(report, folder):
    (folder / "report.html").write_text(page_of(report, folder, [], True))
    return folder


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or skip_unless_required("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def engine(request, tmp_path_factory):
    if request.param == "chromium":
        yield request.getfixturevalue("browser").new_page()
    else:
        program = shutil.which("firefox-esr") or shutil.which("firefox") or skip_unless_required("Firefox is absent")
        with firefox_page(program, tmp_path_factory.mktemp("firefox")) as page:
            yield page


@pytest.fixture
def tab(engine):
    def opened(folder, size=LAPTOP):
        engine.set_viewport_size(size)
        engine.goto("about:blank")
        engine.goto((folder / "report.html").as_uri())
        return engine

    return opened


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


def texts(page, selector):
    shown = f"[...document.querySelectorAll({json.dumps(selector)})].filter(each => each.checkVisibility())"
    return page.evaluate(f"{shown}.map(each => each.innerText)")


def box(page, selector):
    return page.evaluate(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    return page


def cell(operator, value):
    return f'.map tr[data-value="{value}"] td:nth-child({OPERATORS.index(operator) + 2})'


def distinct(rows):
    return len({(row.distinct_case, row.kind_shown) for row in rows})


def test_the_first_screen_says_how_the_target_does_and_what_to_mend(tab, folder, rows):
    page, valid = tab(folder), [row for row in rows if row.kind is not Kind.INVALID]
    failed, known = (distinct(row for row in rows if row.outcome is each) for each in (Outcome.FAILED, Outcome.KNOWN))
    answered, by_value = (distinct(r for r in valid if r.compared in how) for how in (["values", "shapes"], ["values"]))
    (card,) = texts(page, ".card")
    assert f"Red: {failed} cases failed, apart from {known} known" in card
    assert f"{answered:,} of {distinct(valid):,} valid cases answered, {by_value:,} compared by value" in card
    assert "Mend first: FLOOR: value_mismatch" in card
    assert [texts(page, cell(operator, "1.3")) for operator in OPERATORS] == [["✗"], ["◐"], ["✗"], ["△"], ["✓"]]
    assert "FLOOR: value_mismatch" in texts(page, ".finding summary")[0]
    assert box(page, ".card")["top"] < box(page, ".map")["top"] < box(page, ".finding")["bottom"] < 600


def test_faults_come_in_the_order_in_which_drivers_meet_them(folder):
    due = [
        (Kind.STATIC, (), Verdict.VALUE_MISMATCH),
        (Kind.STATIC, (), Verdict.SHAPE_MISMATCH),
        (Kind.STATIC, (), Verdict.CRASH),
        (Kind.DYNAMIC_OUTPUT, (), Verdict.VALUE_MISMATCH),
        (Kind.ZERO_SIZED, (), Verdict.SHAPE_MISMATCH),
        (Kind.INVALID, (), Verdict.CRASH),
        (Kind.ZERO_SIZED, (Mark.FED_EMPTY,), Verdict.SHAPE_MISMATCH),
        (Kind.INVALID, (Mark.UNREACHABLE,), Verdict.ACCEPTED_INVALID),
    ]
    report = read_report(folder)
    some, row = next(each for each in report.groups if not each.known), report.mismatches[0]
    groups = [replace(some, cause=str(at), verdict=verdict) for at, (*_, verdict) in enumerate(due)]
    members = [replace(row, cause=str(at), kind=kind, marks=marks) for at, (kind, marks, _) in enumerate(due)]
    found = findings_of(replace(report, groups=groups[::-1], mismatches=members), folder)
    assert [each.group for each in found] == groups


def test_a_click_on_the_map_filters_and_back_undoes_it(tab, folder):
    page = tab(folder)
    everything = texts(page, "#filtered")
    page.click(cell("FLOOR", "1.3"))
    floor = texts(page, ".finding summary")
    assert floor and all("FLOOR" in each and "1.2" not in each.partition("\n")[0] for each in floor)
    page.click(cell("TANH", "1.2"))
    assert texts(page, ".finding") == []
    go = "new Promise(done => {{ addEventListener('popstate', () => setTimeout(done)); history.go({}); }})"
    page.evaluate(go.format(-1))
    assert (texts(page, ".finding summary"), texts(page, "[aria-selected]")) == (floor, ["✗"])
    page.evaluate(go.format(-1))
    assert (texts(page, "#filtered"), page.evaluate("location.search")) == (everything, "")


def test_the_map_by_type_filters_by_type(visit, folder, rows):
    page = visit(folder)
    page.select_option("[name=map]", "type")
    assert texts(page, cell("LOG", "TENSOR_FLOAT32")) == ["✓"]
    page.click(cell("LOG", "TENSOR_FLOAT16"))
    own = (row for row in rows if (row.operator, row.type) == ("LOG", "TENSOR_FLOAT16"))
    declined = distinct(row for row in own if row.outcome is Outcome.UNSUPPORTED)
    assert sum(map(int, texts(page, ".decline .cases"))) == declined > 0
    assert f"LOG TENSOR_FLOAT16: {declined} unsupported" in page.inner_text("#map output")


def test_the_keyboard_reaches_the_map_a_fault_and_a_models_chart(tab, crowded):
    page = tab(crowded)

    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to(".map .step")
    for key in ("ArrowRight", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert re.search(r"hal=1.2&op=LOGICAL_NOT$", page.evaluate("location.search"))
    tab_to(".finding summary")
    page.keyboard.press("Enter")
    assert "LOGICAL_NOT" in texts(page, ".finding[open] dl")[0]
    tab_to(".errors .step")
    page.keyboard.press("ArrowRight")
    assert texts(page, ".errors output") == ["operator 1 (MUL): value mismatch, 12.5 dB"]
    tab_to(".along summary")
    page.keyboard.press("Enter")
    assert LONG_REASON in texts(page, ".along td")


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_the_filters_stay_put_while_the_counts_change(tab, folder, size):
    page = tab(folder, size)
    page.click("[name=op]")
    before = box(page, "#filters"), box(page, "[name=op]")
    for letter in "LOGI":
        page.keyboard.press(letter)
        assert (box(page, "#filters"), box(page, "[name=op]")) == before
    assert (texts(page, "#hint"), texts(page, "tr.tally")) == (["This run has no LOGI."], [])


def test_a_phone_needs_no_sideways_scrolling_but_within_a_table(tab, crowded):
    page = unfold(tab(crowded, PHONE))
    assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    page.evaluate("document.querySelector('.operators .scroll').scrollLeft = 1000")
    name = box(page, "tr.operator th")
    assert name["x"] >= 0 and name["width"] > 100


def violations(page):
    page.evaluate(Axe().axe_script + ";null")
    brief = "found => found.violations.map(each => [each.id, each.nodes[0].html, each.nodes[0].failureSummary])"
    return page.evaluate(f"axe.run({{resultTypes: ['violations']}}).then({brief})")


def test_the_accessibility_checker_finds_nothing(tab, crowded):
    page = tab(crowded)
    page.evaluate("document.querySelectorAll('.finding, .along, .decline').forEach(each => each.open = true)")
    assert violations(page) == []


def test_nor_does_it_on_a_phone_in_the_dark(visit, crowded):
    assert violations(visit(crowded, viewport=PHONE, color_scheme="dark")) == []


def test_a_page_of_every_operator_opens_quickly_and_asks_for_nothing(visit, folder, tmp_path):
    report = read_report(folder)
    own = [each for each in report.tallies if each.operator == "TANH"]
    tallies = [replace(each, operator=name, cases=9999) for name in SIGNATURES for each in own]
    groups = [replace(report.groups[0], cause=str(number)) for number in range(200)]
    members = [replace(row, cause=each.cause) for each in groups for row in report.mismatches[:40]]
    page = visit(
        written(replace(report, tallies=tallies, groups=groups, mismatches=members), tmp_path), viewport=LAPTOP
    )
    assert box(page, ".finding")["bottom"] < 800 and box(page, ".map")["right"] <= 1280
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
    # The processor's time, since other tests share the machine.
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.reload()
    page.select_option("[name=hal]", "1.2")
    assert (
        0
        < {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}["TaskDuration"]
        < 3
    )


def test_the_script_counts_as_the_page_without_it_does(visit, folder):
    with_it, without = (visit(folder, java_script_enabled=runs) for runs in (True, False))
    with_it.select_option("[name=hal]", "1.3")
    with_it.click("[name=clear]")
    for selector in ("tr.tally", ".finding summary", ".failing li", ".decline summary"):
        found, due = (each.locator(selector).all_text_contents() for each in (with_it, without))
        assert found == due != []


def test_filters_recount_every_table(visit, folder, rows):
    page = unfold(visit(folder))
    page.select_option("[name=hal]", "1.3")
    page.select_option("[name=kind]", "static")
    page.fill("[name=op]", "floor, LOG")
    chosen = (row for row in rows if row.operator in ("FLOOR", "LOG") and (row.hal, row.kind) == ("1.3", "static"))
    due = Counter(row.outcome.value for row in chosen)
    assert len(due) == 3
    assert texts(page, "tr.operator th") == ["FLOOR", "LOG"]
    for cells in (".operators td[data-hal]", ".operators td:not([data-hal])", "#summary .total td[data-hal]"):
        assert counts(page, cells) == due
    assert texts(page, ".finding summary .cases") == [str(due["failed"])]
    assert sum(map(int, texts(page, ".decline .cases"))) == due["unsupported"]
    assert set(texts(page, ".measured tbody th")) == {"FLOOR", "LOG"}


def test_everything_is_counted_in_cases(visit, crowded, rows):
    page = unfold(visit(crowded))
    failed = distinct(row for row in rows if row.outcome is Outcome.FAILED)
    assert failed < sum(row.outcome is Outcome.FAILED for row in rows)
    assert f"{failed} cases failed" in page.inner_text("#headline")
    assert counts(page, "#summary .total td:not([data-hal])")["failed"] == failed
    assert not re.search(r"\d checks?\b|25 of them", page.inner_text("body"))


def test_a_reason_keeps_its_numbers_and_has_a_valid_example(visit, folder, rows):
    page = unfold(visit(folder))
    reasons = [each for each in texts(page, ".decline summary") if "no TENSOR_FLOAT16" in each]
    assert reasons and all(re.search(r"FLOAT16 in \(\d*", each) and "#" not in each for each in reasons)
    valid = {row.case for row in rows if row.kind is not Kind.INVALID}
    assert {each.split()[2] for each in texts(page, ".decline .command pre")} <= valid


def test_the_contract_and_the_measured_errors_are_shown(visit, folder):
    page = visit(folder)
    assert "looser than Android's limits" in page.inner_text(".card")
    assert texts(page, ".contract .known") == [
        "TANH in TENSOR_QUANT8_ASYMM: steps 2 (looser than Android's fixed vectors)"
    ]
    measured = {(each.operator, each.type): each for each in read_report(folder).accuracy}
    assert len(texts(page, ".measured tbody tr")) == len(measured)
    tanh, row = measured["TANH", "TENSOR_QUANT8_ASYMM"], ".measured [data-op=TANH][data-type=TENSOR_QUANT8_ASYMM]"
    assert texts(page, f"{row} :is(.number, code)") == ["2 steps", f"{tanh.mean:+.2g}", "100%", tanh.case]
    assert set(texts(page, ".measured .past th")) == {"FLOOR"}
    assert "off at 1 of 256 inputs, and most at 100, by +2" in page.inner_text(".by-input")
    plot, spike = box(page, ".by-input svg"), box(page, ".by-input path:not(.zero)")
    assert (spike["x"] - plot["x"]) / plot["width"] == pytest.approx(100 / 256, abs=0.02)
    assert spike["bottom"] == pytest.approx(plot["y"] + plot["height"] / 2, abs=2)


def test_what_a_board_adds_is_shown(visit, crowded):
    page = visit(crowded)
    fault = texts(page, ".finding summary")[0]
    assert "It fails only with stride_w == 2. Unconfirmed: its cases also have stride_h == 3." in fault
    assert "intermittent, in 8.0% of the answers. Only the board board-b shows it." in fault
    assert texts(page, ".slowest td") == ["9.500", TARGET, "the/slowest@1.3"]
    assert all("25.0% of the selection" in page.inner_text(each) for each in ("#headline", "#notes"))


def test_each_target_says_what_changed_and_an_old_failure_is_not_newly_known(visit, nnconform, tmp_path):
    (tmp_path / "known.toml").write_text(KNOWN)
    run = "run", "--hal", "1.2", "--target", TARGET, "--target", "builtin", "--no-shrink"
    before = nnconform(*run, "--op", "LOGISTIC", "--kind", "static").folder.rename(tmp_path / "before")
    later = "--op", "LOGISTIC,FLOOR", "--kind", "static", "--baseline", before, "--known", tmp_path / "known.toml"
    page = visit(nnconform(*run, *later).folder)
    red, green = texts(page, ".card")
    assert "Red: It has regressed" in red and re.search(r"Since the baseline: \d+ newly failing\.", red)
    assert "Green: No regression" in green and "no change" in green
    assert texts(page, ".change th") == ["newly failing"]
    page.select_option("[name=outcome]", "known")
    page.click(".change a")
    assert "FLOOR" in page.inner_text(".finding[open] summary")


def test_no_target_is_green_where_the_run_proves_nothing(folder):
    report = read_report(folder)
    clean = replace(report, mismatches=[], tallies=[each for each in report.tallies if each.operator == "TANH"])
    assert (standing(clean, TARGET), clean.exit_status) == ((True, "No failure"), 0)
    declining = [replace(each, outcomes="--uu--", compared="") for each in clean.tallies]
    refused = [CheckedBatch("file", refused="unreadable")]
    for flaw in dict(incomplete="stopped"), dict(tallies=declining), dict(tallies=[], checks=0), dict(batches=refused):
        assert replace(clean, **flaw).exit_status and not standing(replace(clean, **flaw), TARGET)[0]


def test_a_version_and_a_kind_are_matched_together(visit, folder):
    page = visit(folder)
    page.fill("[name=op]", "LOGICAL_NOT")
    page.select_option("[name=hal]", "1.2")
    assert page.locator(".finding:visible").count()
    page.select_option("[name=kind]", "static")
    assert not page.locator(".finding:visible").count()
    page.select_option("[name=hal]", "1.3")
    assert page.locator(".finding:visible").count()


def test_a_shared_link_opens_the_same_view(visit, folder):
    mine = visit(folder)
    mine.fill("[name=op]", "LOGISTIC,FLOOR")
    mine.select_option("[name=hal]", "1.2")
    group(mine, "LOGISTIC: No sigmoid table").locator(".link").click()
    theirs = visit(mine.url)
    assert theirs.input_value("[name=op]") == "LOGISTIC,FLOOR"
    assert theirs.inner_text("#filtered") == mine.inner_text("#filtered")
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


def test_focus_is_never_under_the_bar(visit, folder):
    page = visit(folder, viewport=dict(width=800, height=400))
    page.locator("#summary .scroll").first.focus()
    for _ in range(20):
        page.keyboard.press("Shift+Tab")
        if not page.locator("#filtered :focus").count():
            break
        assert page.locator(":focus").bounding_box()["y"] >= page.locator("#filters").bounding_box()["height"] - 1


def test_the_trend_says_when_it_starts_afresh_and_follows_the_version(visit, nnconform):
    first = nnconform("run", "--op", "FLOOR")
    assert "starts afresh" in visit(first.folder).inner_text("#trend")
    second = nnconform("run", "--op", "FLOOR")
    page = visit(second.folder)
    assert "starts afresh" not in page.inner_text("#trend")
    for hal in ("", "1.0", ""):
        page.select_option("[name=hal]", hal)
        chosen = (row for row in read_results(second.folder).rows() if hal in ("", row.hal))
        passed = distinct(row for row in chosen if row.outcome is Outcome.PASSED)
        assert page.inner_text(".trend.passed figcaption") == f"✓ passed: {passed}, at most {passed}"


def test_foreign_text_stays_text(visit, nnconform):
    page = unfold(visit(nnconform(*RUN, "--no-shrink").folder))
    assert (page.locator("img").count(), page.title()[:5]) == (0, "NNAPI")
    assert HOSTILE[:-12] in page.text_content("body")
    page.select_option("[name=target]", "builtin")
    assert (page.locator(".finding:visible").count(), page.locator("tr.operator:visible").count()) == (0, 2)
