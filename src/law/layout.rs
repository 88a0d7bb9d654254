//! Where things are kept, and which paths are law, evidence or scratch.

use super::agent_settings;
use crate::file_path::is_under;

/// Holds the missions, their evidence and most other law.
pub const OWN_FOLDER: &str = ".gitagent";
/// Without the ending, which is `.yaml` or `.json`.
pub const MANIFEST: &str = ".gitagent/foreman/MANIFEST";
pub const CONFIG: &str = ".gitagent/config";
pub const POLICY_POINTER: &str = ".gitagent/foreman/POLICY.pointer";

pub const FOREMAN: &str = ".gitagent/foreman";
pub const ALLOWLIST: &str = ".gitagent/foreman/PLANNER.allowlist";
pub const LOCAL_ALLOWLIST: &str = ".gitagent/foreman/PLANNER.allowlist.local";
pub const SIGNING_KEYS: &str = ".gitagent/foreman/PLANNER.signing.";
pub const RULES: &str = ".gitagent/planner/RULES.md";
pub const IGNORE: &str = ".gitagent/.gitignore";
pub const MISSIONS: &str = ".gitagent/missions";
pub const PIN: &str = ".gitagent/missions/.active-mission";
pub const RUNS: &str = ".gitagent/runs";
/// Holds a log for each mission. It is not called `logs`, which many projects have git ignore.
pub const MISSION_LOGS: &str = ".gitagent/evidence";
/// Holds a note of each audit. No two have the same name, so they never conflict, even in a stack.
pub const AUDIT_NOTES: &str = ".gitagent/evidence/audits";
pub const TMP: &str = ".gitagent/tmp";
pub const HISTORY: &str = ".gitagent/history";
pub const ADR_HINTS: &str = ".gitagent/out-of-scope";
pub const LOG: &str = "EXECUTOR_LOG.md";
/// The settings of runs and of the sandbox. It is no law.
pub const RUN_CONFIG: &str = ".gantry/config.toml";
pub const MAILMAP: &str = ".mailmap";
pub const ARCHITECTURE: &str = "TARGET_ARCHITECTURE.yaml";
pub const GITHUB_JOB: &str = ".github/workflows/gantry.yml";
pub const GITHUB_RUN_JOB: &str = ".github/workflows/gantry-run.yml";
pub const GITLAB_JOB: &str = ".gitlab/gantry.yml";
pub const GITLAB_RUN_JOB: &str = ".gitlab/gantry-run.yml";
/// Law wherever there is a GitLab job for it to include.
pub const GITLAB_ENTRY: &str = ".gitlab-ci.yml";
pub const ATTRIBUTES: &str = ".gitattributes";
/// Lets parallel branches append to the log without a conflict.
pub const UNION_ATTRIBUTE: &str = "/EXECUTOR_LOG.md merge=union";

const LAW: &[&str] = &[
    FOREMAN,
    MISSIONS,
    IGNORE,
    MAILMAP,
    ARCHITECTURE,
    GITHUB_JOB,
    GITHUB_RUN_JOB,
    GITLAB_JOB,
    GITLAB_RUN_JOB,
    agent_settings::COPILOT,
    agent_settings::OPENCODE,
    agent_settings::CLAUDE_SCRIPT,
    agent_settings::CODEX_SCRIPT,
    agent_settings::GEMINI_SCRIPT,
    agent_settings::CURSOR_SCRIPT,
    agent_settings::COPILOT_SCRIPT,
    ".gitagent/planner",
    ".gitagent/config.yaml",
    ".gitagent/config.yml",
    ".gitagent/config.json",
    RUN_CONFIG,
    ".gantry/patterns",
    ".gantry/prompts",
];

/// Letter case is ignored, because some file systems ignore it.
pub fn is_law(path: &str) -> bool {
    // This is asked of every file under the roots, and the first letter rules out nearly all of them.
    path.starts_with(['.', 'T', 't'])
        && LAW.iter().any(|law| {
            let start = path.get(..law.len());
            start.is_some_and(|start| start.eq_ignore_ascii_case(law) && is_under(path, start))
        })
}

/// Where Gantry keeps files that belong to one checkout.
pub const SCRATCH: [&str; 3] = [PIN, TMP, HISTORY];

pub fn is_scratch(path: &str) -> bool {
    SCRATCH.iter().any(|place| is_under(path, place))
}

pub fn is_evidence(path: &str) -> bool {
    is_log(path) || (is_under(path, RUNS) && path.ends_with(".json"))
}

/// The shared log, or one mission's.
pub fn is_log(path: &str) -> bool {
    path == LOG || (is_under(path, MISSION_LOGS) && path.ends_with(".md"))
}

pub fn mission_log(id: impl std::fmt::Display) -> String {
    format!("{MISSION_LOGS}/{id}.md")
}

/// The logs that may hold a mission's evidence, whichever of them the config has Gantry write.
pub fn logs_of(id: impl std::fmt::Display) -> [String; 2] {
    [mission_log(id), LOG.to_owned()]
}

pub fn is_audit_note(path: &str) -> bool {
    is_under(path, AUDIT_NOTES) && is_log(path)
}

pub fn run_record(id: impl std::fmt::Display) -> String {
    format!("{RUNS}/{id}.json")
}

pub fn mission_of_run_record(path: &str) -> Option<super::mission::MissionId> {
    path.strip_prefix(RUNS)?.strip_prefix('/')?.strip_suffix(".json")?.parse().ok()
}

/// Whether two versions of `.gitattributes` differ by nothing but the line that `init` adds.
pub fn adds_only_union_attribute(old: &str, new: &str) -> bool {
    let lines = |text| str::lines(text).filter(|line| !line.trim().is_empty());
    lines(new).eq(lines(old).chain([UNION_ATTRIBUTE]))
}

#[cfg(test)]
#[test]
fn every_listed_path_is_law_in_any_letter_case() {
    for law in LAW {
        assert!(is_law(&law.to_uppercase()) && is_law(&law.to_lowercase()), "{law}");
    }
}
