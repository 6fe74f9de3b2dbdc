name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Make this run's results the accepted ones
        type: boolean

permissions:
  contents: read

# Each night starts from the accepted results that the one before left.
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
      - uses: actions/checkout@v7
      - name: Install the suite
        run: python3 -m venv .venv && .venv/bin/pip install -q ".[litert]"
      - name: Run the shard
        # Status 1 means failures or an incomplete run, which the merged report judges.
        run: .venv/bin/nnconform nightly --shard "$SHARD" --out shard || [ $? = 1 ]
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: |
            shard/report.json
            shard/checks.jsonl.gz
          if-no-files-found: error
          overwrite: true

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    outputs:
      has-page: ${{ steps.upload.outcome == 'success' }}
      artifact: github-pages-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install -q .
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - name: Restore the accepted results and the history
        uses: actions/cache/restore@v5
        with:
          path: site
          key: nightly-1-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-1-
      - name: Merge, and compare with the accepted results
        env:
          GATE: ${{ inputs.accept && '--accept' || '--since-last' }}
        run: |
          touch started
          find shards -name report.json -print0 | xargs -0 nnconform merge --out site "$GATE"
      - name: Find tonight's report
        id: page
        if: ${{ !cancelled() }}
        # An incomplete one is in a folder of its own, and a refused merge has none.
        run: |
          tonight=$(find site -name report.html -newer started)
          cp "$tonight" site/index.html
          cat "$(dirname "$tonight")/summary.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Keep tonight's for the next night
        if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        uses: actions/cache/save@v5
        with:
          path: site
          key: nightly-1-${{ github.run_id }}-${{ github.run_attempt }}
      - id: upload
        if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        uses: actions/upload-pages-artifact@v5
        with:
          # Each attempt's has a name of its own, since deploy-pages refuses two of one name.
          name: github-pages-${{ github.run_attempt }}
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
        uses: actions/deploy-pages@v5
        with:
          artifact_name: ${{ needs.report.outputs.artifact }}
