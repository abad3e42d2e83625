# Fuzzes a compiler every night on four machines, and merges what they find into one page. Copy it to
# .github/workflows/, and set the repository variable WAVECHECK_GIT to the URL from which you clone wavecheck.
name: nightly fuzzing

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  install:
    runs-on: ubuntu-latest
    env:
      WAVECHECK_GIT: ${{ vars.WAVECHECK_GIT }}
    steps:
      - run: cargo install --locked --root . --git "$WAVECHECK_GIT" wavecheck
      - uses: actions/upload-artifact@v4
        with:
          name: binary
          path: bin/wavecheck

  fuzz:
    needs: install
    runs-on: ubuntu-latest
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: binary
      - name: Install the compiler to check
        run: sudo apt-get update && sudo apt-get install -y spirv-tools
      # Each night starts from seeds of its own. The job fails only on a bug that the list does not have.
      - name: Fuzz
        run: |
          chmod +x wavecheck
          touch known-findings.txt
          ./wavecheck fuzz --against spirv-opt --time 5h --known known-findings.txt \
            --seeds "${{ github.run_number }}000000000.." --shard ${{ matrix.shard }}/4 --out campaign
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: campaign-${{ matrix.shard }}
          path: campaign

  report:
    needs: fuzz
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
      - run: chmod +x binary/wavecheck && binary/wavecheck report campaign-* --html report.html
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report.html
