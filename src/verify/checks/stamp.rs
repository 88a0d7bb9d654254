//! A mission is approved by a Planner's commit that names it and modifies its file.

use std::sync::Arc;

use super::Input;
use crate::finding::{Code, Finding, Result, planner_only};
use crate::git::{self, Commit};
use crate::law::config::{Requirement, StampRule};
use crate::law::layout;
use crate::law::naming::Named;
use crate::text;
use crate::verify::authority::stamp_history::StampHistory;
use crate::verify::{ActiveMission, Authority, Check, Detail, Outcome};

#[derive(Debug, Clone)]
pub struct Stamp {
    pub commit: Arc<Commit>,
    /// Through the base's mailmap.
    pub author: String,
    /// With one of the base's keys.
    pub signed: bool,
}

/// The stamp, if there is one, and what is wrong with it or why there is none.
#[derive(Debug, Clone, Default)]
pub struct StampSearch {
    pub stamp: Option<Stamp>,
    findings: Vec<Finding>,
}

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, _)) = input.mission else { return Ok(None) };
    let search = find(input.authority, mission)?.clone();
    let mut outcome = Outcome::of(Check::Stamp, search.findings);
    if search.stamp.as_ref().is_some_and(|stamp| !stamp.signed) {
        let note =
            format!("the stamp of {} is not signed, so it rests on an email address alone", mission.id());
        outcome.details.push(Detail::Unchecked(note));
    }
    Ok(Some(outcome.with(search.stamp.map(Detail::Stamp))))
}

pub fn find<'m>(authority: &Authority, mission: &'m ActiveMission) -> Result<&'m StampSearch> {
    if let Some(known) = mission.stamp.get() {
        return Ok(known);
    }
    let mut found = search(authority, mission, WorkWithTrailer::IsPassedOver)?;
    if found.findings.iter().any(Finding::is_error) {
        found = search(authority, mission, WorkWithTrailer::MayStamp)?;
    }
    Ok(mission.stamp.get_or_init(|| found))
}

/// What to make of a Planner's commit that holds work, and names the mission by a trailer only. It never
/// displaces a stamp, but where there is no other, it is one if it modifies the mission's file.
#[derive(Clone, Copy, PartialEq)]
enum WorkWithTrailer {
    IsPassedOver,
    MayStamp,
}

fn is_work(authority: &Authority, commit: &Commit) -> Result<bool> {
    if authority.legislation.act(commit.id).is_some() {
        return Ok(false);
    }
    let is_law = |path: &str| authority.law.protects(path) || layout::is_scratch(path);
    Ok(!authority.repo.touched(commit)?.iter().all(|change| is_law(&change.path)))
}

