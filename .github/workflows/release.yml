# A tag such as v0.1.0 becomes a draft release, with an archive for each platform.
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
        # The oldest Linux images, so that the binary runs on an older C library.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    permissions:
      contents: write # To add the archive.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: .ci/archive.sh "${GITHUB_REF_NAME#v}"
      - run: gh release upload "$GITHUB_REF_NAME" target/archives/*.tar.gz*
        env:
          GH_TOKEN: ${{ github.token }}
