name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    container: debian:12 # for Arm NN 20.08
    timeout-minutes: 60
    steps:
      - name: Install Python
        run: |
          apt-get update -q
          apt-get install -qy ca-certificates git python3-dev python3-venv
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3 # for actionlint
        with:
          init-shell: none
      - name: Lint, build the wheel, and test
        # A clone has no ../shared, so the tests on Android's vectors and on real models skip. No other may.
        run: NNCONFORM_WITHOUT_SHARED=1 bash .ci/run
