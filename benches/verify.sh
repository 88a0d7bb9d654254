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

# Files, finished missions, lines of log and commits on the branch all grow with $1.
scenario() {
    repository "verify-$1" "$1"
    mkdir -p .gitagent/missions
    for id in $(seq -f '%04g' $((20 * $1))); do
        printf 'msn_id: MSN-%s\nskill_key: app\ngate_command: "true"\n' "$id" >".gitagent/missions/MSN-$id.old.yaml"
    done
    seq -f '    an earlier mission printed line %g of its output' $((5000 * $1)) >>EXECUTOR_LOG.md
    git add --all
    git commit --quiet --message History
    commits 300 Earlier
    git switch --quiet --create work
    gantry legislate 'Without a contract' --commit >/dev/null
    id=$(git log -1 --format=%s | cut -d' ' -f1)
    commits $((15 * $1)) "$id Work"
    echo "## Verify: $(git ls-files | wc -l) files, $((15 * $1)) commits, $((20 * $1)) missions, $((5000 * $1)) lines of log"
    verify 'Without a contract'

    echo 'contract: {banned_imports: [node:child_process], forbidden_zones: [private/], allow_dynamic_specifiers: true}' >>"$(ls .gitagent/missions/*without*)"
    gantry legislate --reseal "${id//[][]/}" --commit >/dev/null
    verify 'With a contract over every file'
}

verify() {
    gantry trace record >/dev/null
    git commit --quiet --all --author 'Agent <agent@example.com>' --message "$id Record"
    git gc --quiet
    # Git reads again any file that is as young as its index.
    sleep 1
    git status >/dev/null
    gantry verify >/dev/null
    measure "sh -c 'git status; git log -200; git diff --name-only main...; sh -c \"test -d src\"'"
    local git_ms=$ms
    measure 'gantry verify'
    echo "$1: gantry $ms ms, $mb MB; git and the gate $git_ms ms; ratio $(ratio "$ms" "$git_ms")"
}

scenario 1
runs=7 scenario 10
