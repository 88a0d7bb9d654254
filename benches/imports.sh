# shellcheck shell=bash disable=SC2154 # run.sh defines the helpers and their variables.
# `gantry contract check` against a linter: the same ban, on the same files, and neither with a cache.

# Each of these two sets $linter to a command that bans the modules $1 and $2, and $site to a text that
# it prints once for each import of them.
use_oxlint() {
    echo "{\"rules\": {\"no-restricted-imports\": [\"error\", {\"patterns\": [{\"regex\": \"^($1|$2)(/|\$)\"}]}]},
        \"categories\": {\"correctness\": \"off\"}, \"plugins\": []}" >"$scratch/oxlintrc.json"
    linter="oxlint --config $scratch/oxlintrc.json --format json src"
    site='(no-restricted-imports)'
}

use_ruff() {
    printf 'exclude = []\nlint.select = ["TID251"]\n[lint.flake8-tidy-imports.banned-api]\n"%s".msg = "No."\n"%s".msg = "No."\n' \
        "$1" "$2" >"$scratch/ruff.toml"
    linter="ruff check --config $scratch/ruff.toml --no-cache --ignore-noqa --output-format json src"
    site='"code": "TID251"'
}

# Compares with the linter $1 under the mission $2, which bans the modules $3 and $4.
compare() {
    "use_$1" "$3" "$4"
    printf 'banned_imports: ["%s", "%s"]\nallow_dynamic_specifiers: true\n' "$3" "$4" >"$scratch/contract.yaml"
    gantry legislate 'Ban two modules' --msn "$2" --contract-file "$scratch/contract.yaml" --commit >/dev/null
    local gantry="gantry contract check --json --mission $2" ours theirs
    ours=$(CI=1 $gantry | grep -c '"kind": "banned"' || true)
    theirs=$($linter 2>/dev/null | grep -c "$site" || true)
    runs=9 measure "$linter"
    local their_ms=$ms their_mb=$mb
    CI=1 measure "$gantry"
    row "$code" "$ours, $theirs" "$ms ms, $mb MB" "$1: $their_ms ms, $their_mb MB" "$(ratio "$their_ms" "$ms")"
}

# Sets $code to a description of the files in the code called $1 whose names end in $2.
prepare() {
    repository "imports-$1" "$1"
    git switch --quiet --create work
    settle
    local files kilobytes
    read -r files kilobytes < <(find src -type f -regextype egrep -regex ".*\.($2)" -printf '%s\n' |
        awk '{ bytes += $1 } END { printf "%d %.0f\n", NR, bytes / NR / 1000 }')
    code="$(thousands "$files") $3 files of $kilobytes KB"
}

table Imports Code 'Sites, by each' Gantry Linter 'Faster by'
for size in small large; do
    prepare "$size" '[cm]?[jt]s|[jt]sx' 'JavaScript and TypeScript'
    compare oxlint MSN-0001 node:child_process left-pad
    compare oxlint MSN-0002 clsx abitype
done
prepare python py Python
compare ruff MSN-0001 requests flask
compare ruff MSN-0002 subprocess pickle
compare ruff MSN-0003 os.system os.popen
