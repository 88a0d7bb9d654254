# shellcheck shell=bash disable=SC2154 # run.sh defines the helpers and their variables.
# A passing `gantry verify` against the git commands that any such check needs, plus the gate.

# $1 commits on the current branch, each of which edits one file under src/.
commits() {
    local branch
    branch=$(git symbolic-ref HEAD)
    git ls-files 'src/1/rxjs/*.ts' | awk -v count="$1" -v subject="$2" -v branch="$branch" -v now="$(date +%s)" '
        { files[NR] = $0 }
        END {
            for (n = 1; n <= count; n++) {
                printf "commit %s\ncommitter Agent <agent@example.com> %d +0000\ndata <<END\n%s %d\nEND\n", branch, now, subject, n
                if (n == 1) printf "from %s^0\n", branch
                printf "M 100644 inline %s\ndata <<END\nexport const edit = \"%s %d\";\nEND\n", files[n % NR + 1], subject, n
            }
        }' | git fast-import --quiet
    git reset --quiet --hard
}

# The code is the one called $1. Files, finished missions, lines of log and commits on the branch grow with $2.
scenario() {
    repository "verify-$1-$2" "$1" "$2"
    mkdir -p .gitagent/missions
    for id in $(seq -f '%04g' $((20 * $2))); do
        printf 'msn_id: MSN-%s\nskill_key: app\ngate_command: "true"\n' "$id" >".gitagent/missions/MSN-$id.old.yaml"
    done
    seq -f '    an earlier mission printed line %g of its output' $((5000 * $2)) >>EXECUTOR_LOG.md
    git add --all
    git commit --quiet --message History
    commits 300 Earlier
    git switch --quiet --create work
    gantry legislate 'Without a contract' --commit >/dev/null
    id=$(git log -1 --format=%s | cut -d' ' -f1)
    commits $((15 * $2)) "$id Work"
    files="$(thousands "$(git ls-files | wc -l)"), $1"
    record
    verify None

    echo 'contract: {banned_imports: [node:child_process], forbidden_zones: [private/], allow_dynamic_specifiers: true}' >>"$(ls .gitagent/missions/*without*)"
    gantry legislate --reseal "${id//[][]/}" --commit >/dev/null
    record
    verify 'Over every file, warm cache'
    CI=1 verify 'Over every file, no cache'
    measure "sh -c '$git_floor; git grep --quiet a-word-that-no-file-has'"
    row "$files" 'No Gantry, but a search for one word with git grep' "$ms ms" "$git_ms ms" "$(ratio "$ms" "$git_ms")"
    before='rm -rf .git/gantry/imports' verify 'Over every file, filling the cache'
    # The file is a new one each time, and no commit has it, so the verdict is that the evidence is stale.
    before="sh -c 'rm -f src/new-*; touch src/new-\$\$.ts'" time_verify 'Over every file, warm cache, a file added'
}

record() {
    gantry trace record >/dev/null
    git add --all
    git commit --quiet --author 'Agent <agent@example.com>' --message "$id Record"
    settle
    measure_git
}

verify() {
    gantry verify >/dev/null
    time_verify "$1"
}

time_verify() {
    measure 'gantry verify'
    row "$files" "$1" "$ms ms, $mb MB" "$git_ms ms" "$(ratio "$ms" "$git_ms")"
}

table Verify Files Contract Gantry 'git and the gate' Ratio
scenario small 1
scenario large 1
runs=5 scenario large 10
