# shellcheck shell=bash disable=SC2154 # run.sh defines the helpers and their variables.
# A passing `gantry verify` of a long branch that stamps many missions, against git's floor.

# Commits that stamp the missions 1 to $1. Each stamp is followed by $2 commits of work on the first mission.
stamps_and_work() {
    git ls-files 'src/1/rxjs/*.ts' | awk -v stamps="$1" -v work="$2" -v branch="$(git symbolic-ref HEAD)" -v now="$(date +%s)" '
        function commit(author, subject, path, content) {
            printf "commit %s\ncommitter %s %d +0000\ndata <<END\n%s\nEND\n", branch, author, now + commits, subject
            if (!commits++) printf "from %s^0\n", branch
            printf "M 100644 inline %s\ndata <<END\n%s\nEND\n", path, content
        }
        { files[NR] = $0 }
        END {
            row = "{dod_id: \"1\", trace_quote: REPLACE_WITH_VERBATIM_QUOTE_FROM_EXECUTOR_LOG_AFTER_EXECUTION, anchor: \"1\", status: PENDING}"
            for (n = 1; n <= stamps; n++) {
                id = sprintf("MSN-%04d", n)
                commit("Planner <planner@example.com>", "[" id "] Stamp", ".gitagent/missions/" id ".yaml",
                    "msn_id: " id "\nintent: Task " n "\nskill_key: app\ngate_command: test -d src\ntrace_rows:\n  - " row)
                while (commits - n < n * work - 0.5)
                    commit("Agent <agent@example.com>", "[MSN-0001] Work", files[commits % NR + 1], "export const edit = " commits ";")
            }
        }' | git fast-import --quiet
    git reset --quiet --hard
}

as_agent() {
    git add --all
    git commit --quiet --author 'Agent <agent@example.com>' --message "$1"
}

# One mission is worked on, and the other $1 less one are handed off.
hand_offs() {
    git switch --quiet --create "hand-offs-$1" main
    stamps_and_work "$1" 2.68
    gantry trace record --mission MSN-0001 --scan-depth 9999 >/dev/null
    as_agent '[MSN-0001] Record'
    verify "$1" 'One is finished, and the others are handed off'
}

# Each of $1 missions is stamped, worked on and recorded, on top of the one before it.
stack() {
    git switch --quiet --create "stack-$1" main
    local id files
    mapfile -t files < <(git ls-files 'src/1/rxjs/*.ts')
    for n in $(seq "$1"); do
        id=$(printf MSN-%04d "$n")
        gantry legislate "Task $n" --msn "$id" --commit >/dev/null
        for edit in $(seq $((n <= $1 * 69 / 100 ? 2 : 1))); do
            echo "// $id $edit" >>"${files[n % ${#files[@]}]}"
            as_agent "[$id] Work"
        done
        gantry trace record --mission "$id" >/dev/null
        as_agent "[$id] Record"
    done
    verify "$1" 'All are finished, each on top of the last'
}

verify() {
    settle
    local verify='gantry verify --changed-missions --scan-depth 9999'
    $verify >/dev/null
    measure_git
    runs=7 measure "$verify"
    row "$(thousands "$(git rev-list --count main..)")" "$(thousands "$1")" "$2" "$ms ms, $mb MB" "$git_ms ms" "$(ratio "$ms" "$git_ms")"
}

table 'Many missions' Commits Stamps Missions Gantry 'git and the gate' Ratio
repository stamps small
hand_offs 100
hand_offs 2000
stack 100
stack 400
