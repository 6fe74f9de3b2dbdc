"""The store of the reference's answers never changes a result."""

import pytest

from cases import answers
from cases.batches import GeneratedBatch
from cases.writing import case_to_json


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


def test_a_damaged_entry_is_computed_again(tmp_path, solved):
    first = made(tmp_path)
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:-9] + b"123456789")
    assert made(tmp_path) == made(tmp_path) == first
    assert len(solved) == 2


def test_another_reference_has_other_entries(tmp_path, solved, monkeypatch):
    made(tmp_path)
    monkeypatch.setattr(answers, "_reference_fingerprint", lambda: b"edited")
    made(tmp_path)
    assert len(solved) == 2


def test_the_oldest_entry_goes_when_the_store_is_full(tmp_path, monkeypatch):
    made(tmp_path)
    (oldest,) = tmp_path.iterdir()
    monkeypatch.setattr(answers, "STORE_BYTES", oldest.stat().st_size * 1.6)
    made(tmp_path, seed=1)
    assert [entry != oldest for entry in tmp_path.iterdir()] == [True]


def test_a_flag_turns_it_off(nnconform, tmp_path, monkeypatch):
    monkeypatch.setenv("NNCONFORM_CACHE", str(tmp_path / "cache"))
    assert nnconform("run", "--op", "LOGICAL_NOT", "--no-cache").status == 0
    assert not (tmp_path / "cache").exists()
