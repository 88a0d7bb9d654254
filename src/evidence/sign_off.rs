//! Writes down who stamped a mission, so that history still knows after a squash.

use crate::authority::{ActiveMission, Authority};
use crate::finding::Result;
use crate::law::evidence::EvidenceLog;
use crate::law::sign_off::{Act, SignOff};

/// Adds the mission's first stamp to its log, unless that is there already.
pub fn write_stamp(authority: &Authority, mission: &ActiveMission, log: EvidenceLog) -> Result<()> {
    let commit = match authority.legislation.versions(mission.path()).next() {
        Some((act, _)) => Some(authority.repo.commit(act.commit)?),
        None => authority.stamp_of(mission)?.found().map(|stamp| stamp.commit.clone()),
    };
    let Some(commit) = commit else { return Ok(()) };
    let email = commit.email(&authority.planners.mailmap);
    let log = log.path();
    let known = SignOff::all_in_log(&authority.subject.read_text(&log)?.unwrap_or_default());
    if known
        .iter()
        .any(|other| other.act == Act::Stamp && other.mission == mission.id() && other.email == email)
    {
        return Ok(());
    }
    SignOff { act: Act::Stamp, mission: mission.id(), email, time: commit.written_at() }
        .append_to(&log, authority.repo)
}
