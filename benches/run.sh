#!/usr/bin/env bash
# Measures the release build, whole process, against the tools it is compared with.
# Usage: benches/run.sh [imports|verify|agent-hook|engine]…    Needs npm, hyperfine and GNU time.
set -euo pipefail
cd "$(dirname "$0")/.."
hash hyperfine
# shellcheck source=.ci/tools.sh
source .ci/tools.sh
npm_packages oxlint@1.99.0
corpus
cargo build --release --locked --quiet
benches=$PWD/benches

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PATH=$PWD/target/release:$PATH HOME=$scratch GIT_CONFIG_NOSYSTEM=1
git config --global user.name Planner
git config --global user.email planner@example.com
git config --global init.defaultBranch main
git config --global gc.auto 0

# Sets $ms to the median time of a command, and $mb to the peak memory of its largest process.
# shellcheck disable=SC2034 # The benchmarks read them.
measure() {
    hyperfine --shell=none --ignore-failure --warmup 2 --runs "${runs:-15}" --style none \
        --export-csv "$scratch/times.csv" "$1" 2>/dev/null
    ms=$(awk -F, 'NR == 2 { printf "%.1f", $(NF - 4) * 1000 }' "$scratch/times.csv")
    eval "env time --quiet --format %M --output '$scratch/memory' $1" >/dev/null 2>&1 || true
    mb=$(($(cat "$scratch/memory") / 1024))
}

ratio() {
    awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / b }'
}

# A governed repository in the folder $1, with $2 copies of the corpus under src/.
repository() {
    mkdir -p "$scratch/$1/src"
    cd "$scratch/$1"
    for copy in $(seq "$2"); do cp -r "$GANTRY_TEST_CORPUS" "src/$copy"; done
    git init --quiet
    gantry init --yes --skill app=src --gate-command 'test -d src' >/dev/null
    git add --all
    git commit --quiet --message Start
}

[ $# -gt 0 ] || set -- imports verify agent-hook engine
for name in "$@"; do
    # shellcheck source=/dev/null
    (source "$benches/$name.sh")
done
