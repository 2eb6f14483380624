# Tests on each real system, then builds a wheel and an archive for each. They are kept as the run's
# artifacts: nothing is published. The build follows `maturin generate-ci github`.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      # Without CI set, a test that needs QEMU or a cross compiler is ignored.
      - run: env -u CI cargo test --locked --lib --test harness
      - run: env -u CI cargo test --locked -p rvkit-sim

  package:
    needs: test
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      # So that a student's Windows needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          args: --profile dist --strip --out dist
          # Linux builds in a container with glibc 2.17, and maturin refuses a binary that needs a later one.
          manylinux: "2014"
      - run: .ci/try-wheel dist/*.whl
      - name: Put the same binaries in an archive
        env:
          NAME: rvkit-${{ matrix.target }}
        run: |
          mkdir "$NAME" packages
          unzip -j dist/*.whl '*.data/scripts/*' -d "$NAME"
          cp -R README.md LICENSE-* docs examples "$NAME"
          cp dist/*.whl packages
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "packages/$NAME.zip" "$NAME"
          else
            tar -czf "packages/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: packages
