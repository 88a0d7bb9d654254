# Carries out each mission that a push hands off. A pipeline started with the variable GANTRY_RUN_MISSION
# or GANTRY_RUN_PLAN does that one, and GANTRY_RUN_ANSWER answers its question. The work arrives as a merge request from
# the branch gantry/<run>, and retrying a job continues its run. Include this file beside gantry.yml, and set the masked
# variable GANTRY_PUSH_TOKEN.

variables:
  # Installs the agent. The project itself is prepared by `setup` in .gantry/config.toml.
  GANTRY_AGENT_SETUP: >-
    command -v npm || { apt-get update && apt-get install --yes --no-install-recommends npm; } &&
    npm install --global @openai/codex
  # Installs glab, which opens the merge request. If this fails, the job prints the address at which to open one.
  GANTRY_GLAB_SETUP: "command -v glab || { apt-get update && apt-get install --yes --no-install-recommends glab; }"
  # Less than the job's own time-out, so that the run pauses by itself.
  GANTRY_MAX_TIME: "170m"

.gantry-run-rules:
  # Any of the project's stages will do.
  stage: test
  rules:
    - if: $GANTRY_RUN_MISSION || $GANTRY_RUN_PLAN
    - if: $CI_COMMIT_BRANCH =~ /^gantry\//
      when: never
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH
      changes: [".gitagent/missions/**/*"]

gantry-run-install:
  extends: [gantry-install, .gantry-run-rules]
  # A retry of gantry-run needs the binary, however much later it comes.
  artifacts:
    expire_in: 30 days

gantry-run:
  extends: .gantry-run-rules
  image: $GANTRY_IMAGE
  needs: [gantry-run-install]
  inherit:
    default: [tags]
  # The missions are dealt out among this many jobs.
  parallel: 3
  timeout: 3h
  retry:
    max: 2
    # GitLab 19 has renamed the reasons for time-outs, and no name suits every version. The run pauses before one anyway.
    when: [runner_system_failure, scheduler_failure, api_failure, unknown_failure]
  variables:
    GIT_DEPTH: 0
    GIT_STRATEGY: clone
  script:
    - |
      gantry=$(mktemp -d)/gantry
      mv .gantry-bin/bin/gantry "$gantry" && rm -r .gantry-bin
      [ "$(git rev-parse --is-shallow-repository)" = false ] || git fetch --quiet --unshallow origin "$CI_COMMIT_SHA"
      git fetch --quiet origin '+refs/heads/*:refs/remotes/origin/*'
      git switch --quiet --force-create "$CI_COMMIT_REF_NAME"
      git remote set-url origin "$CI_PROJECT_URL.git" # The runner's URL holds the job's token.

      if [ -n "$GANTRY_RUN_MISSION$GANTRY_RUN_PLAN" ]; then
        names=$(printf %s "$GANTRY_RUN_MISSION${GANTRY_RUN_MISSION:+${GANTRY_RUN_PLAN:+-}}${GANTRY_RUN_PLAN%.*}" | tr -cs 'A-Za-z0-9' -)
      else
        names=$("$gantry" mission list --handed-off "$CI_COMMIT_BEFORE_SHA")
      fi
      names=$(echo "${names#-}" | sed -n "$CI_NODE_INDEX~${CI_NODE_TOTAL}p")
      # This fetches the org policy and the records of other repositories. If it cannot, the run says so.
      [ -z "$names" ] || "$gantry" verify --fetch --no-gate --pre-push || true
      [ -z "$names" ] || env -u GANTRY_PUSH_TOKEN -u GANTRY_FETCH_TOKEN sh -c "$GANTRY_AGENT_SETUP"
      [ -z "$names" ] || env -u GANTRY_PUSH_TOKEN -u GANTRY_FETCH_TOKEN sh -c "$GANTRY_GLAB_SETUP" || true
      export GITLAB_HOST="$CI_SERVER_URL"
      failure=0
      for name in $names; do
        if [ -n "$GANTRY_RUN_PLAN" ]; then
          set -- ${GANTRY_RUN_MISSION:+"--mission=$GANTRY_RUN_MISSION"} -- "$GANTRY_RUN_PLAN"
        else
          set -- --pattern mission "--mission=${GANTRY_RUN_MISSION:-$name}"
        fi
        "$gantry" run --name "$name" ${GANTRY_RUN_ANSWER:+"--answer=$GANTRY_RUN_ANSWER"} --pr --push origin \
          --max-time "$GANTRY_MAX_TIME" "$@" || failure=$?
        cat ".gantry/runs/$name/PROGRESS.md" || true
      done
      [ "$failure" = 0 ]
  artifacts:
    when: always
    paths: [.gantry/runs/*/PROGRESS.md]
