# Copy this to .github/workflows/, and replace OWNER/tilefuzz@main with the repository and the
# revision of tilefuzz that you use.
name: Fuzz kernels

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read
  actions: read
  security-events: write # to upload SARIF

jobs:
  fuzz:
    runs-on: ubuntu-24.04 # no GPU is needed
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4

      # A cache cannot be changed, so each run saves a new one and starts from the latest.
      - name: Restore the corpus
        id: corpus
        uses: actions/cache/restore@v4
        with:
          path: tilefuzz-out
          key: tilefuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: tilefuzz-corpus-

      - name: Fuzz
        id: tilefuzz
        uses: OWNER/tilefuzz@main
        with:
          targets: fuzz/*.cu
          args: -I include
          time: ${{ github.event_name == 'schedule' && 1200 || 120 }}

      # The steps below also run after a finding, which is when they matter.
      - name: Save the corpus
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: tilefuzz-out
          key: ${{ steps.corpus.outputs.cache-primary-key }}

      - name: Annotate the source
        if: ${{ !cancelled() && steps.tilefuzz.outputs.sarif != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.tilefuzz.outputs.sarif }}
          category: tilefuzz

      - name: Keep the reports and the crash files
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: tilefuzz
          path: |
            tilefuzz-reports
            tilefuzz-out/*/*.json
