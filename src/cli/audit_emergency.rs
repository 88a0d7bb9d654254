//! `gantry audit`, for break-glass commits.

use super::{Exit, context, output};
use crate::evidence::emergency_audit::{self, Pending};
use crate::finding::Result;
use crate::git::{self, Repo};
use crate::report::text::{BOLD, GREEN};
use crate::text::{self, printable};

/// An empty `revision` means every commit that waits for an audit.
pub fn pending<'r>(repo: &'r Repo, revision: &str) -> Result<Option<Pending<'r>>> {
    let only = if revision.is_empty() { None } else { Some(context::commit(repo, revision)?) };
    emergency_audit::prepare(repo, only, context::plain_request()?.planner_emails.as_deref())
}

pub fn run(repo: &Repo, pending: &Pending, confirm: impl FnOnce(&str) -> Result<bool>) -> Result<Exit> {
    for emergency in &pending.emergencies {
        let commit = &emergency.commit;
        say!("{BOLD}Break-glass commit {}{BOLD:#}", printable(&emergency.to_string()));
        say!("{}\n", printable(&commit.subject));
        if let Some(&parent) = repo.parents(commit)?.first() {
            let patch = repo.patch(parent, commit.id)?;
            output::out(&text::decode(&patch).lines().map(|line| printable(line) + "\n").collect::<String>());
        }
    }
    let names = text::list(pending.emergencies.iter().map(|emergency| git::short(emergency.commit.id)));
    if !confirm(&names)? {
        say!("Nothing was approved.");
        return Ok(1);
    }
    let audit = git::short(pending.approve()?);
    say!("{GREEN}Audited{GREEN:#} {names} in {audit}. Land that commit, so that everyone sees the audit.");
    Ok(0)
}
