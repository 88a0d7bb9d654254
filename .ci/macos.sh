#!/usr/bin/env bash
# Compiles and links Gantry for macOS on Arm, on Linux. The result cannot be run here.
# Usage: .ci/macos.sh [arguments for `cargo build`, such as --tests]
set -euo pipefail
cd "$(dirname "$0")/.."

# A prefix of their own, so that no test finds this Rust in place of the machine's.
cross=${CROSS_TOOLS:-$PWD/target/tools/cross}
if [ ! -x "$cross/zig/bin/cargo-zigbuild" ]; then
    rm -rf "$cross"
    micromamba create --quiet --yes --prefix "$cross" --channel conda-forge rust=1.96 rust-std-aarch64-apple-darwin=1.96
    python3 -m venv "$cross/zig"
    "$cross/zig/bin/pip" install --quiet --disable-pip-version-check --requirement packaging/zig-requirements.txt
fi

export PATH=$cross/zig/bin:$cross/bin:$PATH
# Nothing is optimised or checked at run time, since only the linker ever reads the code.
export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG_ASSERTIONS=false CARGO_PROFILE_DEV_OVERFLOW_CHECKS=false
cargo-zigbuild zigbuild --locked --quiet --target aarch64-apple-darwin --target-dir target/macos "$@"
