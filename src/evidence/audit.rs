//! A Planner's audit: who may give one, of what, and the commit that records it.

use crate::finding::{Code, Result, fail};
use crate::gate;
use crate::git::{Oid, Repo};
use crate::law::approval::{AUDIT_SUBJECT, AUDIT_TRAILER};
use crate::law::config::Requirement;
use crate::law::planners::Planners;
use crate::text;
use crate::verify::checks::audit::evidence_digest;
use crate::verify::{self, ActiveMission, Authority, ChangeContext, Options, Report, freshness};

/// Committed work that passes every check but the audit, for a Planner to look at.
pub struct Auditable<'a, 'r> {
    authority: &'a Authority<'r>,
    missions: Vec<ActiveMission>,
}

/// Verifies the work. There is nothing to approve unless it passes.
pub fn prepare<'a, 'r>(
    change: &'a ChangeContext<'r>,
    gate: gate::Settings,
) -> Result<(Report, Option<Auditable<'a, 'r>>)> {
    let authority = &change.authority;
    require_planner(authority.repo, &authority.planners)?;
    authority.require_committed("audited")?;
    let mut missions = authority.chosen_missions()?;
    let report = verify::verify(change, &Options { gate, ..Options::default() })?;
    missions.retain(|mission| {
        report.missions.iter().any(|judged| judged.id == mission.id() && judged.gate.is_some())
    });
    let is_auditable = report.lacks_at_most_an_audit() && !missions.is_empty();
    Ok((report, is_auditable.then_some(Auditable { authority, missions })))
}

pub(super) fn require_planner(repo: &Repo, planners: &Planners) -> Result<()> {
    let (name, email) = repo.author()?.unwrap_or_default();
    if planners.lists(&name, &email) {
        return Ok(());
    }
    let message = format!("only a Planner audits, and <{email}> is not one");
    fail(Code::InvalidArgument, message, "ask a Planner")
}

impl Auditable<'_, '_> {
    pub fn ids(&self) -> String {
        text::list(self.missions.iter().map(|mission| mission.id().to_string()))
    }

    pub fn approve(&self) -> Result<Oid> {
        let authority = self.authority;
        let mut message = format!("{AUDIT_SUBJECT}{}\n\n", self.ids());
        for mission in &self.missions {
            let roots = freshness::digest(&authority.subject, &mission.scope)?;
            let evidence = evidence_digest(authority, mission, &authority.at_merge_base)?;
            let (id, base) = (mission.id(), authority.merge_base);
            message += &format!("{AUDIT_TRAILER} v1 {id} base {base} roots {roots} evidence {evidence}\n");
        }
        let message = authority.law.config.commit_message(&message);
        authority.repo.commit_nothing(&message, authority.planners.signature == Requirement::Require)
    }
}
