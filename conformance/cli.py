import sys


def main():
    from conformance.serve import serve
    from conformance.targets import open_target

    with open_target(sys.argv[3]) as t:
        serve(t, 0, sys.stdout.buffer)
