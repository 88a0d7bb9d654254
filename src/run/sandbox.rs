//! Whether a run, or the gate at the end of an agent's turn, is confined.

use std::path::Path;
use std::process::Command;

use super::config::{self, RunConfig};
use super::context::RunContext;
use super::directory::{RunDir, STATE};
use super::harness::Harness;
use crate::finding::{Code, Result, fail};
use crate::git::{self, Repo};
use crate::os;
use crate::sandbox::{self, Confinement, Sandbox};

/// Added to the prompt, so that the agent does not spend its turns on what cannot work.
pub(super) const INSTRUCTIONS: &str = "\n## Your sandbox\n\nYou can write only in your working directory, in the \
    temporary folder, in the caches of package managers and to the paths that you were given for results. If the \
    work needs a write elsewhere, say which path was refused, and do not look for a way around it.\n";

/// For a harness with a sandbox of its own, lists the folders that it should open besides the checkout, one a line.
const FOLDERS_VARIABLE: &str = "GANTRY_WRITABLE";

/// What the person has said outside the config.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SandboxChoice {
    AsConfigured,
    Off,
}

fn is_wanted(config: &RunConfig, choice: SandboxChoice) -> bool {
    choice == SandboxChoice::AsConfigured && config.sandbox != Some(false)
}

/// Why this machine cannot make the sandbox that is wanted.
pub fn obstacle(config: &RunConfig, choice: SandboxChoice) -> Option<String> {
    let cause = is_wanted(config, choice).then(os::sandbox::check_support)?.err()?;
    Some(format!("this machine cannot make a sandbox: {cause}"))
}

/// Refuses to start or resume a run whose agents could not be confined.
pub(super) fn check(project: &Repo, config: &RunConfig, choice: SandboxChoice) -> Result<()> {
    if let Some(message) = obstacle(config, choice) {
        let hint = format!(
            "to run agents and their code with all of your rights, pass `--no-sandbox`, set GANTRY_NO_SANDBOX=1, or write `sandbox = false` in {}",
            config::PATH
        );
        return fail(Code::SystemError, message, hint);
    }
    if is_wanted(config, choice) { sandbox::check_entries(project, &config.writable) } else { Ok(()) }
}

/// For work in the checkout at `root`. `None` if no sandbox is wanted, or the machine has none.
pub fn for_checkout(
    project: &Repo,
    root: &Path,
    config: &RunConfig,
    choice: SandboxChoice,
) -> Result<Option<Sandbox>> {
    if !is_wanted(config, choice) || obstacle(config, choice).is_some() {
        return Ok(None);
    }
    // In a linked work tree, the user's `.git` lies elsewhere.
    let repository = (root == project.root()?).then(|| project.common_dir().to_owned());
    Sandbox::new(project, [root.to_owned()].into_iter().chain(repository).collect(), &config.writable)
        .map(Some)
}

pub(super) fn for_run(
    project: &Repo,
    run_dir: &RunDir,
    root: &Path,
    config: &RunConfig,
    choice: SandboxChoice,
) -> Result<Option<Sandbox>> {
    Ok(for_checkout(project, root, config, choice)?
        .map(|sandbox| sandbox.opening(&run_dir.folder.join(STATE))))
}

/// Confines `shell`, unless its harness keeps a sandbox of its own. One sandbox cannot start inside another.
pub(super) fn around_agent(
    shell: &mut Command,
    context: &RunContext,
    harness: &Harness,
) -> Result<Option<Confinement>> {
    shell.env_remove(sandbox::VARIABLE).env_remove(FOLDERS_VARIABLE);
    let Some(sandbox) = &context.sandbox else { return Ok(None) };
    if !harness.own_sandbox.unwrap_or(false) || context.config.sandbox == Some(true) {
        return sandbox.around_agent(shell, &harness.writable).map(Some);
    }
    let own_repository = (!context.manifest.in_place).then(|| git::git_dir_of(&context.root));
    let folders = sandbox.leave_to(shell).chain(&own_repository).map(|folder| folder.to_string_lossy());
    shell.env(FOLDERS_VARIABLE, Vec::from_iter(folders).join("\n"));
    Ok(None)
}
