#!/usr/bin/env bash
# Fuzzes the parsers that src/fuzz.rs lists. Copy what it finds from fuzz/artifacts/ to fuzz/seeds/.
# Usage: fuzz/run.sh [seconds]    Needs cargo-fuzz and a C++ compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
cp Cargo.lock fuzz/
mkdir -p target/fuzz/corpus
cargo fuzz run --sanitizer none --codegen-units 16 --debug-assertions --target-dir target/fuzz parsers target/fuzz/corpus fuzz/seeds -- \
    -max_total_time="${1:-600}" -max_len=4096 -timeout=10 -fork="$(nproc)" -ignore_crashes=1
