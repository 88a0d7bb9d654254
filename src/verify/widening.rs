//! Which refusals a Planner can lift by widening the mission, and with which command.

use indexmap::{IndexMap, IndexSet};

use crate::authority::{ActiveMission, Authority};
use crate::finding::{Finding, ResealCommand, Result};
use crate::imports::{self, Violation};
use crate::law::Law;
use crate::law::allowance::Allowance;
use crate::law::mission::Mission;
use crate::law::scope::Scope;

/// The command that gives `path` to the first of the `open` missions that can have it.
pub fn for_path(authority: &Authority, open: &[&ActiveMission], path: &str) -> Option<ResealCommand> {
    let can_have = |mission: &&&ActiveMission| {
        let is_refused = !mission.scope.in_roots(path) || mission.scope.zone_of(path).is_some();
        is_refused
            && can_be_widened(mission)
            && mission.scope.obstacle_to_allowing(path, &authority.law).is_none()
    };
    open.iter().find(can_have).map(|mission| Allowance::of_path(path).command(mission.id()))
}

pub fn for_import(
    authority: &Authority,
    mission: &ActiveMission,
    violation: &Violation,
) -> Option<ResealCommand> {
    let entry = violation.entry_to_allow.as_ref()?;
    let is_free = || matches!(lasting_ban(entry, &mission.approved.mission, &authority.law), Ok(None));
    (can_be_widened(mission) && is_free()).then(|| Allowance::of_import(entry).command(mission.id()))
}

/// Has the findings that widening would lift name one command for each mission, which lifts all of its errors.
pub fn combine<'f>(findings: impl IntoIterator<Item = &'f mut Finding>) {
    /// The command grows with the findings, so only the first few repeat it.
    const MOST_REPEATS: usize = 10;
    let mut by_mission: IndexMap<String, (IndexSet<String>, Vec<&mut Finding>)> = IndexMap::new();
    for finding in findings.into_iter().filter(|finding| finding.is_error()) {
        if let Some(command) = finding.planner_command.take_if(|command| !command.flags.is_empty()) {
            let (flags, findings) = by_mission.entry(command.mission).or_default();
            flags.extend(command.flags);
            findings.push(finding);
        }
    }
    for (mission, (flags, findings)) in by_mission {
        let command = ResealCommand { mission, flags: flags.into_iter().collect() };
        for finding in findings.into_iter().take(MOST_REPEATS) {
            finding.planner_command = Some(command.clone());
        }
    }
}

/// A Markdown mission has no place for an allowance.
fn can_be_widened(mission: &ActiveMission) -> bool {
    crate::law::mission::is_yaml(mission.path())
}

/// The ban that would still refuse `name` if the mission were allowed to import it: one of the skill or the
/// org policy, or one of the contract that names more than this module.
pub fn lasting_ban(name: &str, mission: &Mission, law: &Law) -> Result<Option<String>> {
    let mut widened = mission.clone();
    Allowance::of_import(name).give_to(&mut widened);
    let bans = Scope::bans(&widened, law);
    Ok(imports::ban_on(name, &bans)?.map(str::to_owned))
}
