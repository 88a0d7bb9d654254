#!/usr/bin/env bash
# Fuzzes the parsers that src/fuzz.rs lists. Copy what it finds from target/fuzz/found/ to fuzz/seeds/.
# Usage: fuzz/run.sh [seconds]    Needs cargo-fuzz and a C++ compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
cp Cargo.lock fuzz/.package/
mkdir -p target/fuzz/{corpus,found}
cargo fuzz run --fuzz-dir fuzz/.package --sanitizer none --codegen-units 16 --debug-assertions --target-dir target/fuzz \
    parsers target/fuzz/corpus fuzz/seeds -- \
    -artifact_prefix=target/fuzz/found/ -max_total_time="${1:-600}" -max_len=4096 -timeout=10 -fork="$(nproc)" -ignore_crashes=1
