"""What to ask a target: case files, generators, variations and shrinking."""

from cases.case import Answer, Case, Output, Request, Status
from cases.files import read_cases
from cases.sketch import constant, example, tensor

__all__ = ["Answer", "Case", "Output", "Request", "Status", "constant", "example", "read_cases", "tensor"]
