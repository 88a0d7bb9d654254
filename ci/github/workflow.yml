# Verifies every pull request. Make the job `gantry` a required check.
name: Gantry

on:
  pull_request:
  merge_group:
  # Only installs, so that every pull request finds gantry in the cache.
  push:
    branches: ["main"]

permissions:
  contents: read

jobs:
  gantry:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      # The git repository to build gantry from, and a tag or commit in it.
      GANTRY_SOURCE: ${{ vars.GANTRY_SOURCE }}
      GANTRY_REV: "v0.1.0"
      # The URL of a release's archive for the runner. If it is set, nothing is built.
      GANTRY_ARCHIVE: ""
      # The SHA-256 checksum that the archive must have.
      GANTRY_SHA256: ""
      # Prepares the checkout for the gate. It runs the branch's code, so gantry runs it last.
      GANTRY_SETUP: ""
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
          submodules: false
          lfs: false
      - id: cache
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ runner.temp }}/gantry
          # A pull request from a fork gets no variables. Its key then ends sooner, and matches that of the default branch.
          key: gantry-${{ runner.os }}-${{ runner.arch }}-${{ env.GANTRY_REV }}-${{ env.GANTRY_SHA256 }}-${{ env.GANTRY_SOURCE }}
      - name: Install gantry
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          cd "$RUNNER_TEMP" # Away from the branch's own cargo and rustup settings.
          if [ -n "$GANTRY_ARCHIVE" ]; then
            curl --fail --silent --show-error --location --retry 3 --output gantry.tar.gz --url "$GANTRY_ARCHIVE"
            if ! shasum --algorithm 256 --check --strict <<<"$GANTRY_SHA256  gantry.tar.gz"; then
              echo "::error::The archive does not have the checksum in GANTRY_SHA256."
              exit 1
            fi
            mkdir -p gantry/bin && tar -xzf gantry.tar.gz -C gantry/bin --strip-components 1
          elif [ -n "$GANTRY_SOURCE" ]; then
            cargo install --locked --force --git "$GANTRY_SOURCE" --rev "$GANTRY_REV" --root gantry gantry
          elif [ -x gantry/bin/gantry ]; then
            echo "Taking the gantry that the default branch has built."
          elif [ "$(gantry --version)" = "gantry ${GANTRY_REV#v}" ]; then
            mkdir -p gantry/bin && cp "$(command -v gantry)" gantry/bin/
          else
            echo "::error::Set GANTRY_ARCHIVE in this file, or the repository variable GANTRY_SOURCE to the git URL of Gantry." \
              "A pull request from a fork cannot read that variable, so for those write the URL into this file."
            exit 1
          fi
      # Saved now, before any of the branch's code has run.
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ runner.temp }}/gantry
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - name: Verify
        if: github.event_name != 'push'
        env:
          # Optional: reads private policies, dependencies and held-out tests. The gate is not given it.
          GANTRY_FETCH_TOKEN: ${{ secrets.GANTRY_FETCH_TOKEN }}
        run: |
          "$RUNNER_TEMP/gantry/bin/gantry" verify --ci --fetch --head HEAD --setup "$GANTRY_SETUP" --format github
