"""Text from users and targets, made safe to show."""

import re

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Control characters as escapes, so that they can neither steer a terminal nor break XML."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
