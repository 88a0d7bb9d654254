# shellcheck shell=bash disable=SC2154 # run.sh defines the helpers and their variables.
# What the engine itself costs for each step, and whether that grows with a run's length.

# Each iteration is one command step that edits a file and counts, and a tail call.
cat >"$scratch/loop.toml" <<'END'
[header]
pattern_language_compatibility = "3"
entry = "loop"
description = "Count up to a limit, and stop there."

[patterns.loop]
parameters = [{ name = "limit", kind = "text" }]

[[patterns.loop.steps]]
name = "count"
type = "command"
run = 'read n <count; echo $((n + 1)) >count; if [ $((n + 1)) -lt "$limit" ]; then echo more; else echo enough; fi >"$verdict"'
outputs = [{ name = "verdict", path = "state/verdict", values = ["more", "enough"] }]

[[patterns.loop.steps]]
if = "verdict"
then = { more = "loop", enough = "halt" }

[patterns.halt]
steps = [{ type = "stop", note = "Enough." }]
END

start_counting() {
    echo 0 >count
    git add --all
    git commit --quiet --message Count
}

# Sets $ms to the time a step of a run called $1 with $2 steps takes, start-up included, and $mb.
run_steps() {
    XDG_STATE_HOME=$scratch/state env time --quiet --format '%e %M' --output "$scratch/cost" gantry --pattern "$scratch/loop.toml" "$2" --name "$1" &>/dev/null || true
    [ "$(git show "refs/gantry/$1/boundary:count")" = "$2" ]
    read -r ms mb < <(awk -v steps="$2" '{ printf "%.1f %d\n", $1 * 1000 / steps, $2 / 1024 }' "$scratch/cost")
}

table Runs Repository Steps 'Time a step' Memory 'Resuming, for one more step'
git init --quiet "$scratch/small"
cd "$scratch/small" || exit
start_counting
for steps in 100 1000 5000; do
    run_steps "r$steps" "$steps"
    step=$ms step_mb=$mb
    measure "gantry resume r$steps"
    row 'One file' "$(thousands "$steps")" "$step ms" "$step_mb MB" "$ms ms"
done

repository large large
mkdir more
for n in $(seq $((5000 - $(git ls-files | wc -l) - 1))); do echo "$n" >"more/$n"; done
start_counting
files=$(thousands "$(git ls-files | wc -l)")
run_steps long 500
step=$ms
sleep 1
git status >/dev/null
runs=30 measure "sh -c 'date +%N >edit; git add -A; git commit -qm Edit'"
echo
echo "With $files files a step takes $step ms, which is $(ratio "$step" "$ms") the time of \`git add -A; git commit\` there."
