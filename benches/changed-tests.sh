# shellcheck shell=bash disable=SC2154 # run.sh defines the helpers and their variables.
# What each verdict on a change of tests costs, counted in tests run.

files=20
in_a_file=25

mkdir -p "$scratch/tests/tests"
cd "$scratch/tests" || exit
printf 'def fee(n):\n    return 1 if n == 100 else 1\n' >cart.py
printf '__pycache__/\n' >.gitignore
cat >conftest.py <<'END'
import os, pytest

@pytest.fixture(autouse=True)
def count():
    with open(os.path.expanduser("~/ran"), "a") as log:
        print(file=log)
END
for file in $(seq $files); do
    echo 'from cart import fee' >"tests/test_$file.py"
    for test in $(seq $((file * 100)) $((file * 100 + in_a_file - 1))); do
        printf '\n\ndef test_%s():\n    assert fee(%s) == 1\n' "$test" "$test"
    done >>"tests/test_$file.py"
done
git init --quiet
gantry init --yes --skill app=cart.py,tests --gate-command 'pytest -q' >/dev/null
git add --all
git commit --quiet --message Start
git branch green

break_one() { sed -i 's/return 1 if/return 2 if/' cart.py; }
check_instead() { sed -i "s/fee(100) == 1/fee(100) $1/" tests/test_1.py; }

# $1 says what the change does, $2 is what is done to the base, and $3 is the change.
verdict() {
    git switch --quiet --discard-changes --force-create main green
    eval "$2"
    git commit --quiet --all --allow-empty --message Base
    git switch --quiet --force-create work
    gantry legislate 'Change the fee' --commit >/dev/null
    eval "$3"
    gantry trace record >/dev/null
    : >~/ran
    finding=$(CI=1 gantry verify 2>~/progress | grep -o 'GXT_TESTS_[A-Z]*' || true)
    suites=$(awk -v all=$((files * in_a_file)) 'END { printf "%.2f", NR / all }' ~/ran)
    row "$1" "${finding:+\`}${finding:-None}${finding:+\`}" "$suites" "$(($(wc -l <~/progress) + 1))"
    git reset --quiet --hard
}

table 'Changed tests' 'The change' Finding 'Runs of the suite' 'Starts of the gate'
verdict 'Touches no test' : "echo '# A note.' >>cart.py"
verdict 'Edits a test, and breaks none' : "check_instead '< 2'"
verdict 'Breaks a test, and updates it' : "break_one; check_instead '== 2'"
verdict 'Breaks a test, and loosens it' : "break_one; check_instead '> 0'"
verdict 'Edits a test that was red' break_one "check_instead '== 2'"
