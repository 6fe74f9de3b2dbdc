"""Under which HAL versions the quick profile asks a case. Most versions treat most cases alike."""

import zlib
from collections.abc import Iterator, Sequence
from functools import cache

from cases.case import Case
from reference.hal import SIGNATURES, Hal

ONE_IN = 8


@cache
def is_asked_in_full(operator: str, hal: Hal) -> bool:
    """That is so of HAL 1.3, which most drivers have, and of a later version that adds to the operator."""
    signature = SIGNATURES[operator]
    news = [signature.since, *(form.since for form in signature.forms), *(each.first_hal for each in signature.typings)]
    return hal is Hal.V1_3 or (hal > Hal.V1_3 and hal in news)


def sampled(cases: Sequence[Case], highest: Hal = Hal.AIDL3) -> Iterator[Case]:
    """Each case under its first version, under those that are asked in full, and under any that expects otherwise.

    The other versions get a sample, in which the variations of one example stay together. A target whose `highest`
    version is before 1.3 is asked that one in full.
    """
    for case, before in zip(cases, [None, *cases], strict=False):
        is_news = not (before and before.model is case.model and before.expected is case.expected)
        if (
            is_news
            or case.hal is min(highest, Hal.V1_3)
            or is_asked_in_full(case.operator, case.hal)
            or _is_in_the_sample(case)
        ):
            yield case


def _is_in_the_sample(case: Case) -> bool:
    return case.id is None or zlib.crc32(f"{case.id.example.name}@{case.hal}".encode()) % ONE_IN == 0
