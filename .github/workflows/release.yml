# Builds and tries what a release ships, and keeps it as the run's artifacts. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  R_SUGGESTS: broom generics haven knitr Matrix poLCA rmarkdown testthat tibble

defaults:
  run:
    shell: bash

jobs:
  program-and-wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          # It is the oldest that the wheel serves.
          python-version: "3.11"
      - run: rustup toolchain install stable --profile minimal --no-self-update && rustup default stable
      - run: bash release/build dist program wheel
      - name: Try the program from its archive
        run: |
          if [ "$RUNNER_OS" = Windows ]; then
            python -m zipfile --extract dist/fabmix-*.zip unpacked
            bash release/smoke program unpacked/*/fabmix.exe
          else
            mkdir unpacked
            tar -xzf dist/fabmix-*-*.tar.gz -C unpacked
            bash release/smoke program unpacked/*/fabmix
          fi
      - name: Try the wheel
        run: |
          python -m pip install --only-binary :all: dist/*.whl
          bash release/smoke python python
      - uses: actions/upload-artifact@v5
        with:
          name: program-and-wheel-${{ matrix.os }}
          path: |
            dist/fabmix-*-*.tar.gz
            dist/*.zip
            dist/*.whl
          if-no-files-found: error
      - if: matrix.os == 'ubuntu-24.04'
        uses: actions/upload-artifact@v5
        with:
          name: python-source
          path: |
            dist/fabmix-*.tar.gz
            !dist/fabmix-*-*.tar.gz
          if-no-files-found: error

  r-source:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal --no-self-update && rustup default stable
      - uses: r-lib/actions/setup-r@v2
        with:
          use-public-rspm: true
      - uses: r-lib/actions/setup-pandoc@v2
      - name: Install what the vignettes need
        run: Rscript -e 'install.packages(commandArgs(TRUE))' ${{ env.R_SUGGESTS }}
      - run: bash release/build dist r
      - uses: actions/upload-artifact@v5
        with:
          name: r-source
          path: dist/fabmix_*.tar.gz
          if-no-files-found: error

  # There is no checkout, so the source package must hold all that it needs.
  r-binary:
    needs: r-source
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/download-artifact@v6
        with:
          name: r-source
          path: source
      - run: rustup toolchain install stable --profile minimal --no-self-update && rustup default stable
      # R on Windows links with the GNU tools of Rtools.
      - if: runner.os == 'Windows'
        run: rustup target add x86_64-pc-windows-gnu
      - uses: r-lib/actions/setup-r@v2
        with:
          use-public-rspm: true
      - uses: r-lib/actions/setup-pandoc@v2
      - name: Install the suggested packages
        run: Rscript -e 'install.packages(commandArgs(TRUE))' ${{ env.R_SUGGESTS }}
      # The PDF manual would need LaTeX.
      - name: Check the package, allowing no warning
        run: |
          R CMD check --as-cran --no-manual source/fabmix_*.tar.gz
          if grep '^Status:.*WARNING' fabmix.Rcheck/00check.log; then exit 1; fi
      - name: Build the binary package
        run: |
          mkdir binary
          cd binary
          R CMD INSTALL --build ../source/fabmix_*.tar.gz
      - uses: actions/upload-artifact@v5
        with:
          name: r-binary-${{ matrix.os }}
          path: binary/fabmix_*
          if-no-files-found: error
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v5
        with:
          name: r-check-${{ matrix.os }}
          path: |
            fabmix.Rcheck/00*
            fabmix.Rcheck/tests/*.Rout*
