#!/usr/bin/env bash
# Builds a release's archive for this machine in target/archives/, if the demo runs with its binary.
# Usage: .ci/archive.sh <version>
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --locked
gantry=$PWD/target/release/gantry
if [ "$("$gantry" --version)" != "gantry $1" ]; then
    echo "Cargo.toml does not have the version $1." >&2
    exit 1
fi
"$gantry" demo

name=gantry-$1-$(rustc --print host-tuple)
mkdir -p "target/archives/$name/completions"
cp "$gantry" README.md LICENSE "target/archives/$name"
cd target/archives
"$gantry" man "$name/man"
for shell in bash fish zsh; do
    "$gantry" completions "$shell" >"$name/completions/gantry.$shell"
done
tar -czf "$name.tar.gz" "$name"
shasum -a 256 "$name.tar.gz" >"$name.tar.gz.sha256"
