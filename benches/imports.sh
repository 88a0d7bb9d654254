# shellcheck shell=bash disable=SC2154 # run.sh defines the helpers and their variables.
# `gantry contract check` against oxlint: the same ban, on the same files.

repository imports 1
git gc --quiet
git switch --quiet --create work
echo "## Imports: $(git ls-files src | grep -cE '\.([cm]?[jt]s|[jt]sx)$') files, $(du -sm --apparent-size src | cut -f1) MB"

compare() {
    local names="\"$2\", \"$3\""
    echo "banned_imports: [$names]" >"$scratch/contract.yaml"
    echo "allow_dynamic_specifiers: true" >>"$scratch/contract.yaml"
    echo "{\"rules\": {\"no-restricted-imports\": [\"error\", {\"patterns\": [{\"regex\": \"^($2|$3)(/|\$)\"}]}]},
        \"categories\": {\"correctness\": \"off\"}, \"plugins\": []}" >"$scratch/oxlintrc.json"
    gantry legislate "$1" --msn "$4" --contract-file "$scratch/contract.yaml" --commit >/dev/null
    local gantry="gantry contract check --json --mission $4"
    local oxlint="oxlint --config $scratch/oxlintrc.json --format json src"
    local ours theirs
    ours=$($gantry | grep -c '"kind": "banned"' || true)
    theirs=$($oxlint | grep -c '(no-restricted-imports)' || true)
    measure "$oxlint"
    local their_ms=$ms their_mb=$mb
    measure "$gantry"
    echo "$1: gantry $ms ms, $mb MB, $ours sites; oxlint $their_ms ms, $their_mb MB, $theirs sites; $(ratio "$their_ms" "$ms")x faster"
}

compare "A ban that nothing breaks" node:child_process left-pad MSN-0001
compare "A ban that is broken" clsx abitype MSN-0002
