# ../gantry.yml as a CI/CD component. `GANTRY_UPDATE=1 cargo test references` generates it.
spec:
  inputs:
    source:
      description: "The git repository to build gantry from, and a tag or commit in it."
      default: ""
    rev:
      description: "The git repository to build gantry from, and a tag or commit in it."
      default: "v0.1.0"
    archive:
      description: "The URL of a release's archive for the runner. If it is set, nothing is built."
      default: ""
    sha256:
      description: "The SHA-256 checksum that the archive must have."
      default: ""
    image:
      description: "The image that the gate runs in: Debian 12 or newer, with git and the project's tools."
      default: "buildpack-deps:bookworm"
    setup:
      description: "Prepares the checkout for the gate. It runs the branch's code, so gantry runs it last."
      default: ""
---
variables:
  GANTRY_SOURCE: $[[ inputs.source ]]
  GANTRY_REV: $[[ inputs.rev ]]
  GANTRY_ARCHIVE: $[[ inputs.archive ]]
  GANTRY_SHA256: $[[ inputs.sha256 ]]
  GANTRY_IMAGE: $[[ inputs.image ]]
  GANTRY_SETUP: $[[ inputs.setup ]]

# A merge waits for one pipeline only, so these jobs join the project's pipelines and start none of their own.
# GitLab starts no pipeline for jobs in the stage .post alone, and `needs` lets them begin at once.
.gantry-rules:
  stage: .post
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH

# A job of its own, so that the cache is never within reach of the branch's code.
gantry-install:
  extends: .gantry-rules
  image: rust:1.95-bookworm
  needs: []
  inherit:
    default: [tags]
  variables:
    GIT_STRATEGY: none
  cache:
    key: gantry-$GANTRY_REV
    paths: [.gantry-bin]
  script:
    - |
      root=$PWD/.gantry-bin
      cd "$(mktemp -d)" # Away from the branch's own cargo and rustup settings.
      if [ -n "$GANTRY_ARCHIVE" ]; then
        curl --fail --silent --show-error --location --retry 3 --output gantry.tar.gz --url "$GANTRY_ARCHIVE"
        if ! echo "$GANTRY_SHA256  gantry.tar.gz" | sha256sum --check --strict; then
          echo "The archive does not have the checksum in GANTRY_SHA256." && exit 1
        fi
        rm -rf "$root"
        mkdir -p "$root/bin" && tar -xzf gantry.tar.gz -C "$root/bin" --strip-components 1
      elif [ -z "$GANTRY_SOURCE" ]; then
        if [ "$(gantry --version)" != "gantry ${GANTRY_REV#v}" ]; then
          echo "Set GANTRY_ARCHIVE, or the CI/CD variable GANTRY_SOURCE to the git URL of Gantry." && exit 1
        fi
        mkdir -p "$root/bin" && cp "$(command -v gantry)" "$root/bin/"
      elif [ "$(cat "$root/pin" 2>/dev/null)" != "$GANTRY_SOURCE $GANTRY_REV" ]; then
        cargo install --locked --force --git "$GANTRY_SOURCE" --rev "$GANTRY_REV" --root "$root" gantry
        echo "$GANTRY_SOURCE $GANTRY_REV" >"$root/pin"
      fi
  artifacts:
    paths: [.gantry-bin/bin]
    expire_in: 1 day

gantry:
  extends: .gantry-rules
  image: $GANTRY_IMAGE
  needs: [gantry-install]
  inherit:
    default: [tags]
  variables:
    GIT_DEPTH: 0
  script:
    - |
      if [ -n "$(git ls-files .gantry-bin)" ]; then
        echo "The branch has files in .gantry-bin, where gantry is installed." && exit 1
      fi
      gantry=$(mktemp -d)/gantry
      mv .gantry-bin/bin/gantry "$gantry" && rm -r .gantry-bin
      [ "$(git rev-parse --is-shallow-repository)" = false ] || git fetch --quiet --unshallow origin "$CI_COMMIT_SHA"
      git fetch --quiet origin '+refs/heads/*:refs/remotes/origin/*'
      "$gantry" verify --ci --fetch --head HEAD --setup "$GANTRY_SETUP" \
        --format gitlab=.gitagent/tmp/code-quality.json --format junit=.gitagent/tmp/junit.xml
  artifacts:
    when: always
    paths: [.gitagent/tmp]
    reports:
      codequality: .gitagent/tmp/code-quality.json
      junit: .gitagent/tmp/junit.xml

# A merge request shows only the findings that its target's report lacks, and none if there is no such report.
gantry-baseline:
  stage: .post
  image: $GANTRY_IMAGE
  needs: []
  inherit:
    default: [tags]
  rules:
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_STRATEGY: none
  script:
    - echo '[]' >code-quality.json
  artifacts:
    paths: [code-quality.json]
    reports:
      codequality: code-quality.json
