name: Gantry verify
description: Prove that a pull request kept to its mission. Check the repository out first.

inputs:
  source:
    description: The git repository to build gantry from. By default, the one that this action is in.
    default: ""
  rev:
    description: A tag or commit in `source`.
    default: ""
  archive:
    description: The URL of a release's archive for the runner. If it is set, nothing is built.
    default: ""
  sha256:
    description: The SHA-256 checksum that the archive must have.
    default: ""
  setup:
    description: A command that prepares the checkout for the gate, such as `npm ci`.
    default: ""
  token:
    description: A token that reads private policies, dependencies and held-out tests on this server. The gate is not given it.
    default: ""
  sarif:
    description: A file to write the findings to as SARIF.
    default: ""

runs:
  using: composite
  steps:
    - id: pin
      name: Choose the gantry to install
      shell: bash
      env:
        GANTRY_SOURCE: ${{ inputs.source }}
        GANTRY_REV: ${{ inputs.rev }}
        GANTRY_ARCHIVE: ${{ inputs.archive }}
        GANTRY_SHA256: ${{ inputs.sha256 }}
      run: |
        if [ -n "$GANTRY_ARCHIVE" ]; then
          pin=${GANTRY_SHA256:?the input archive needs the input sha256}
        elif [ -n "$GANTRY_SOURCE" ]; then
          pin="$GANTRY_SOURCE ${GANTRY_REV:?the input source needs the input rev}"
        elif [[ "$(realpath "$GITHUB_ACTION_PATH")/" == "$(realpath "$GITHUB_WORKSPACE")/"* ]]; then
          echo "::error::This action is part of the branch under test. Set the inputs source and rev."
          exit 1
        else
          pin=$(cd "$GITHUB_ACTION_PATH/../.." && find . -type f -exec git hash-object {} + | sort)
        fi
        echo "key=gantry-$RUNNER_OS-$RUNNER_ARCH-$(git hash-object --stdin <<<"$pin")" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/gantry
        key: ${{ steps.pin.outputs.key }}
    - name: Install gantry
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        GANTRY_SOURCE: ${{ inputs.source }}
        GANTRY_REV: ${{ inputs.rev }}
        GANTRY_ARCHIVE: ${{ inputs.archive }}
        GANTRY_SHA256: ${{ inputs.sha256 }}
      run: |
        cd "$RUNNER_TEMP" # Away from the branch's own cargo and rustup settings.
        if [ -n "$GANTRY_ARCHIVE" ]; then
          curl --fail --silent --show-error --location --retry 3 --output gantry.tar.gz --url "$GANTRY_ARCHIVE"
          if ! shasum --algorithm 256 --check --strict <<<"$GANTRY_SHA256  gantry.tar.gz"; then
            echo "::error::The archive does not have the checksum in the input sha256."
            exit 1
          fi
          mkdir -p gantry/bin && tar -xzf gantry.tar.gz -C gantry/bin --strip-components 1
        elif [ -n "$GANTRY_SOURCE" ]; then
          cargo install --locked --git "$GANTRY_SOURCE" --rev "$GANTRY_REV" --root gantry gantry
        else
          cargo install --locked --path "$GITHUB_ACTION_PATH/../.." --target-dir gantry-build --root gantry
        fi
    # Saved now, before any of the branch's code has run.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/gantry
        key: ${{ steps.pin.outputs.key }}
    - name: Fetch the history
      shell: bash
      run: |
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --unshallow origin '+refs/heads/*:refs/remotes/origin/*' "$(git rev-parse HEAD)"
        fi
    - name: Verify
      shell: bash
      env:
        GANTRY_SETUP: ${{ inputs.setup }}
        GANTRY_SARIF: ${{ inputs.sarif }}
        GANTRY_FETCH_TOKEN: ${{ inputs.token }}
      run: |
        "$RUNNER_TEMP/gantry/bin/gantry" verify --ci --fetch --head HEAD --setup "$GANTRY_SETUP" \
          --format github ${GANTRY_SARIF:+"--format=sarif=$GANTRY_SARIF"}
