//! A green gate is owed to the code, and not to a change of the tests.
//!
//! If a change touches test files, the gate runs again on the new code with the base's tests. A mission with
//! `prove` also has it run on the base's code with the change's tests. `judge` makes those runs, and `decide`
//! and `prove` say what their results mean.

mod decide;
mod edits;
mod findings;
mod judge;
mod observed;
mod prove;
#[cfg(test)]
mod tables;
mod trial;

pub use judge::{Case, Judge};

use super::{Input, audit};
use crate::finding::{Code, Finding, Result};
use crate::gate::Gate;
use crate::git::Snapshot;
use crate::law::Law;
use crate::law::paths::PathSet;
use crate::suite::Suite;
use crate::verify::{ActiveMission, Authority, Check, Detail, MissionReport, Outcome};
use findings::Approver;
use judge::{Judgement, RunOn};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, report)) = input.mission else { return Ok(None) };
    let Some(green) = report.gate.as_ref().filter(|run| run.passed()) else { return Ok(None) };
    let authority = input.authority;
    if let Some(name) = auditor_of_all(authority, input.open, mission)? {
        return Ok(Some(Outcome::of(Check::Tests, Vec::new()).with([Detail::Auditor(name)])));
    }
    let gate = Gate::of(&mission.approved.mission);
    // Missions that share a gate share its comparison, and the first reports it.
    let mut earlier = input.report.missions.iter().take_while(|other| !std::ptr::eq(*other, report));
    let is_compared = earlier
        .any(|other| other.gate.as_ref().is_some_and(|run| run.passed() && run.gate.asks_the_same_as(&gate)));
    if is_compared && !mission.approved.mission.prove {
        return Ok(None);
    }
    let case = Case::under_mission(authority, input.open, mission, &gate)?;
    let run_on: &RunOn<_> = input.run_on;
    let mut judgement = if is_compared { None } else { Judge::new(&case, run_on)?.compare(green)? };
    if mission.approved.mission.prove {
        let case = Case { origin: before_stamp(authority, report, &case)?, ..case.clone() };
        let proof = Judge::new(&case, run_on)?.prove()?;
        let judgement = judgement.get_or_insert_default();
        judgement.findings.extend(proof.findings);
        judgement.unchecked.extend(proof.unchecked);
    }
    Ok(judgement.map(|Judgement { findings, unchecked }| {
        Outcome::of(Check::Tests, findings).with(unchecked.into_iter().map(Detail::Unchecked))
    }))
}

/// The Planner who audited `mission`, if every open mission is audited. An audit covers one mission's roots,
/// and the tests may lie under another's.
pub fn auditor_of_all(
    authority: &Authority,
    open: &[&ActiveMission],
    mission: &ActiveMission,
) -> Result<Option<String>> {
    for other in open.iter().filter(|other| other.id() != mission.id()) {
        if audit::auditor_among(authority, other, open)?.is_none() {
            return Ok(None);
        }
    }
    audit::auditor_among(authority, mission, open)
}

/// The merge base, less the tests of a stamp that reached it ahead of the work. They are the change's too.
fn before_stamp<'r>(
    authority: &Authority<'r>,
    report: &MissionReport,
    case: &Case<'_, 'r>,
) -> Result<Snapshot<'r>> {
    let (repo, origin) = (authority.repo, &authority.at_merge_base);
    let Some(stamp) = &report.stamp else { return Ok(origin.clone()) };
    if !repo.contains(authority.merge_base, stamp.commit.id)? {
        return Ok(origin.clone());
    }
    let touched = repo.touched(&stamp.commit)?;
    let is_untouched = |path: &str| touched.iter().all(|change| change.path != path);
    case.suite.transplant(origin, &repo.before(&stamp.commit)?, &is_untouched)
}

/// Whether a finding of this check may be about honest work, which a Planner should look at and no agent repair.
pub fn may_be_honest(finding: &Finding) -> bool {
    matches!(finding.code, Code::TestsChanged | Code::TestsNotCompared)
}

impl<'a, 'r> Case<'a, 'r> {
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
