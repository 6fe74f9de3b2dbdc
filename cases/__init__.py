"""What to ask a target: case files, generators, variations and shrinking."""

from cases.authoring.examples import constant, example, tensor
from cases.case import Answer, Case, Output, Request, Status
from cases.formats.files import read_cases

__all__ = ["Answer", "Case", "Output", "Request", "Status", "constant", "example", "read_cases", "tensor"]
