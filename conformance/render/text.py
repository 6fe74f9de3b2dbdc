"""Text from users and targets, made safe to show."""

import re

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Control characters as escapes, so that they can neither steer a terminal nor break XML."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """A name with a line break could otherwise pass for a line of the report."""
    return printable(text).replace("\n", " ")


def clipped(text: str, length: int) -> str:
    """The text, cut off with dots if it is longer than `length`."""
    return text if len(text) <= length else f"{text[:length]} ..."
