"""The reference's answers, through the store."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import reference
from cases.case import Request
from cases.formats.writing import request_to_json
from cases.storage import packed_solutions
from cases.storage.store import Packing, code_digest, stored
from reference.api import solve_all
from reference.hal import SIGNATURES
from reference.solution import Problem, Refusal, Solution


def solve_stored(problems: Sequence[Problem], store: Path | None) -> list[Solution | Refusal]:
    """As `solve_all`, but through the store in this folder, if one is given. One entry answers all the problems."""
    if not problems:
        return []
    operations = (each for problem in problems for graph in problem.model.graphs() for each in graph.operations)
    # A plugin's kernel may read any module or file, so no key could tell when its answers go stale.
    if store is None or any(SIGNATURES[operation.type].vendor for operation in operations):
        return solve_all(problems)
    code = code_digest(Path(reference.__file__).parent, Path(packed_solutions.__file__))
    digest = hashlib.sha256(code.encode())
    for problem in problems:
        digest.update(request_to_json(Request(problem.hal, problem.model, problem.inputs)))
        digest.update(repr((problem.contract, problem.wants_values and not problem.wants_tolerances)).encode())
    packing = Packing(packed_solutions.pack_outcomes, partial(packed_solutions.unpack_outcomes, problems=problems))
    needs_values = any(problem.wants_values for problem in problems)
    return stored(store, digest.hexdigest(), needs_values, partial(solve_all, problems), packing)
