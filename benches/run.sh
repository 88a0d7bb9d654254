#!/usr/bin/env bash
# Measures the release build, whole process, against the tools it is compared with, and prints the tables
# of docs/reference/performance.md.
# Usage: benches/run.sh [imports|verify|changed-tests|review|stamps|history|agent-hook|engine]…
# It needs npm, Python, hyperfine and GNU time. With GANTRY=<path> it measures that binary, and builds none.
set -euo pipefail
binary=${GANTRY:+$(realpath "$GANTRY")}
cd "$(dirname "$0")/.."
hash hyperfine
# shellcheck source=.ci/tools.sh
source .ci/tools.sh
[ "$(oxlint --version 2>&1)" = 'Version: 1.99.0' ] || npm_packages oxlint@1.99.0
[ "$(ruff --version 2>&1)" = 'ruff 0.17.8' ] || python_packages ruff==0.17.8
[ "$(pytest --version 2>&1)" = 'pytest 9.2.0' ] || python_packages pytest==9.2.0
corpus
if [ -z "$binary" ]; then
    cargo build --release --locked --quiet
    binary=$PWD/target/release/gantry
fi
benches=$PWD/benches
python_library=$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin"
ln -s "$binary" "$scratch/bin/gantry"
export PATH=$scratch/bin:$PATH HOME=$scratch GIT_CONFIG_NOSYSTEM=1
unset CI GITHUB_ACTIONS GITLAB_CI
# An agent may start the benchmarks, and their throw-away missions need no person.
unset CLAUDECODE AI_AGENT CODEX_THREAD_ID CODEX_SANDBOX GEMINI_CLI OPENCODE CURSOR_AGENT COPILOT_CLI COPILOT_AGENT
git config --global user.name Planner
git config --global user.email planner@example.com
git config --global init.defaultBranch main
git config --global gc.auto 0

# Sets $ms to the median time of a command, and $mb to the peak memory of its largest process.
# The command in $before, if any, runs ahead of each try and is not timed.
# shellcheck disable=SC2034 # The benchmarks read them.
measure() {
    hyperfine --shell=none --ignore-failure --warmup 2 --runs "${runs:-15}" --style none \
        ${before:+--prepare "$before"} --export-csv "$scratch/times.csv" "$1" 2>/dev/null
    ms=$(awk -F, 'NR == 2 { printf "%.1f", $(NF - 4) * 1000 }' "$scratch/times.csv")
    eval "${before:-}"
    eval "env time --quiet --format %M --output '$scratch/memory' $1" >/dev/null 2>&1 || true
    mb=$(($(cat "$scratch/memory") / 1024))
}

# The git commands that any check of a branch needs, plus the gate.
git_floor='git status; git log -200; git diff --name-only main...; sh -c "test -d src"'

# Sets $git_ms to their time.
# shellcheck disable=SC2034 # The benchmarks read it.
measure_git() {
    measure "sh -c '$git_floor'"
    git_ms=$ms
}

ratio() {
    awk -v a="$1" -v b="$2" 'BEGIN { printf "%.1f×", a / b }'
}

# 4295 as 4,295.
thousands() {
    sed -E ':again; s/([0-9])([0-9]{3})($|,)/\1,\2\3/; t again' <<<"$1"
}

# Starts a table with the title $1 and the columns that follow.
table() {
    printf '\n## %s\n\n' "$1"
    shift
    row "$@"
    printf '|---%.0s' "$@"
    echo '|'
}

row() {
    printf '| %s ' "$@"
    echo '|'
}

# Copies the code called $1 into the folder $2.
copy_code() {
    mkdir -p "$2"
    case $1 in
    large) cp -r "$GANTRY_TEST_CORPUS/." "$2" ;;
    small) (cd "$GANTRY_TEST_CORPUS" && find . -type f -size -14000c -exec cp --parents -t "$2" {} +) ;;
    python) (cd "$python_library" && find . -name site-packages -prune -o -type f -name '*.py' -exec cp --parents -t "$2" {} +) ;;
    esac
}

# A governed repository in the folder $1, with $3 copies of the code called $2 under src/.
repository() {
    for copy in $(seq "${3:-1}"); do copy_code "$2" "$scratch/$1/src/$copy"; done
    cd "$scratch/$1"
    git init --quiet
    gantry init --yes --skill app=src --gate-command 'test -d src' >/dev/null
    git add --all
    git commit --quiet --message Start
}

# Packs the repository, and lets its files age: git reads again any file that is as young as its index.
settle() {
    git gc --quiet
    sleep 1
    git status >/dev/null
}

[ $# -gt 0 ] || set -- imports verify changed-tests review stamps history agent-hook engine
for name in "$@"; do
    # shellcheck source=/dev/null
    (source "$benches/$name.sh")
done
