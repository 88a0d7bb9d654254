# Sends the wheels and npm packages of a published release to the registries. Each registry must first be told
# to trust this workflow, as docs/reference/packages.md describes, so that no token is stored.
name: Publish

on:
  release:
    types: [published]

permissions: {}

env:
  GH_REPO: ${{ github.repository }}

jobs:
  pypi:
    runs-on: ubuntu-latest
    environment: registries
    permissions:
      contents: read # To download the release.
      id-token: write # To sign in to the registry.
    steps:
      - run: gh release download "$GITHUB_REF_NAME" --pattern '*.whl'
        env:
          GH_TOKEN: ${{ github.token }}
      - run: pipx run uv==0.13.15 publish --trusted-publishing always ./*.whl

  npm:
    runs-on: ubuntu-latest
    environment: registries
    permissions:
      contents: read # To download the release.
      id-token: write # To sign in to the registry.
    steps:
      - run: gh release download "$GITHUB_REF_NAME" --pattern '*.tgz'
        env:
          GH_TOKEN: ${{ github.token }}
      # The launcher goes last, so that nobody installs it before its binaries are there.
      - run: |
          version=${GITHUB_REF_NAME#v}
          if [[ "$version" == *-* ]]; then tag=next; else tag=latest; fi
          for package in gantry-cli-{linux,darwin}-{x64,arm64} gantry-cli; do
            npx --yes npm@11.19.1 publish --tag "$tag" "./$package-$version.tgz"
          done
