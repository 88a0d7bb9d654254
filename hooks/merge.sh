# shellcheck shell=sh
# Whether Gantry would certainly judge the merge: it brings new commits to the only trusted branch.
is_certainly_judged() {
    for default in origin/HEAD origin/main origin/master main master; do
        default=$(git rev-parse --verify --quiet --abbrev-ref "$default") && break
    done
    branch=$(git branch --show-current)
    [ -n "$branch" ] && [ "$branch" = "${default#origin/}" ] || return
    git cat-file -e HEAD:.gitagent/foreman 2>/dev/null || return
    ! git --no-literal-pathspecs grep -q '^[^#]*trusted_branches' HEAD -- '.gitagent/config.*' || return
    # MERGE_HEAD is not written yet when git runs pre-merge-commit.
    incoming=$(cat "$(git rev-parse --git-path MERGE_HEAD)" 2>/dev/null || env | sed -n 's/^GITHEAD_\([0-9a-f]*\)=.*/\1/p')
    [ -n "$(echo "$incoming" | git rev-list --max-count=1 --stdin --not --remotes="*/$branch")" ]
}

# Ends a merge hook whose call to Gantry ended with the code $1.
finish() {
    [ "$1" = 127 ] || exit "$1"
    if is_certainly_judged 2>/dev/null; then
        echo "gantry is not on PATH, in node_modules or in .venv, so this merge cannot be verified. Install it, then run git commit." >&2
        exit 1
    fi
    echo "warning: gantry is not on PATH, in node_modules or in .venv, so this merge was not verified." >&2
}
