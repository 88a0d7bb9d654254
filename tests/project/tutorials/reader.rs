//! A reader who types what a page shows, approves whatever is asked, and compares the output.

use regex::Regex;

use super::blocks;
use crate::support::*;

/// Makes `~/agent.sh` the `claude` of a run, so that no real agent is ever started.
pub fn install_claude(p: &Project) {
    let result = r#"{"type":"result","subtype":"success","is_error":false}"#;
    p.script("../bin/claude", &format!("#!/bin/sh\nsh ~/agent.sh; echo '{result}'\n"));
}

/// `~/bin` and `~/venv` come first on PATH, and `~/work.sh` runs in place of a line `# Now the agent works`.
pub fn type_in(p: &Project, block: &str) -> Ran {
    let block = Regex::new("(?m)^# Now the agent works.*$").unwrap().replace_all(block, "sh ~/work.sh");
    // `set -e` overlooks a failure on the left of `&&`.
    let block = block.replace(" && ", "; ");
    p.run(&format!(
        "PATH=~/bin:~/venv/bin:$PATH; yes | (exec 2>&1; set -e; trap 'pwd > ~/folder' EXIT\n{block}\n)"
    ))
}

/// Types each `sh` block, in the folder where the one before it ended.
///
/// A block must succeed, unless it ends with a comment such as `# Exits with 1.` One `text` block after it is its
/// whole output, and several are excerpts in their order. A line with only `…` stands for any lines.
pub fn follow(p: &Project, text: &str) {
    let blocks = blocks(text);
    assert!(matches!(blocks.first(), Some(("sh", _))), "the first block must be a command");
    let exit = Regex::new(r"# Exits with (\d+)\.\n$").unwrap();
    let mut p = p.clone();
    for step in blocks.chunk_by(|_, (language, _)| *language != "sh") {
        let commands = step[0].1;
        let ran =
            type_in(&p, commands).exits(exit.captures(commands).map_or(0, |code| code[1].parse().unwrap()));
        let shown = step.iter().filter(|(language, _)| *language == "text").map(|(_, shown)| *shown);
        let shown = match Vec::from_iter(shown)[..] {
            [whole] => whole.to_owned(),
            ref excerpts => format!("…\n{}…\n", excerpts.join("…\n")),
        };
        assert!(shows(&shown, &ran.stdout), "the page shows\n{shown}\nbut the reader sees\n{ran}");
        p = p.at(std::fs::read_to_string(p.home().join("folder")).unwrap().trim_end());
    }
}

fn shows(shown: &str, output: &str) -> bool {
    let line = |line| if line == "…" { r"(?:.*\n)*".to_owned() } else { regex::escape(line) + "\n" };
    let whole: String = steady(shown).lines().map(line).collect();
    Regex::new(&format!("^{whole}$")).unwrap().is_match(&steady(output))
}

/// Without what differs from run to run: ids, digests, durations and dates.
fn steady(output: &str) -> String {
    let unsteady = Regex::new(r"\b[0-9a-f]{10,64}\b|\b\d+\.\ds\b|\b\d{4}-\d\d-\d\d\b").unwrap();
    unsteady.replace_all(output, "#").into_owned()
}

#[test]
fn only_a_line_of_dots_leaves_lines_out() {
    assert!(shows("a in 0.1s\n…\nd\n", "a in 2.5s\nb\nc\nd\n"));
    assert!(!shows("a\nd\n", "a\nb\nd\n"));
    assert!(!shows("a …\nd\n", "a b\nd\n"));
    assert!(!shows("…\nb\n", "a\nb\nc\n"));
}
