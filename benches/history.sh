# shellcheck shell=bash disable=SC2154 # run.sh defines the helpers and their variables.
# `gantry mission list` and `show` in a repository whose main branch has landed many missions.

# Each of $1 missions lands as a stamp, a commit of work, a commit of evidence and an audit.
landed_missions() {
    git ls-files 'src/1/rxjs/*.ts' | awk -v count="$1" -v now="$(date +%s)" '
        function commit(author, subject, path, content) {
            printf "commit refs/heads/main\ncommitter %s %d +0000\ndata <<END\n%s\nEND\n", author, now + commits, subject
            if (!commits++) print "from refs/heads/main^0"
            if (path) write(path, content)
        }
        function write(path, content) {
            printf "M 100644 inline %s\ndata <<END\n%s\nEND\n", path, content
        }
        function mission(status) {
            return "msn_id: " id "\nintent: Task " n "\nskill_key: app\ngate_command: test -d src\ntrace_rows:\n" \
                "  - {dod_id: \"1\", trace_quote: " id " passed, anchor: \"1\", status: " status "}"
        }
        { files[NR] = $0 }
        END {
            for (n = 1; n <= count; n++) {
                id = sprintf("MSN-%04d", n)
                path = ".gitagent/missions/" id ".task-" n ".yaml"
                commit("Planner <planner@example.com>", "[" id "] Stamp", path, mission("PENDING"))
                commit("Agent <agent@example.com>", "[" id "] Work", files[n % NR + 1], "export const edit = " n ";")
                commit("Agent <agent@example.com>", "[" id "] Record", path, mission("PASS"))
                entries = entries "\n## " id " gate passed\n\n    Gantry-Stamped: " id " by planner@example.com at 2026-01-05T10:00:00Z\n"
                write("EXECUTOR_LOG.md", entries)
                commit("Planner <planner@example.com>", "Audit " id "\n\nGantry-Audit: v1 " id " base 0 roots 0 evidence 0")
            }
        }' | git fast-import --quiet
    git reset --quiet --hard
}

table 'The history of missions' Missions List 'Show the first' 'Show the last' 'git log --name-only of the missions'
for count in 200 2000; do
    repository "history-$count" small
    landed_missions "$count"
    settle
    times=()
    for command in 'gantry mission list' 'gantry mission show MSN-0001' "gantry mission show $(printf MSN-%04d "$count")" \
        'git log --name-only -- .gitagent/missions'; do
        runs=7 measure "$command"
        times+=("$ms ms")
    done
    row "$(thousands "$count")" "${times[@]}"
done
