//! After its stamp, a mission changes only in its evidence.

use super::Input;
use crate::authority::{ActiveMission, Authority, seal};
use crate::finding::{Code, Finding, Result};
use crate::git::{self, Oid};
use crate::law::approval::{self, Approval};
use crate::law::mission::{Mission, MissionFile};
use crate::law::sealed;
use crate::text;
use crate::verify::{Check, Detail, Outcome};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, _)) = input.mission else { return Ok(None) };
    let authority = input.authority;
    let file = &mission.actual;
    let mut findings = Vec::new();
    let mut stamped = None;
    if let Some(stamp) = authority.stamp_of(mission)?.found() {
        stamped = authority.mission_at(stamp.commit.id, &file.path)?;
        if stamped.is_none() || mission.as_seen.is_none() {
            let name = git::short(stamp.commit.id);
            let message = format!(
                "{name} does not approve {}: after the first stamp, a commit that approves a mission may hold no work",
                file.path
            );
            findings.push(sealed::unapproved_edit(Code::MissionTampered, message, file).in_file(&file.path));
        }
    }
    // A stamp can be an evidence commit that an agent made under the Planner's email, so the
    // mission must match the last legislation as well.
    let references: Vec<&MissionFile> = mission.as_seen.iter().chain(&stamped).collect();
    findings.extend(seal::compare(&references, file));
    let (warnings, widenings) = reseals(authority, mission)?;
    findings.extend(warnings);
    if findings.is_empty() && mission.as_seen.is_none() {
        return Ok(Some(Outcome::skipped(Check::Seal, "there is no stamp to compare with")));
    }
    Ok(Some(Outcome::of(Check::Seal, findings).with(widenings)))
}

/// A note for a reseal that `--allow` has made. Its digest tells it from an edit that was committed by hand.
fn widening(authority: &Authority, commit: Oid, old: &Mission, new: &Mission) -> Result<Option<Detail>> {
    let Some(added) = sealed::newly_allowed(old, new) else { return Ok(None) };
    let added = [added.paths, added.imports].concat();
    let message = authority.repo.message(&*authority.repo.commit(commit)?)?;
    let reason = approval::reason_in(&message).map(|reason| format!(" ({reason})")).unwrap_or_default();
    let note = format!("widened in {} by {}{reason}", git::short(commit), text::list(added));
    Ok((!Approval::all_in(&message).is_empty()).then_some(Detail::Widening(note)))
}

/// The warnings about the mission's stamps since the base, and the notes.
fn reseals(authority: &Authority, mission: &ActiveMission) -> Result<(Vec<Finding>, Vec<Detail>)> {
    let path = mission.path();
    let (mut findings, mut notes) = (Vec::new(), Vec::new());
    let mut earlier = authority.catalog.read_if_valid(&authority.at_merge_base, path)?;
    for (act, _) in authority.legislation.versions(path) {
        let Some(later) = authority.mission_at(act.commit, path)? else {
            continue;
        };
        let id = mission.id();
        let note = match &earlier {
            Some(earlier) => widening(authority, act.commit, &earlier.mission, &later.mission)?,
            None => None,
        };
        let is_reopened =
            |earlier: &MissionFile| earlier.mission.rows_are_complete() && !later.mission.rows_are_complete();
        let (what, difference) = match &earlier {
            Some(earlier) if note.is_none() && sealed::loosens(&earlier.mission, &later.mission) => (
                format!("loosens {id} after an earlier stamp"),
                sealed::difference(&earlier.mission, &later.mission, None),
            ),
            Some(earlier) if is_reopened(earlier) => {
                (format!("reopens {id}, which was finished"), Vec::new())
            }
            _ if !act.tests.is_empty() => {
                let tests = text::list(act.tests.iter().map(|test| &test.change.path));
                (format!("stamps {id}, and brings tests that count as the base's: {tests}"), Vec::new())
            }
            _ if act.holds_work => (format!("stamps {id}, and holds work as well"), Vec::new()),
            _ => Default::default(),
        };
        if !what.is_empty() {
            let message = format!("{} {what}", git::short(act.commit));
            let finding = Finding::new(Code::LawAmended, message, "make sure that a Planner meant this");
            findings.push(finding.in_file(path).with_detail(difference).into_warning());
        }
        notes.extend(note);
        earlier = Some(later);
    }
    Ok((findings, notes))
}
