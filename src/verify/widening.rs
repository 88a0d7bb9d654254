//! Which refusals a Planner can lift by widening the mission, and with which command.

use super::{ActiveMission, Authority};
use crate::finding::{Code, Result};
use crate::imports::{self, NameSet, Violation};
use crate::law::Law;
use crate::law::allowance::Allowance;
use crate::law::mission::Mission;
use crate::law::scope::Scope;

/// The command that gives `path` to the first of the `open` missions that can have it.
pub fn for_path(authority: &Authority, open: &[&ActiveMission], path: &str) -> Option<String> {
    let can_have = |mission: &&&ActiveMission| {
        let is_refused = !mission.scope.in_roots(path) || mission.scope.zone_of(path).is_some();
        is_refused
            && can_be_widened(mission)
            && mission.scope.obstacle_to_allowing(path, &authority.law).is_none()
    };
    open.iter().find(can_have).map(|mission| Allowance::of_path(path).command(mission.id()))
}

pub fn for_import(authority: &Authority, mission: &ActiveMission, violation: &Violation) -> Option<String> {
    let is_about_a_package = match violation.code {
        Code::ImportUnlisted => true,
        Code::ImportBanned => !violation.depends_on_other_files,
        _ => false,
    };
    let name = imports::package_of(&violation.specifier);
    let is_free = || matches!(lasting_ban(&name, &mission.approved.mission, &authority.law), Ok(None));
    // The package must answer for the whole finding, which a ban on `lodash/fp` does not.
    let lifts = || {
        violation.code == Code::ImportUnlisted
            || NameSet::new(&mission.scope.limits.banned_imports)
                .is_ok_and(|bans| bans.covering(&name).is_some())
    };
    (is_about_a_package && can_be_widened(mission) && is_free() && lifts())
        .then(|| Allowance::of_import(&name).command(mission.id()))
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
    Ok(NameSet::new(&bans)?.covering(name.trim()).map(str::to_owned))
}
