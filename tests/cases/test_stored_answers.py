"""The store of the reference's answers never changes a result."""

from pathlib import Path

import diskcache
import pytest

from cases.batches import FileBatch, GeneratedBatch
from cases.formats.writing import case_to_json
from cases.storage import answers


def made(store, seed=0, wants_values=True):
    return list(map(case_to_json, GeneratedBatch("LOGICAL_NOT", seed).make(wants_values, store).cases))


@pytest.fixture
def solved(monkeypatch):
    batches, solve_all = [], answers.solve_all
    monkeypatch.setattr(answers, "solve_all", lambda problems: batches.append(problems) or solve_all(problems))
    return batches


def test_a_second_run_computes_nothing_even_for_a_target_of_shapes(tmp_path, solved):
    assert made(tmp_path) == made(tmp_path)
    assert made(tmp_path, wants_values=False)
    assert len(solved) == 1


@pytest.mark.parametrize("operator", ["WHILE", "DEQUANTIZE", "BOX_WITH_NMS_LIMIT", "SQUEEZE"])
def test_stored_cases_are_those_that_were_made(tmp_path, operator):
    fresh, again = (GeneratedBatch(operator, 0).make(True, tmp_path) for _ in range(2))
    assert [(case.id, case_to_json(case)) for case in again.cases] == [(c.id, case_to_json(c)) for c in fresh.cases]
    assert again.computations == fresh.computations


def test_the_answers_to_a_file_are_stored_too(tmp_path, solved):
    (tmp_path / "mine.py").write_text("from cases import example, tensor\nmine = example('NEG', input=tensor(2))")
    fresh, again = (FileBatch(tmp_path / "mine.py").make(True, tmp_path / "store").cases for _ in range(2))
    assert list(map(case_to_json, again)) == list(map(case_to_json, fresh))
    assert len(solved) == 1


def test_a_damaged_entry_is_computed_again(tmp_path, solved):
    first = made(tmp_path)
    with diskcache.Cache(tmp_path) as entries:
        (key,) = entries
        entries[key] = entries[key][:-9] + b"123456789"
    assert made(tmp_path) == made(tmp_path) == first
    assert len(solved) == 2


def test_a_damaged_store_changes_no_case(tmp_path):
    first = made(tmp_path)
    (tmp_path / "cache.db").write_bytes(b"not a database" * 99)
    assert made(tmp_path) == first


def test_an_entry_that_is_a_pickle_is_never_loaded(tmp_path, solved):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "loaded",)

    first = made(tmp_path)
    with diskcache.Cache(tmp_path) as entries:
        (key,) = entries
        entries[key] = Payload()
    assert made(tmp_path) == first
    assert len(solved) == 2
    assert not (tmp_path / "loaded").exists()


def test_another_reference_has_other_entries(tmp_path, solved, monkeypatch):
    made(tmp_path)
    monkeypatch.setattr("cases.batches.code_digest", lambda *_: "edited")
    made(tmp_path)
    assert len(solved) == 2


def test_a_store_that_is_full_forgets(tmp_path, solved, monkeypatch):
    monkeypatch.setattr("cases.storage.store.STORE_BYTES", 1)
    assert made(tmp_path) == made(tmp_path)
    assert len(solved) == 2


def test_a_flag_turns_it_off(nnconform, tmp_path, monkeypatch):
    monkeypatch.setenv("NNCONFORM_CACHE", str(tmp_path / "cache"))
    assert nnconform("run", "--op", "LOGICAL_NOT", "--no-cache").status == 0
    assert not (tmp_path / "cache").exists()
