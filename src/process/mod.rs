//! The only code that starts children other than git: groups, deadlines, signals, environment.

mod cancellation;
mod capture;
mod group;
pub mod helper;
mod leftovers;
mod sentinel;
mod signals;
mod strays;

use std::path::Path;
use std::process::{Command, Stdio};

pub use cancellation::Cancellation;
pub use capture::{Excerpt, Needle, OutputFile};
pub use group::{ChildRole, Ending, Stream, supervise};
pub use leftovers::{GIT, STEP, end_leftovers};
pub use sentinel::Sentinel;
pub use signals::Catcher;

/// What `git rev-parse --local-env-vars` lists, and what hooks get besides. A child that kept
/// them would aim its own `git init` or `git commit` at the user's repository. `GIT_CONFIG_COUNT` stays,
/// because it carries the user's own settings, such as a container's `safe.directory`.
const GIT_REPOSITORY_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REFLOG_ACTION",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// For pushing a run from CI. Only the git that pushes is to see it.
pub const PUSH_TOKEN: &str = "GANTRY_PUSH_TOKEN";

/// For reading other repositories from CI. Only the git that fetches is to see it.
pub const FETCH_TOKEN: &str = "GANTRY_FETCH_TOKEN";

/// A command that runs in `directory` and knows no repository but the one it finds there.
pub fn command(program: impl AsRef<std::ffi::OsStr>, directory: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(directory).env("PWD", directory).env_remove(PUSH_TOKEN).env_remove(FETCH_TOKEN);
    for name in GIT_REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GITHEAD_"))
    {
        command.env_remove(name);
    }
    command
}

/// Gives each git that `command` starts these settings, after those that it inherits.
pub fn add_git_settings(command: &mut Command, settings: &[(&str, &str)]) {
    let count: usize =
        inherited("GIT_CONFIG_COUNT").and_then(|count| count.to_str()?.parse().ok()).unwrap_or(0);
    for (index, (key, value)) in (count..).zip(settings) {
        command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
    }
    command.env("GIT_CONFIG_COUNT", (count + settings.len()).to_string());
}

/// A variable as a child would inherit it.
pub fn inherited(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name)
}

/// Like [`inherited`], where an empty value means the same as none.
pub fn inherited_unless_empty(name: &str) -> Option<std::ffi::OsString> {
    inherited(name).filter(|value| !value.is_empty())
}

/// A shell command with standard input closed.
pub fn shell(script: &str, directory: &Path) -> Command {
    let mut shell = command(crate::os::SHELL, directory);
    shell.args(["-c", "--", script]).stdin(Stdio::null());
    shell
}
