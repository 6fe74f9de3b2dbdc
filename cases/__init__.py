"""What to ask a target: case files, generators, variations and shrinking."""

from cases.authoring.examples import constant, example, tensor
from cases.authoring.generator import Draw, corner, flaw, generator
from cases.capabilities import Capabilities
from cases.case import Answer, Case, Output, Request, Status
from cases.formats.files import read_cases
from cases.plugins import add_cases

__all__ = [
    "Answer",
    "Capabilities",
    "Case",
    "Draw",
    "Output",
    "Request",
    "Status",
    "add_cases",
    "constant",
    "corner",
    "example",
    "flaw",
    "generator",
    "read_cases",
    "tensor",
]
