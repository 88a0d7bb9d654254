//! Judges what one worker changed, apart from what was there before it started.

use std::collections::HashSet;

use crate::authority::{ActiveMission, Request, roots_digest};
use crate::finding::{Finding, Result};
use crate::law::evidence::GateRunBinding;
use crate::law::layout;
use crate::verify::import_scan::OldBans;
use crate::verify::{self, ChangeContext, import_scan};

/// The state of the work tree before a worker starts, so that it answers only for its own edits.
pub struct WorkerBaseline<'a, 'r> {
    before: &'a ChangeContext<'r>,
    mission: &'a ActiveMission,
    import_findings: Vec<Finding>,
}

pub struct WorkerFindings {
    pub findings: Vec<Finding>,
    pub changed: Vec<String>,
    /// The worker recorded its own evidence, and committed everything.
    pub is_wrapped_up: bool,
    /// For the log, once the caller knows whether the worker passed.
    pub binding: GateRunBinding,
}

impl<'a, 'r> WorkerBaseline<'a, 'r> {
    pub fn begin(before: &'a ChangeContext<'r>, mission: &'a ActiveMission) -> Result<Self> {
        let import_findings =
            import_scan::scan(before, &mission.scope)?.findings(&mission.scope, OldBans::Refuse);
        Ok(Self { before, mission, import_findings })
    }

    /// Judges by the mission and the base as they were before the worker could touch them.
    pub fn end(mut self) -> Result<WorkerFindings> {
        let before = &self.before.authority;
        let mission = self.mission;
        let request = Request { base: Some(before.base.clone()), ..before.request.clone() };
        let change = ChangeContext::open(before.repo, request)?;
        let after = &change.authority;
        let mut changed: Vec<String> =
            after.subject.changes_since(&before.subject)?.into_iter().map(|c| c.path).collect();
        changed.retain(|path| {
            !layout::is_scratch(path) || change.changes.iter().any(|tracked| tracked.path == *path)
        });
        let touched: HashSet<&str> = changed.iter().map(String::as_str).collect();

        let mut findings = verify::path_findings(&change, &[mission], &[])?;
        findings.extend(verify::preview::broken_seal(&after.subject, mission)?);
        findings.retain(|finding| finding.location.as_ref().is_some_and(|at| touched.contains(&*at.path)));
        for finding in import_scan::scan(&change, &mission.scope)?.findings(&mission.scope, OldBans::Refuse) {
            let path = |finding: &Finding| finding.location.as_ref().map(|at| at.path.clone());
            let same = |old: &Finding| old.message == finding.message && path(old) == path(&finding);
            match self.import_findings.iter().position(same) {
                Some(index) => drop(self.import_findings.swap_remove(index)),
                None => findings.push(finding),
            }
        }
        findings.retain(Finding::is_error);
        let binding = GateRunBinding {
            mission: mission.id(),
            passed: findings.is_empty(),
            merge_base: after.merge_base,
            roots: roots_digest::of(&after.subject, &mission.scope)?,
        };
        let has_logged = layout::logs_of(mission.id()).iter().any(|log| touched.contains(log.as_str()));
        let is_wrapped_up = has_logged && after.require_committed("", &[]).is_ok();
        Ok(WorkerFindings { findings, changed, is_wrapped_up, binding })
    }
}
