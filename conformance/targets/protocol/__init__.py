"""Both ends of the protocol: programs, Python objects and recorded answers as targets, and any target as a program."""
