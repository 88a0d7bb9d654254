# shellcheck shell=sh
# Runs the project's own Gantry, else that of the main work tree, else the first on PATH.
# Exits with 127 if there is none. Other programs are named gantry too, so each is asked first.
gantry() (
    is_ours() { [ -x "$1" ] && "$1" hook --help </dev/null 2>&1 | grep -q pre-merge-commit; }
    for place in --show-toplevel --git-common-dir; do
        # An agent's hook runs before every edit, and starting git would take longer than judging it.
        tree=$PWD
        [ -d .git ] || tree=$(git rev-parse --path-format=absolute "$place" 2>/dev/null) || continue
        tree=${tree%/.git}
        # The first is npm's binary itself, which starts much sooner than the launcher in .bin.
        for file in "$tree"/node_modules/gantry-cli/../gantry-cli-*/bin/gantry "$tree"/node_modules/.bin/gantry "$tree"/.venv/bin/gantry; do
            [ -x "$file" ] || continue
            # What git tracks came with a branch, which must not bring its own judge.
            tracked=$(unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; git -C "$tree" --no-literal-pathspecs --icase-pathspecs ls-files node_modules .venv) || continue
            if [ -z "$tracked" ] && is_ours "$file"; then
                # The gate finds the project's tools, as under npx or uv run. Another work tree's would test its code.
                [ "$place" = --git-common-dir ] || PATH=$tree/.venv/bin:$tree/node_modules/.bin:${PATH-}
                exec "$file" "$@"
            fi
        done
    done
    IFS=:
    # Gemini CLI would replace the plain name of the variable with its value, unquoted.
    for folder in ${PATH-}; do
        is_ours "$folder/gantry" && exec "$folder/gantry" "$@"
    done
    exit 127
)
