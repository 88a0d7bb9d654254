//! `hooks/find-gantry.sh` on one line, for the hooks that stand in a project's own files.

pub const SCRIPT: &str = include_str!("../../hooks/find-gantry.sh");

/// Defines the shell function `gantry`. It has no single quote and no backslash in it, so every shell, and
/// `echo`, keeps it as it is between single quotes.
pub fn definition() -> String {
    let mut joined = String::new();
    for line in SCRIPT.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        joined += line;
        let opens_a_block = [" (", "; do", "; then"].iter().any(|end| line.ends_with(end));
        joined += if opens_a_block { " " } else { "; " };
    }
    joined.trim_end_matches("; ").to_owned()
}

/// `call`, which passes if there is no Gantry.
pub fn optional(call: &str) -> String {
    format!("{call} || [ $? = 127 ]")
}

/// `call`, which fails with a message if there is no Gantry.
pub fn required(call: &str) -> String {
    let message =
        "gantry is not on PATH, in node_modules or in .venv, so nothing can be verified. Install it.";
    format!(r#"{{ {call} || {{ [ $? != 127 ] || echo "{message}" >&2; false; }}; }}"#)
}

/// A command that runs `call` with the function, whichever shell reads it.
pub fn command(call: &str) -> String {
    format!("/bin/sh -c '{}; {call}'", definition())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_can_stand_between_single_quotes() {
        assert!(!definition().contains(['\'', '\\', '\n']), "{}", definition());
    }

    #[test]
    fn the_hooks_for_the_pre_commit_framework_search_in_the_same_way() {
        let entries = include_str!("../../.pre-commit-hooks.yaml").lines();
        let entries = Vec::from_iter(entries.filter_map(|line| line.strip_prefix("  entry: ")));
        let calls = [required("gantry hook pre-push"), optional("gantry hook pre-merge")];
        assert_eq!(entries, calls.map(|call| command(&call)));
    }
}
