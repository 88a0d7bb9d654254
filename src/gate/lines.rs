//! Makes a gate of several lines fail at its first failing line.
//!
//! `set -e` is not enough, because it overlooks a failing `a && b` or `! a`. So each complete command is
//! followed by a call that returns the same status, which `set -e` does notice. A gate that says
//! `set +e` gets the shell's usual behaviour back.

use std::path::Path;
use std::process::Stdio;

use crate::finding::{Context, Result};
use crate::{os, process};

const PREAMBLE: &str = "set -e; gantry_status() { return \"$1\"; }; ";
const STATUS_CHECK: &str = "gantry_status $?\n";

pub fn stopping_at_first_failure(command: &str) -> Result<String> {
    if command.trim().lines().nth(1).is_none() {
        return Ok(command.to_owned());
    }
    let mut script = PREAMBLE.to_owned();
    let mut pending = String::new();
    for line in command.lines() {
        pending.extend([line, "\n"]);
        if is_complete(&pending)? {
            script.extend([&pending, STATUS_CHECK]);
            pending.clear();
        }
    }
    Ok(script + &pending)
}

/// Asks the shell itself. An open quote, loop, here-document or `&&` swallows the closing brace.
fn is_complete(lines: &str) -> Result<bool> {
    let mut shell = process::command(os::SHELL, Path::new("/"));
    shell.args(["-n", "-c", &format!("{{ {lines}}}")]).stdin(Stdio::null());
    Ok(shell.output().trying_to("start sh")?.status.success())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_failing_line_decides_and_whole_commands_stay_whole() {
        let table = [
            ("false; echo one line", 0, "one line\n"),
            ("false; echo one line\n", 0, "one line\n"),
            ("(exit 3)\necho no", 3, ""),
            ("false && true\necho no", 1, ""),
            ("! true\necho no", 1, ""),
            ("for n in 1 0; do\n  test $n = 0\ndone", 1, ""),
            ("false ||\n  echo rescued\necho end", 0, "rescued\nend\n"),
            ("echo a \\\n  b\n\n# comment\necho 'c\nd'\n# last", 0, "a b\nc\nd\n"),
            ("cat <<END\nfalse\nEND\necho end", 0, "false\nend\n"),
            ("if false; then\n  echo no\nfi\nx=1\ncd /\necho $x $PWD", 0, "1 /\n"),
            ("set +e\n(exit 4)\nstatus=$?\necho tidied\nexit $status", 4, "tidied\n"),
        ];
        for (gate, exit, printed) in table {
            let script = stopping_at_first_failure(gate).unwrap();
            let output = process::shell(&script, Path::new("/")).output().unwrap();
            let actual = (output.status.code(), String::from_utf8(output.stdout).unwrap());
            assert_eq!(actual, (Some(exit), printed.to_owned()), "{gate}");
        }
    }
}
