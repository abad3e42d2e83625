# Checks every shader on every commit. Copy it to .github/workflows/, and set the repository variable
# WAVECHECK_GIT to the URL from which you clone wavecheck.
name: shaders

on:
  push:
  pull_request:

permissions:
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      WAVECHECK_GIT: ${{ vars.WAVECHECK_GIT }}
    steps:
      - uses: actions/checkout@v4

      - name: Look up wavecheck's revision
        id: wavecheck
        run: echo "revision=$(git ls-remote "$WAVECHECK_GIT" HEAD | cut -f1)" >> "$GITHUB_OUTPUT"

      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/wavecheck
          key: wavecheck-${{ runner.os }}-${{ steps.wavecheck.outputs.revision }}

      - name: Install wavecheck
        if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$WAVECHECK_GIT" wavecheck

      # A compiler's own repository builds it here instead, and passes --against spirv-opt=build/tools/spirv-opt.
      - name: Install the compiler to check
        run: sudo apt-get update && sudo apt-get install -y spirv-tools

      - name: Keep verdicts from one run to the next
        uses: actions/cache@v4
        with:
          path: .wavecheck-cache
          key: verdicts-${{ github.sha }}
          restore-keys: verdicts-

      # Add `--known known-findings.txt` to fail only on new bugs.
      - name: Check each pass on each shader
        run: >-
          wavecheck check shaders --against spirv-opt --cache .wavecheck-cache
          --out results --junit results.xml --sarif results.sarif --html results.html

      - name: Show findings and warnings on the pull request
        if: ${{ !cancelled() && hashFiles('results.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: results.sarif

      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: wavecheck
          path: results*
