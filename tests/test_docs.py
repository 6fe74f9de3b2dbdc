"""The manual's examples run, and its tables are true."""

import importlib
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
CODE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page):
    return CODE.findall((ROOT / "docs" / page).read_text())


@pytest.mark.slow
@pytest.mark.parametrize("page", ["converters.md", "adding.md", "plugins.md", "tutorial.md"])
def test_a_walk_through(page, tmp_path):
    """A block of Python is added to the file that its first line names, and each command is run."""
    for package in ("reference", "cases", "conformance") if page == "adding.md" else ():
        shutil.copytree(ROOT / package, tmp_path / package)
    for language, text in blocks(page):
        if language == "python":
            with (tmp_path / text.splitlines()[0].removeprefix("# ")).open("a") as file:
                file.write(text)
        for command in text.splitlines() if language == "sh" else ():
            finished = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
            assert finished.returncode == ("# exits 1" in command), f"{command}\n{finished.stdout}{finished.stderr}"
            assert "Traceback" not in finished.stderr


def test_the_python_examples():
    names = {}
    for _, text in blocks("python.md"):
        exec(text, names)
    assert names["graph"].nodes


def test_the_public_names_exist():
    rows = re.findall(r"^\| `([\w.]+)` \| (.*) \|$", (ROOT / "docs/python.md").read_text(), re.MULTILINE)
    assert rows
    for module, names in rows:
        assert set(re.findall(r"`(\w+)`", names)) <= set(dir(importlib.import_module(module)))


def test_the_example_case_passes(nnconform, tmp_path):
    ((_, text),) = blocks("formats.md")
    (tmp_path / "case.json").write_text(text)
    assert nnconform("run", tmp_path / "case.json", "--target", "reference").report["summary"] == {
        "reference": {"1.2": {"pass": 1}}
    }


def test_the_generated_tables_are_current():
    for path, text in runpy.run_path(ROOT / "docs/generate.py")["pages"]().items():
        assert path.read_text() == text, "run `python docs/generate.py`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", CODE.sub("", page.read_text())):
        linked = page.parent / name if name else page
        assert linked.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", CODE.sub("", linked.read_text()), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], name
