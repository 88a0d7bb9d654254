# shellcheck shell=bash disable=SC2154 # run.sh defines the helpers and their variables.
# The hook that runs before each of an agent's edits and commands, in a small and in a large repository.

edits=('Is allowed' 'Is in a zone' 'Adds a banned import' 'Makes a new file in a zone, which starts git'
    'Is allowed, with the search for Gantry that the installed hook makes' 'Is a shell command, before which the work tree is read')
columns=()
declare -A cells

# Measures the answer to writing the text $3 to the file $2. It must hold $4, or be empty if $4 is.
edit() {
    printf '{"hook_event_name":"PreToolUse","cwd":"%s","tool_name":"Write","tool_input":{"file_path":"%s","content":"%s"}}' \
        "$PWD" "$2" "$3" >"$scratch/event.json"
    local answer
    answer=$(gantry hook agent claude <"$scratch/event.json")
    if [[ $answer != *"$4"* || (-z $4 && -n $answer) ]]; then
        echo "$1: unexpected answer: $answer" >&2
        exit 1
    fi
    # The shell that opens the event is counted too, since the agents start one as well.
    runs=100 measure "sh -c 'exec ${call:-gantry hook agent claude} <$scratch/event.json'"
    cells[$1]+=" | $ms ms, $mb MB"
}

# $1 folders of 100 files each.
scenario() {
    mkdir -p "$scratch/hook-$1"
    cd "$scratch/hook-$1" || exit
    for folder in $(seq "$1"); do
        mkdir -p "src/$folder"
        for file in {1..100}; do echo "export const v = '$folder $file';" >"src/$folder/$file.ts"; done
    done
    git init --quiet
    gantry init --yes --skill app=src --gate-command 'test -d src' >/dev/null
    git add --all
    git commit --quiet --message Start
    git switch --quiet --create work
    gantry legislate 'Edit files' --commit >/dev/null
    echo 'contract: {banned_imports: [ky], forbidden_zones: [src/2/]}' >>"$(ls .gitagent/missions/*edit*)"
    gantry legislate --reseal MSN-0001 --commit >/dev/null
    for commit in {1..15}; do
        echo "// $commit" >>src/1/1.ts
        git commit --quiet --all --author 'Agent <agent@example.com>' --message "[MSN-0001] Work $commit"
    done
    git gc --quiet

    columns+=("$(thousands "$(git ls-files | wc -l)") files")
    edit "${edits[0]}" src/1/1.ts "import './2'; import 'react';" ''
    edit "${edits[1]}" src/2/1.ts '' GXT_FORBIDDEN_ZONE
    edit "${edits[3]}" src/2/new.ts '' GXT_FORBIDDEN_ZONE
    edit "${edits[2]}" src/1/1.ts "import 'ky';" GXT_CONTRACT_IMPORT_BANNED

    printf '{"hook_event_name":"PreToolUse","cwd":"%s","tool_name":"Bash","tool_input":{"command":"ls"}}' "$PWD" >"$scratch/event.json"
    runs=100 measure "sh -c 'exec gantry hook agent claude <$scratch/event.json'"
    cells[${edits[5]}]+=" | $ms ms, $mb MB"

    gantry hook install --agent claude >/dev/null
    python3 -c 'import json; print(json.load(open(".claude/settings.json"))["hooks"]["PreToolUse"][0]["hooks"][0]["command"])' \
        >"$scratch/entry.sh"
    call="sh $scratch/entry.sh" edit "${edits[4]}" src/1/1.ts "import './2'; import 'react';" ''
}

scenario 4
scenario 400
table "An agent's hook" 'The edit' "${columns[@]}"
for name in "${edits[@]}"; do row "$name${cells[$name]}"; done