fn search(authority: &Authority, mission: &ActiveMission, work: WorkWithTrailer) -> Result<StampSearch> {
    let (id, path) = (mission.id(), mission.path());
    let planners = &authority.planners;
    let relaxed = authority.law.config.stamp_rule == StampRule::Relaxed;
    let depth = authority.request.scan_depth;
    let reseal = planner_only(format_args!("gantry legislate --reseal {} --commit", text::shell_word(path)));

    let (mut stranger, mut refusal) = (None, None);
    let (mut void, mut is_named_by_work) = (None, false);
    let mut history = StampHistory::new(authority, mission);
    while let Some(commit) = history.next_commit()? {
        let named = Named::by(&commit);
        let names_mission = named.includes(id);
        if !planners.lists_author(&commit) {
            stranger = stranger.or(names_mission.then_some(commit));
            continue;
        }
        if !names_mission && !relaxed {
            continue;
        }
        if let Some(reason) = authority.legislation.why_void(&commit) {
            void = void.or(names_mission.then_some((commit.id, reason)));
            continue;
        }
        let name = git::short(commit.id);
        // A merge that names the mission and brings its file in has modified that file, for its branch.
        let brings_in = || {
            Result::Ok(
                authority.repo.before(&commit)?.entry(path)?
                    != authority.repo.snapshot(commit.id)?.entry(path)?,
            )
        };
        let modifies_file = authority.legislation.left_by(commit.id, path).is_some()
            || (names_mission && brings_in()?)
            || authority.repo.touches(&commit, path)?;
        let has_only_trailer = names_mission && named.in_subject != Some(id);
        if has_only_trailer
            && (!modifies_file || (work == WorkWithTrailer::IsPassedOver && is_work(authority, &commit)?))
        {
            is_named_by_work = true;
            continue;
        }
        if !modifies_file {
            if names_mission {
                let message = format!(
                    "{name}, the newest [{id}] commit by a Planner, does not modify the mission file, so it does not approve the mission"
                );
                let hint = format!(
                    "commit work under an author who is not a Planner, as `gantry runtime env` arranges, or name the mission in a trailer, \"Mission: {id}\", instead of the subject; for now, ask a Planner to approve the mission again with {reseal}"
                );
                refusal.get_or_insert(Finding::new(Code::MissionNotModified, message, hint));
            }
        } else {
            let signed = planners.signed(&commit)?;
            let unsigned = (!signed && planners.signature != Requirement::Off).then(|| {
                let message = format!(
                    "the stamp of {id}, {name}, has no good signature from the keys that the base tracks"
                );
                let hint = format!("ask a Planner to sign a new stamp, with {reseal}");
                Finding::new(Code::StampUnsigned, message, hint).in_file(path)
            });
            if signed || planners.signature != Requirement::Require {
                let stamp = Stamp { author: commit.email(&planners.mailmap), commit, signed };
                let findings = unsigned.into_iter().map(Finding::into_warning).collect();
                return Ok(StampSearch { stamp: Some(stamp), findings });
            }
            refusal = unsigned;
        }
        if !relaxed {
            break;
        }
    }
    if relaxed && authority.at_merge_base.entry(path)?.is_some() {
        return Ok(StampSearch::default());
    }

    let deeper = if history.was_cut_short() { "; if the stamp is older, raise `--scan-depth`" } else { "" };
    let hint = format!("ask a Planner to approve the mission with {reseal}{deeper}");
    let void = match void {
        Some((commit, reason)) => {
            let hint = match authority.legislation.is_taken_back(commit) {
                true => taken_back_hint(authority, mission, &hint)?,
                false => hint.clone(),
            };
            Some(Finding::new(Code::NoPlannerMsnCommit, format!("{id} is not stamped: {reason}"), hint))
        }
        None => None,
    };
    let finding = refusal.or(void).unwrap_or_else(|| match stranger {
        Some(commit) => {
            let reason = if planners.is_empty() {
                "the base names no Planner".to_owned()
            } else {
                format!("the newest is by {}", commit.author_email)
            };
            let message = format!("no [{id}] commit is by a Planner ({reason})");
            Finding::new(Code::NoPlannerMsnCommit, message, hint)
        }
        None if is_named_by_work => {
            let message = format!("no Planner's commit that names {id} modifies its file, so it is not stamped");
            Finding::new(Code::MissionNotModified, message, hint)
        }
        None => {
            let message =
                format!("no commit among the last {depth} starts with [{id}] or has the trailer \"Mission: {id}\", so the mission is not stamped");
            Finding::new(Code::NoMsnCommits, message, hint)
        }
    });
    Ok(StampSearch { stamp: None, findings: vec![finding.in_file(path)] })
}

/// A new stamp counts only if it stands on the commit that took the mission back.
fn taken_back_hint(authority: &Authority, mission: &ActiveMission, reseal: &str) -> Result<String> {
    let (id, base) = (mission.id(), &authority.base);
    let again = format!("to land {id} again, merge {} into this branch, and then {reseal}", base.label);
    Ok(match authority.timeline.top_of(id, mission.path())? {
        Some(top) => format!("to land only the later work, run `{}`; {again}", base.rebase_command(top)),
        None => again,
    })
}
