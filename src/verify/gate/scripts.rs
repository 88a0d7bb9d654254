//! The files that decide what a gate runs.

use crate::finding::{Code, Finding, Result};
use crate::law::paths;
use crate::verify::{ActiveMission, ChangeContext};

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

/// Scope may allow a change to the gate's own script, but whoever audits should know of it.
pub fn changed_scripts(case: &ChangeContext, mandate: &ActiveMission) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let scripts = scripts_of(&mandate.approved.mission.gate_command);
    for change in case.changes.iter().filter(|change| change.old.is_some() && scripts.contains(&change.path))
    {
        let path = &change.path;
        let commands = |snapshot: &crate::git::Snapshot| {
            let json =
                serde_json::from_str::<serde_json::Value>(&snapshot.read_text(path)?.unwrap_or_default());
            Result::Ok(json.ok().map(|json| json["scripts"].clone()))
        };
        if path != "package.json" || commands(&case.at_merge_base)? != commands(&case.subject)? {
            let message = format!("the change edits {path}, which decides what its own gate runs");
            let finding = Finding::new(
                Code::GateScriptChanged,
                message,
                "make sure that the gate still tests what it did",
            );
            findings.push(finding.in_file(path).into_warning());
        }
    }
    Ok(findings)
}
