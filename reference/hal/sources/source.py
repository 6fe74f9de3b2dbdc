"""Who says that a rule holds, and where."""

from dataclasses import dataclass
from enum import Enum


class Authority(Enum):
    """Who stands behind a rule, from the hardest to dispute to the easiest."""

    HAL_TEXT = "the HAL's text"
    ANDROID_VALIDATION = "Android's validation"
    ANDROID_CPU = "Android's CPU code"
    OWN_CHOICE = "this suite's own choice"
    VENDOR = "the vendor's definition"


@dataclass(frozen=True)
class Source:
    """An authority, with the place to look the rule up. For our own choice, `place` gives the reason.

    Android's validation is under common/types/ of its module. Its CPU code is in common/cpu_operations/, but for
    CpuExecutor.cpp and OperationsExecutionUtils, which are under common/.
    """

    authority: Authority
    place: str

    def __str__(self) -> str:
        return f"{self.authority.value} ({self.place})"
