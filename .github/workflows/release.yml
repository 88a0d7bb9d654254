# A tag such as v0.1.0 becomes a draft release, with an archive, a wheel and an npm package for each platform.
# Publishing the draft starts publish.yml.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  draft:
    runs-on: ubuntu-latest
    permissions:
      contents: write # To make the release.
    steps:
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  build:
    needs: draft
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
          - {os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {os: macos-15, target: aarch64-apple-darwin}
          - {os: macos-15-intel, target: x86_64-apple-darwin}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    permissions:
      contents: write # To add the files.
    env:
      TARGET: ${{ matrix.target }}
      # The oldest systems that the binaries run on.
      GLIBC: "2.17"
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      # Zig links against any version of glibc, whichever the runner has.
      - name: Build for Linux
        if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install --requirement packaging/zig-requirements.txt
          PATH=$RUNNER_TEMP/zig/bin:$PATH cargo zigbuild --release --locked --target "$TARGET.$GLIBC"
      - name: Build for macOS
        if: runner.os == 'macOS'
        run: cargo build --release --locked --target "$TARGET"
      - name: Package
        run: |
          python3 packaging/package.py "target/$TARGET/release/gantry" target/dist --version "${GITHUB_REF_NAME#v}" \
            --glibc "$GLIBC" --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Run the demo from the wheel and from the npm packages # zizmor: ignore[adhoc-packages] they were built above
        run: |
          cd "$RUNNER_TEMP"
          python3 -m venv wheel
          wheel/bin/pip install --no-index "$GITHUB_WORKSPACE"/target/dist/*.whl
          wheel/bin/gantry demo
          npm install --offline --prefix npm "$GITHUB_WORKSPACE"/target/dist/*.tgz
          npm/node_modules/.bin/gantry demo
      - name: Add the files to the release
        run: |
          # Each job makes the same launcher package, so one of them adds it.
          [ "$TARGET" = x86_64-unknown-linux-gnu ] || rm "target/dist/gantry-cli-${GITHUB_REF_NAME#v}.tgz"
          gh release upload "$GITHUB_REF_NAME" --clobber target/dist/*
        env:
          GH_TOKEN: ${{ github.token }}
