"""LSH_PROJECTION's hash is FarmHash's Fingerprint64, on each side of every length at which its method changes."""

import numpy as np
import pytest

from reference.kernels._farmhash import fingerprint64

# By the message's length, from pyfarmhash 0.5.1, which wraps Google's own code.
FINGERPRINTS = {
    4: 0x1F50F90CFA73D7A2,
    5: 0x36F5314C516F2599,
    7: 0xC051CBDF308EE0A4,
    8: 0xF0B6B19188793F97,
    12: 0xB907E60E24268CBF,
    16: 0x6328DA6AC5BD7FBE,
    17: 0x5DB3670FDA6F3340,
    32: 0x88A3C507627DC3A9,
    33: 0xCA50BEC2065DCB13,
    64: 0xFC56AC292131B999,
    65: 0x05B355FD40485EC1,
    100: 0xFF76029645EC1C55,
    128: 0x717E76E5DE6C8475,
    129: 0x3EC1BFD34139F7BB,
    1000: 0x7FB4621B518CA6C2,
}


@pytest.mark.parametrize("length", FINGERPRINTS)
def test_it_gives_what_the_library_gives(length: int) -> None:
    message = ((np.arange(length) * 37 + 200) % 256).astype(np.uint8)
    first, other, last = fingerprint64(np.stack([message, ~message, message])).tolist()
    assert first == last == FINGERPRINTS[length] != other
