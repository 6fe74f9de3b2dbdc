"""The last few results of a library. One model comes under several HAL versions in a row, and is run once."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import LRUCache

from cases.case import Request

Result = TypeVar("Result")
REMEMBERED = 256


class Recent(Generic[Result]):
    def __init__(self) -> None:
        self._kept: LRUCache[Hashable, tuple[Result, set[Hashable]]] = LRUCache(REMEMBERED)

    def result(self, key: Hashable, request: Request, run: Callable[[], Result]) -> Result:
        """A request that comes a second time is run again, since whoever repeats it doubts the first answer."""
        asker = request.name, request.hal
        if key not in self._kept or asker in self._kept[key][1]:
            self._kept[key] = run(), set()
        result, askers = self._kept[key]
        askers.add(asker)
        return result
