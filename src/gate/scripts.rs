//! The files that decide what a gate runs.

use crate::law::paths;

/// The files that decide what `command` does: scripts that it names, and package.json for `npm`.
pub fn scripts_of(command: &str) -> Vec<String> {
    let mut scripts = Vec::new();
    for step in command.split(['&', '|', ';', '\n']) {
        let words = shlex::split(step).unwrap_or_default();
        let mut words =
            words.iter().map(String::as_str).filter(|word| !word.contains('=') && !word.starts_with('-'));
        scripts.extend(
            match words.next() {
                Some("npm" | "pnpm" | "yarn" | "bun") => Some("package.json"),
                Some("make") => Some("Makefile"),
                Some("sh" | "bash" | "node" | "python" | "python3" | "tsx" | "ruby") => words.next(),
                program => program.filter(|program| program.contains('/')),
            }
            .map(paths::clean),
        );
    }
    scripts
}
