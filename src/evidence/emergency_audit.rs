//! A Planner's audit of break-glass commits, after the fact.

use crate::authority::emergencies::{self, Emergency};
use crate::finding::{Code, Result, fail};
use crate::git::{self, Oid, Repo};
use crate::law::config::{LawConfig, Requirement};
use crate::law::{break_glass, document, layout};

/// Break-glass commits for a Planner to look at. There is at least one.
pub struct Pending<'r> {
    repo: &'r Repo,
    pub emergencies: Vec<Emergency>,
    signature: Requirement,
}

/// `only` that commit, or else all that wait for an audit. `None` if none does.
pub fn prepare<'r>(
    repo: &'r Repo,
    only: Option<Oid>,
    planner_emails: Option<&str>,
) -> Result<Option<Pending<'r>>> {
    let mut emergencies = emergencies::unaudited(repo, planner_emails)?;
    emergencies.retain(|emergency| only.is_none_or(|id| id == emergency.commit.id));
    if let Some(id) = only.filter(|_| emergencies.is_empty()) {
        let message = format!("{} is no break-glass commit that waits for an audit", git::short(id));
        return fail(Code::InvalidArgument, message, "`gantry mission list` shows those that do");
    }
    let planners = emergencies::planners(repo, planner_emails)?;
    let Some(planners) = planners.filter(|_| !emergencies.is_empty()) else { return Ok(None) };
    super::audit::require_planner(repo, &planners)?;
    Ok(Some(Pending { repo, emergencies, signature: planners.signature }))
}

impl Pending<'_> {
    pub fn approve(&self) -> Result<Oid> {
        let commits = Vec::from_iter(self.emergencies.iter().map(|emergency| &*emergency.commit));
        let message = break_glass::audit_message(self.repo, &commits)?;
        let files = self.repo.snapshot(self.repo.head()?)?;
        let config: LawConfig = document::read_pair(&files, layout::CONFIG)?.unwrap_or_default();
        self.repo.commit_nothing(&config.commit_message(&message), self.signature == Requirement::Require)
    }
}
