"""python -m benchmarks.order TOOLS: how soon each order of the quick profile reaches the faults that TOOLS describes.

TOOLS is a folder of scripts, `*_faults.py`, each with a table `FAULTS` of conditions on a case.
"""

import argparse
import importlib
import json
import random
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cases.case import Case
from cases.formats.writing import case_to_json
from conformance.results.settings import Settings
from conformance.run.checking import Checker
from conformance.run.ordering import most_telling_first
from conformance.run.selection import select_batches

REQUESTS, SHUFFLES = (100, 300, 1000, 3000), 20


class Faults:
    def __init__(self, tools: Path) -> None:
        sys.path.insert(0, str(tools))
        self._all: dict[str, Any] = {}
        self._tools = importlib.import_module("known_faults")
        for path in sorted(tools.glob("*_faults.py"), key=lambda path: (path.stem == "missed_faults", path)):
            self._all |= importlib.import_module(path.stem).FAULTS  # each script empties the table that they share

    def reached_by(self, case: Case) -> frozenset[str]:
        document = json.loads(case_to_json(case))
        return frozenset(self._tools.faults_shown(document, document["expected"], self._all))


def share_reached(order: Sequence[frozenset[str]], requests: int) -> float:
    return len(frozenset().union(*order[:requests])) / len(frozenset().union(*order))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.order", description=__doc__)
    parser.add_argument("tools", metavar="TOOLS", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faults, settings = Faults(options.tools), Settings(targets=("reference",), seed=options.seed)
    with Checker(settings) as checker:
        batches = select_batches(settings)
        cases = (case for batch in batches for case in checker.prepare(batch).cases["reference"] if not case.then)
        reached = {(case.name, case.hal): faults.reached_by(case) for case in cases}
        asked = (each.case for some in most_telling_first(batches, checker.prepare, True) for each in some)
        telling = [reached[case.name, case.hal] for case in asked if not case.then]
    plain = list(reached.values())
    shuffled = [random.Random(number).sample(plain, len(plain)) for number in range(SHUFFLES)]
    counts = [*REQUESTS, len(plain) // 20]
    print(f"{len(plain):,} requests reach {len(frozenset().union(*plain))} faults.\n")
    print("| Requests |", " | ".join(f"{count:,}" for count in counts), "|\n" + "|---" * (len(counts) + 1) + "|")
    for name, orders in {"With `--budget`": [telling + plain], "Without": [plain], "Shuffled": shuffled}.items():
        shares = (sum(share_reached(order, count) for order in orders) / len(orders) for count in counts)
        print(f"| {name} |", " | ".join(f"{share:.0%}" for share in shares), "|")


if __name__ == "__main__":
    main()
