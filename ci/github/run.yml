# Carries out each mission that a push hands off, or a mission or plan that is asked for by hand.
# The work arrives as a pull request from the branch gantry/<run>. Running a job again continues its run.
name: Gantry run

on:
  push:
    branches: ["**", "!gantry/**"]
    paths: [".gitagent/missions/**"]
  workflow_dispatch:
    inputs:
      mission:
        description: A stamped mission's id
        required: false
      plan:
        description: The path of a plan to build
        required: false
      answer:
        description: Your answer, if the run of that mission or plan has stopped with a question
        required: false

permissions:
  contents: read

env:
  # The git repository to build gantry from, and a tag or commit in it.
  GANTRY_SOURCE: ${{ vars.GANTRY_SOURCE }}
  GANTRY_REV: "v0.1.0"
  # The URL of a release's archive for the runner. If it is set, nothing is built.
  GANTRY_ARCHIVE: ""
  # The SHA-256 checksum that the archive must have.
  GANTRY_SHA256: ""
  # Installs the agent. The project itself is prepared by `setup` in .gantry/config.toml.
  GANTRY_AGENT_SETUP: "npm install --global @openai/codex"
  # Less than the job's own time-out, so that the run pauses by itself.
  GANTRY_MAX_TIME: "330m"

jobs:
  find:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    outputs:
      missions: ${{ steps.find.outputs.missions }}
      key: ${{ steps.cache.outputs.cache-primary-key }}
    steps:
      - name: Check the inputs
        env:
          WORK: ${{ inputs.mission || inputs.plan }}
        run: |
          if [ "$GITHUB_EVENT_NAME" = workflow_dispatch ] && [ -z "$WORK" ]; then
            echo "::error::Give a mission's id, the path of a plan, or both."
            exit 1
          fi
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: cache
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ runner.temp }}/gantry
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
          elif [ "$(gantry --version)" = "gantry ${GANTRY_REV#v}" ]; then
            mkdir -p gantry/bin && cp "$(command -v gantry)" gantry/bin/
          else
            echo "::error::Set GANTRY_ARCHIVE in this file, or the repository variable GANTRY_SOURCE to the git URL of Gantry."
            exit 1
          fi
      # Saved now, before any of the branch's code has run.
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ runner.temp }}/gantry
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - id: find
        name: Find the missions
        env:
          BEFORE: ${{ github.event.before }}
          MISSION: ${{ inputs.mission }}
        run: |
          if [ "$GITHUB_EVENT_NAME" = push ]; then
            MISSION=$("$RUNNER_TEMP/gantry/bin/gantry" mission list --handed-off "$BEFORE")
            [ -n "$MISSION" ] || exit 0
          fi
          echo "missions=$(jq --raw-input . <<<"$MISSION" | jq --slurp --compact-output .)" >>"$GITHUB_OUTPUT"

  run:
    needs: find
    if: needs.find.outputs.missions != ''
    strategy:
      fail-fast: false
      matrix:
        mission: ${{ fromJSON(needs.find.outputs.missions) }}
    concurrency: gantry-run-${{ matrix.mission }}-${{ inputs.plan }}
    runs-on: ubuntu-latest
    timeout-minutes: 360
    permissions:
      contents: write # For the run's branch and book.
      pull-requests: write # For the run's pull request.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
          submodules: false
          lfs: false
      - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: ${{ runner.temp }}/gantry
          key: ${{ needs.find.outputs.key }}
          fail-on-cache-miss: true
      # It runs none of the branch's code. If something cannot be fetched, the run says so.
      - name: Fetch the org policy and the records of other repositories
        env:
          # Optional: a token that reads them, if they are private.
          GANTRY_FETCH_TOKEN: ${{ secrets.GANTRY_FETCH_TOKEN }}
        run: |
          "$RUNNER_TEMP/gantry/bin/gantry" verify --fetch --no-gate --pre-push || true
      - name: Install the agent
        run: sh -c "$GANTRY_AGENT_SETUP"
      # Ubuntu forbids the user namespaces that Codex's sandbox is made of. A hosted runner is thrown away
      # after the job, and the settings of any other are left to its owner.
      - name: Let the agent's sandbox start
        run: |
          if [ "$RUNNER_ENVIRONMENT" = github-hosted ] && [ "$RUNNER_OS" = Linux ]; then
            sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
          fi
      - name: Run
        env:
          MISSION: ${{ matrix.mission }}
          PLAN: ${{ inputs.plan }}
          ANSWER: ${{ inputs.answer }}
          # A push with the job's own token starts no workflow, and may not change one.
          GANTRY_PUSH_TOKEN: ${{ secrets.GANTRY_PUSH_TOKEN || github.token }}
          GANTRY_PUSHES_AS_JOB: ${{ secrets.GANTRY_PUSH_TOKEN == '' }}
          # What your agent signs in with.
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
        run: |
          name=$(printf %s "$MISSION${MISSION:+${PLAN:+-}}${PLAN%.*}" | tr -cs 'A-Za-z0-9' -)
          if [ -n "$PLAN" ]; then set -- -- "$PLAN"; else set -- --pattern mission; fi
          export GH_HOST=${GITHUB_SERVER_URL#*://}
          exec "$RUNNER_TEMP/gantry/bin/gantry" run --name "${name#-}" ${MISSION:+"--mission=$MISSION"} \
            ${ANSWER:+"--answer=$ANSWER"} --pr --push origin --max-time "$GANTRY_MAX_TIME" "$@"
      - name: Publish the progress
        if: always()
        run: |
          for ledger in .gantry/runs/*/PROGRESS.md; do
            [ ! -f "$ledger" ] || tee "$RUNNER_TEMP/PROGRESS.md" <"$ledger" >>"$GITHUB_STEP_SUMMARY"
          done
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: progress-${{ strategy.job-index }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/PROGRESS.md
          if-no-files-found: ignore
