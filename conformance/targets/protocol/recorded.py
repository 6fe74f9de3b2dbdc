"""Answers that were recorded elsewhere, as a target."""

from pathlib import Path

from cases.case import Answer, Request, Status
from cases.formats.reading import BadInput, answer_from_json, parse_json
from conformance.runtimes.child import TargetUnavailable
from conformance.targets.base import Target
from reference.hal import Hal, limits


class RecordedTarget(Target):
    """The target `answers:FILE`: a line for each request, in any order, with that request's name."""

    def __init__(self, file: str, *limits_of_a_program: float) -> None:
        self.path = path = Path(file)
        self._places: dict[str, int] = {}
        self._asked: dict[str, Hal] = {}
        try:
            self._file = path.open("rb")
        except OSError as error:
            raise TargetUnavailable(f"{path}: {error.strerror}") from None
        try:
            self._index()
        except BaseException:
            self.close()
            raise

    def _index(self) -> None:
        place = 0
        for number, line in enumerate(iter(lambda: self._file.readline(limits.LINE_BYTES), b""), 1):
            try:
                if line.strip():
                    self._add(parse_json(line), place)
            except BadInput as error:
                raise TargetUnavailable(f"{self.path}, line {number}: {error}") from None
            place += len(line)
            self._file.seek(place)

    def _add(self, document: object, place: int) -> None:
        if not isinstance(document, dict) or not isinstance(name := document.get("name"), str):
            raise BadInput('an answer needs the "name" of its request')
        if (
            document.get("status") != Status.UNAVAILABLE
            and self._read(self._places.setdefault(name, place)) != document
        ):
            raise BadInput(f"it answers {name!r} a second time, and otherwise; keep one of the two")

    def _read(self, place: int) -> object:
        self._file.seek(place)
        return parse_json(self._file.readline())

    def describe(self) -> str:
        return f"the answers in {self.path}"

    def answer(self, request: Request) -> Answer:
        if self._asked.setdefault(request.name, request.hal) is not request.hal:
            raise TargetUnavailable(f"two cases are named {request.name!r}, so no answer can say which it means")
        if request.name not in self._places:
            return Answer(Status.CRASH, message="its answer is missing from the file")
        try:
            return answer_from_json(self._read(self._places[request.name]), request.model)
        except BadInput as error:
            return Answer(Status.CRASH, message=f"gave a garbled answer\n{error}")

    def close(self) -> None:
        self._file.close()
