name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Each night starts from the report of the one before.
concurrency: nightly

defaults:
  run:
    shell: bash

jobs:
  shard:
    runs-on: ubuntu-latest
    container: debian:12 # for Arm NN 20.08
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - name: Install Python and Arm NN
        run: |
          apt-get update -q
          apt-get install -qy ca-certificates git python3-dev python3-venv g++ libarmnn-dev libarmnn-cpuref-backend22
      - uses: actions/checkout@v4
      - name: Install the suite
        run: python3 -m venv .venv && .venv/bin/pip install -q ".[litert]"
      - name: Run the shard
        # Status 1 means failures or an incomplete run, which the merged report judges.
        run: .venv/bin/nnconform nightly --shard "$SHARD" --out shard || [ $? = 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard/report.json
          if-no-files-found: error
          overwrite: true

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    outputs:
      has-page: ${{ steps.page.outcome == 'success' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install -q .
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: Restore the last night's report and the history
        uses: actions/cache/restore@v4
        with:
          path: site
          key: nightly-1-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-1-
      - name: Merge, and compare with the last night
        run: |
          touch started
          find shards -name report.json -print0 | xargs -0 nnconform merge --out site --since-last
      - name: Find tonight's report
        id: page
        if: ${{ !cancelled() }}
        # An incomplete one is in a folder of its own, and a refused merge has none.
        run: |
          tonight=$(find site -name report.html -newer started)
          cp "$tonight" site/index.html
          cat "$(dirname "$tonight")/summary.md" >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: site
          key: nightly-1-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        uses: actions/upload-pages-artifact@v3
        with:
          path: site

  publish:
    needs: report
    if: ${{ !cancelled() && needs.report.outputs.has-page == 'true' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
