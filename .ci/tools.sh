# shellcheck shell=bash
# Installs the outside programs that tests and benchmarks compare with, under target/tools.
# Source it from the top of the repository. Each function does nothing the second time.

tools=$PWD/target/tools
export PATH=$tools/node_modules/.bin:$tools/conda/bin:$tools/python/bin:$PATH
export NODE_PATH=$tools/node_modules
mkdir -p "$tools"

debian_packages() {
    [ "$(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>&1 | sort -u)" = installed ] && return
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@"
}

conda_packages() {
    local action=create
    [ "$(cat "$tools/conda/wanted" 2>/dev/null)" = "$*" ] && return
    [ -d "$tools/conda" ] && action=install
    micromamba "$action" --quiet --yes --prefix "$tools/conda" --channel conda-forge "$@"
    echo "$*" >"$tools/conda/wanted"
}

# The oldest git that Gantry supports. It is kept off PATH.
old_git() {
    export GANTRY_TEST_OLD_GIT=$tools/old-git/bin
    [ -d "$GANTRY_TEST_OLD_GIT" ] && return
    micromamba create --quiet --yes --prefix "$tools/old-git" --channel conda-forge git=2.34.1
}

# In one environment with Node, it would hold that back to an old version.
bun_alone() {
    [ -d "$tools/bun" ] || micromamba create --quiet --yes --prefix "$tools/bun" --channel conda-forge bun=1.3.11
    ln -sf ../../bun/bin/bun "$tools/conda/bin/bun"
}

python_packages() {
    [ -d "$tools/python" ] || python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# Tests install these into projects of their own, with no network. They find the folder beside `uv`.
python_wheels() {
    "$tools/python/bin/pip" download --quiet --disable-pip-version-check --dest "$tools/python/wheels" "$@"
}

npm_packages() {
    npm install --prefix "$tools" --silent --no-audit --no-fund --ignore-scripts --save-exact "$@"
}

# Kept off PATH: only tests that point them at a scripted model may start them.
agent_programs() {
    export GANTRY_TEST_AGENTS=$tools/agents/bin
    [ -d "$GANTRY_TEST_AGENTS" ] && return
    tools=$tools/agents npm_packages @anthropic-ai/claude-code@2.1.358 @google/gemini-cli@0.72.0 @openai/codex@0.177.3 opencode-ai@1.19.5
    mkdir "$GANTRY_TEST_AGENTS"
    # Two of them would use an install script to put their binary in place.
    ln -s ../node_modules/{.bin/codex,.bin/gemini,@anthropic-ai/claude-code-linux-x64/claude,opencode-linux-x64/bin/opencode} "$GANTRY_TEST_AGENTS"
}

# The src/ folders of real packages: TypeScript, TSX and JavaScript.
corpus() {
    export GANTRY_TEST_CORPUS=$tools/corpus
    local package folder archive
    for package in effect@4.2.1 rxjs@7.8.2 viem@2.58.13 three@0.188.0 zod@4.6.7 ra-ui-materialui@5.15.7; do
        folder=$GANTRY_TEST_CORPUS/${package%@*}
        [ -d "$folder" ] && continue
        archive=$(npm pack --silent --pack-destination "$tools" "$package")
        mkdir -p "$tools/unpacked" "$GANTRY_TEST_CORPUS"
        tar -xzf "$tools/$archive" -C "$tools/unpacked" --strip-components 1
        # viem keeps its sources at the top, beside what is built from them.
        if [ -d "$tools/unpacked/src" ]; then
            mv "$tools/unpacked/src" "$folder"
        else
            rm -rf "$tools"/unpacked/_{cjs,esm,types}
            mv "$tools/unpacked" "$folder"
        fi
        rm -rf "${tools:?}/$archive" "$tools/unpacked"
    done
}
