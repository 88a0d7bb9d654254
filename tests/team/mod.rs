//! A team that works with pull requests, several long-lived branches, reverts and emergencies.

mod base;
mod break_glass;
mod brief;
mod commits;
mod duplicates;
mod evidence;
mod history;
mod init;
mod proposals;
mod purpose;
mod queues;
mod reverts;
mod stacks;
mod taken_back;
mod week;
mod widening;

use crate::support::*;

impl Project {
    /// Runs a script with someone else as git's user.
    #[track_caller]
    fn sh_as(&self, email: &str, script: &str) -> String {
        self.sh(&format!("export GIT_AUTHOR_EMAIL={email} GIT_COMMITTER_EMAIL={email}; {script}"))
    }

    fn with_config(self, config: &str) -> Self {
        self.with_file(CONFIG, config)
    }
}
