//! The break-glass commits that still wait for a Planner's audit.

use std::collections::HashSet;
use std::sync::Arc;

use super::trusted;
use crate::finding::Result;
use crate::git::{self, Commit, Oid, Repo};
use crate::law::planners::Planners;
use crate::law::{Law, break_glass};

pub struct Emergency {
    pub commit: Arc<Commit>,
    pub reason: String,
    digest: String,
}

impl std::fmt::Display for Emergency {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let reason = crate::text::shorten(&self.reason, 120);
        write!(f, "{} by <{}>: {reason}", git::short(self.commit.id), self.commit.author_email)
    }
}

/// The Planners of the default branch, or of HEAD until that has law. `None` if neither has any.
pub fn planners<'r>(repo: &'r Repo, planner_emails: Option<&str>) -> Result<Option<Planners<'r>>> {
    let default = repo.default_branch()?.map(|default| default.id);
    for commit in default.into_iter().chain(repo.resolve("HEAD")?) {
        let files = repo.snapshot(commit)?;
        if Law::is_in(&files)? {
            let signature = trusted::config_at(repo, commit)?.planner_signature;
            return Planners::read(&files, signature, planner_emails).map(Some);
        }
    }
    Ok(None)
}

/// Those on the trusted branches and on HEAD, oldest first. Any author counts, since a squash may have
/// replaced the one who broke the glass.
pub fn unaudited(repo: &Repo, planner_emails: Option<&str>) -> Result<Vec<Emergency>> {
    let branches = repo.branches()?;
    let trusted = trusted::at_home(repo, &branches)?;
    let tips: Vec<Oid> = trusted.iter().map(|branch| branch.id).chain(repo.resolve("HEAD")?).collect();
    let mentions = repo.commits_mentioning(&tips, &[break_glass::KEYWORD])?;
    if mentions.is_empty() {
        return Ok(Vec::new());
    }
    let Some(planners) = planners(repo, planner_emails)? else { return Ok(Vec::new()) };
    let (mut emergencies, mut audited) = (Vec::new(), HashSet::new());
    for id in mentions.into_iter().rev() {
        let commit = repo.commit(id)?;
        let message = repo.message(&commit)?;
        if let Some(reason) = break_glass::reason_in(&message).filter(|reason| !reason.is_empty()) {
            // At the edge of a shallow clone, a commit's changes are unknown, so no audit can match.
            let digest = break_glass::digest_of(repo, &commit).unwrap_or_default();
            emergencies.push(Emergency { commit, reason, digest });
        } else if planners.made(&commit)? {
            audited.extend(break_glass::audited_in(&message));
        }
    }
    emergencies.retain(|emergency| !audited.contains(&emergency.digest));
    Ok(emergencies)
}
