# Gantry's own tests. Those that need other outside programs run in .ci/run.
name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      CARGO_INCREMENTAL: "0"
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - uses: actions/cache@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: |
            ~/.cargo/registry
            target
          key: test-${{ matrix.os }}-1.95-${{ hashFiles('Cargo.lock') }}
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - name: Install the package managers # zizmor: ignore[adhoc-packages] pinned, in a job with no secrets
        run: |
          pipx install uv==0.13.15
          npm install --global pnpm@12.30.1
      # These come first, so that on macOS the hooks meet the system's own tools.
      - name: Test the packages and how hooks find them
        run: cargo test --locked --test integration -- --include-ignored project::packages hooks::finding_gantry
      - name: Install the GNU tools that the scripts of other tests use
        if: runner.os == 'macOS'
        run: |
          for formula in coreutils findutils gnu-sed grep; do
            brew install "$formula"
            echo "$(brew --prefix "$formula")/libexec/gnubin" >>"$GITHUB_PATH"
          done
      - run: cargo test --locked --no-fail-fast
