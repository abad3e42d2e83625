# Builds the binaries of a tagged version, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
          - { os: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4

      - name: Build
        run: |
          rustup update stable
          cargo +stable build --locked --release --target "$TARGET"

      - name: Test the command line
        run: cargo +stable test --locked --release --target "$TARGET" --test cli

      - name: Pack
        run: |
          mkdir "wavecheck-$TARGET"
          cp README.md LICENSE-* "wavecheck-$TARGET"
          find "target/$TARGET/release" -maxdepth 1 \( -name wavecheck -o -name wavecheck.exe \) -exec cp {} "wavecheck-$TARGET" \;
          tar czf "wavecheck-$TARGET.tar.gz" "wavecheck-$TARGET"

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: wavecheck-*.tar.gz

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true

      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --title "$GITHUB_REF_NAME" wavecheck-*.tar.gz
