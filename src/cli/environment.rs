//! What the environment's variables say about who is calling, and where.

use std::io::IsTerminal;

use crate::finding::{Code, Reader, Result, fail};
use crate::gate::Reuse;
use crate::imports::Cache;
use crate::run::sandbox::SandboxChoice;
use crate::secrets::{self, Suspicion};
use crate::verify::Caller;
use crate::worker;

/// An environment variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// Has the secrets in this process's variables and arguments masked.
pub fn learn_secrets() {
    for (name, value) in std::env::vars_os() {
        secrets::learn_variable(&name.to_string_lossy(), &value.to_string_lossy(), Suspicion::SecretNames);
    }
    secrets::learn_command_line(&Vec::from_iter(
        std::env::args_os().map(|word| word.to_string_lossy().into_owned()),
    ));
}

pub fn planner_emails() -> Option<String> {
    variable("GANTRY_PLANNER_EMAILS")
}

pub fn is_executor() -> bool {
    variable(worker::ROLE_VARIABLE)
        .is_some_and(|role| role.trim().eq_ignore_ascii_case(worker::EXECUTOR_ROLE))
}

/// The variable by which an agent's program has marked this shell as the agent's.
pub fn agent_mark() -> Option<&'static str> {
    const MARKS: [&str; 9] = [
        "CLAUDECODE",
        "AI_AGENT",
        "CODEX_THREAD_ID",
        "CODEX_SANDBOX",
        "GEMINI_CLI",
        "OPENCODE",
        "CURSOR_AGENT",
        "COPILOT_CLI",
        "COPILOT_AGENT",
    ];
    // Claude Code's extensions also mark the editor's own terminals. The agent's commands have no terminal.
    let is_editors = |name: &str| name == "CLAUDECODE" && std::io::stderr().is_terminal();
    MARKS.into_iter().find(|name| variable(name).is_some_and(|value| value != "0") && !is_editors(name))
}

pub fn caller() -> Caller {
    if is_executor() { Caller::Executor } else { Caller::Verifier }
}

/// Every child of a run is an agent's, even where the run has no mission.
pub fn reader() -> Reader {
    if is_executor() || variable("GANTRY_RUN").is_some() { Reader::Agent } else { Reader::Planner }
}

pub fn is_github() -> bool {
    variable("GITHUB_ACTIONS").is_some()
}

/// A job has the last word, so it believes nothing that an earlier command has left in the git directory.
pub fn is_job() -> bool {
    ["CI", "GITHUB_ACTIONS", "GITLAB_CI"].into_iter().any(|name| variable(name).is_some())
}

/// CI trusts no stored result.
pub fn reuse(outside_ci: Reuse) -> Reuse {
    if is_job() { Reuse::Never } else { outside_ci }
}

/// For the commands that are a convenience to whoever works here.
pub fn cache() -> Cache {
    if is_job() || std::env::var_os("CI").is_some() { Cache::Off } else { Cache::On }
}

pub fn sandbox() -> SandboxChoice {
    let is_yes = |value: String| ["1", "true", "yes"].contains(&value.trim().to_lowercase().as_str());
    if variable("GANTRY_NO_SANDBOX").is_some_and(is_yes) {
        SandboxChoice::Off
    } else {
        SandboxChoice::AsConfigured
    }
}

pub fn refuse_executor(action: &str) -> Result<()> {
    if is_executor() {
        let message = format!("an Executor may not {action}, and GANTRY_ROLE says that you are one");
        return fail(Code::InvalidArgument, message, "stop, and ask a Planner to do it");
    }
    Ok(())
}
