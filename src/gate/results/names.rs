//! Asks runners to name the tests that pass. Only the environment changes, and what it held is kept.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::NamedTempFile;

use crate::finding::{Context, Result};
use crate::gate::loan;
use crate::process;

/// The returned file must outlive the command.
pub fn ask_for_names(shell: &mut Command) -> Result<NamedTempFile> {
    // A `-r` in the command replaces ours, and pytest before 8 ignores the `-o`, so both are given.
    let options = value(shell, "PYTEST_ADDOPTS");
    shell.env("PYTEST_ADDOPTS", joined("-rpfE -o verbosity_test_cases=1", options));

    // Unlike `-v`, this flag means nothing to `go build` and `go vet`.
    let flags = value(shell, "GOFLAGS").or_else(stored_go_flags);
    shell.env("GOFLAGS", joined("-test.v=true", flags));

    let script = tempfile::Builder::new().prefix("gantry-names-").suffix(".cjs").tempfile();
    let mut script = script.trying_to("create a temporary file")?;
    script.write_all(include_bytes!("names.cjs")).trying_to("write a temporary file")?;
    let preload = format!("--require {}", serde_json::Value::from(script.path().to_string_lossy()));
    let options = value(shell, "NODE_OPTIONS");
    shell.env("NODE_OPTIONS", joined(&preload, options));
    Ok(script)
}

/// What the command would find in a variable.
fn value(shell: &Command, name: &str) -> Option<OsString> {
    loan::variable(shell, name).filter(|value| !value.is_empty())
}

fn joined(ours: &str, theirs: Option<OsString>) -> OsString {
    let words: Vec<OsString> = [ours.into()].into_iter().chain(theirs).collect();
    words.join(" ".as_ref())
}

/// Setting the variable would hide what `go env -w` has stored.
fn stored_go_flags() -> Option<OsString> {
    let output =
        process::command("go", Path::new("/")).args(["env", "GOFLAGS"]).stdin(Stdio::null()).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}
