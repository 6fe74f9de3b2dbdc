"""Finds an entry in the HAL's text. A version's file holds only what that version defines or defines anew."""

from reference.hal.enums import Hal
from reference.hal.signatures import SIGNATURES
from reference.hal.sources.source import Authority, Source

_DEFINED_IN = {
    "Model": (Hal.V1_0, Hal.V1_1, Hal.V1_2, Hal.V1_3),
    "Operand": (Hal.V1_0, Hal.V1_2, Hal.V1_3),
    "OperandLifeTime": (Hal.V1_0, Hal.V1_3),
    "OperandType": (Hal.V1_0, Hal.V1_2, Hal.V1_3),
    "OperationType": (Hal.V1_0, Hal.V1_1, Hal.V1_2, Hal.V1_3),
    "RequestArgument": (Hal.V1_0,),
    "Subgraph": (Hal.V1_3,),
}


def hal_text(hal: Hal, *entries: str) -> Source:
    """The source that cites these entries as a driver of this version reads them.

    An entry is an operator, a struct or an enum, or a field such as `Operand.dimensions`.
    """
    if foreign := [SIGNATURES[entry] for entry in entries if entry in SIGNATURES and SIGNATURES[entry].vendor]:
        return Source(Authority.VENDOR, f"{foreign[0].vendor}, {foreign[0].name}")
    by_file: dict[str, list[str]] = {}
    for entry in entries:
        by_file.setdefault(_file_of(entry, hal), []).append(entry)
    places = [f"{file}, {' and '.join(names)}" for file, names in by_file.items()]
    return Source(Authority.HAL_TEXT, "; ".join(places))


def _file_of(entry: str, hal: Hal) -> str:
    if entry in SIGNATURES:
        return _file_of_operator(SIGNATURES[entry].since, hal)
    name = entry.partition(".")[0]
    if hal > Hal.V1_3:
        return f"aidl/{name}.aidl"
    versions = _DEFINED_IN[name]
    latest = max((version for version in versions if version <= hal), default=versions[0])
    return f"{latest}/types.hal"


def _file_of_operator(since: Hal, hal: Hal) -> str:
    version = max(since, hal)
    if version > Hal.V1_3:
        return "aidl/OperationType.aidl"
    # 1.1 lists only the operators that it adds. Later versions list them all.
    return f"{since if version is Hal.V1_1 else version}/types.hal"
