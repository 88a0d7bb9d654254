//! What one comparison of tests is about.

use crate::authority::{ActiveMission, Authority};
use crate::finding::Result;
use crate::gate::Gate;
use crate::git::Snapshot;
use crate::law::Law;
use crate::law::config::ChangedTests;
use crate::law::paths::PathSet;
use crate::suite::Suite;
use crate::verify::checks::audit;

/// One gate, and the two versions of a project that it is asked about.
#[derive(Clone)]
pub struct GateCase<'a, 'r> {
    pub gate: &'a Gate,
    pub suite: Suite,
    pub subject: &'a Snapshot<'r>,
    /// With the tests that a Planner brought.
    pub base: Snapshot<'r>,
    /// Without them.
    pub origin: Snapshot<'r>,
    pub may_change: PathSet,
    pub setting: ChangedTests,
    pub approver: Approver,
}

/// Who can allow a change of tests.
#[derive(Clone)]
pub enum Approver {
    Planner(String),
    /// Whoever started a run that has no mission.
    Operator,
}

impl<'a, 'r> GateCase<'a, 'r> {
    /// For a run that began at `base`, whose operator has allowed changes to the paths `may_change`.
    pub fn without_mission(
        base: Snapshot<'r>,
        subject: &'a Snapshot<'r>,
        gate: &'a Gate,
        may_change: &[String],
    ) -> Result<Self> {
        let law = if Law::is_in(&base)? { Some(Law::read(&base)?) } else { None };
        let (test_paths, setting) =
            law.map(|law| (law.manifest.test_paths, law.config.changed_tests)).unwrap_or_default();
        Ok(Self {
            suite: Suite::new(&test_paths, &[&gate.command], [&base, subject])?,
            origin: base.clone(),
            may_change: PathSet::new(may_change)?,
            setting,
            approver: Approver::Operator,
            gate,
            subject,
            base,
        })
    }

    /// `gate` need not be the mission's own. Each of the `open` missions may allow changes of tests.
    pub fn under_mission(
        authority: &'a Authority<'r>,
        open: &[&ActiveMission],
        mission: &ActiveMission,
        gate: &'a Gate,
    ) -> Result<Self> {
        let (origin, subject) = (&authority.at_merge_base, &authority.subject);
        let suite = Suite::new(&authority.law.manifest.test_paths, &[&gate.command], [origin, subject])?;
        let allowed = open.iter().flat_map(|open| open.approved.mission.may_change_tests.iter().cloned());
        Ok(Self {
            base: suite.transplant(origin, &authority.with_planners_tests()?, &|_| false)?,
            origin: origin.clone(),
            may_change: PathSet::new(&Vec::from_iter(allowed))?,
            setting: authority.law.config.changed_tests,
            approver: Approver::Planner(audit::command(authority, open, mission.id())),
            gate,
            suite,
            subject,
        })
    }
}
