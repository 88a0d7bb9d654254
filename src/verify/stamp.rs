//! A mission is approved by a Planner's commit that names it and modifies its file.

use std::sync::Arc;

use super::{ActiveMission, ChangeContext};
use crate::finding::{Code, Finding, Result};
use crate::git::{self, Commit};
use crate::law::config::{Requirement, StampRule};
use crate::law::mission::MissionId;
use crate::text;

#[derive(Debug, Clone)]
pub struct Stamp {
    pub commit: Arc<Commit>,
    /// Through the base's mailmap.
    pub author: String,
    /// With one of the base's keys.
    pub signed: bool,
}

pub fn check(case: &ChangeContext, mandate: &ActiveMission) -> Result<(Option<Stamp>, Vec<Finding>)> {
    let (id, path) = (mandate.id(), mandate.path());
    let planners = &case.planners;
    let relaxed = case.law.config.stamp_rule == StampRule::Relaxed;
    let depth = case.request.scan_depth;
    let reseal = format!("`gantry legislate --reseal {} --commit`", text::shell_word(path));

    let (mut scanned, mut stranger, mut refusal) = (0, None, None);
    for commit in case.repo.log(&case.tips).take(depth) {
        let commit = commit?;
        scanned += 1;
        let names_mission = MissionId::of_subject(&commit.subject) == Some(id);
        if !planners.lists_author(&commit) {
            stranger = stranger.or(names_mission.then_some(commit));
            continue;
        }
        if !names_mission && !relaxed {
            continue;
        }
        let name = git::short(commit.id);
        // A merge that names the mission and brings its file in has modified that file, for its branch.
        let brings_in = names_mission
            && case.repo.before(&commit)?.entry(path)? != case.repo.snapshot(commit.id)?.entry(path)?;
        if !brings_in && !case.repo.touches(&commit, path)? {
            if names_mission {
                let message = format!(
                    "{name}, the newest [{id}] commit by a Planner, does not modify the mission file"
                );
                let hint = format!(
                    "commit work under another author than a Planner, as `gantry runtime env` arranges; a Planner mends the stamp with {reseal}"
                );
                refusal.get_or_insert(Finding::new(Code::MissionNotModified, message, hint));
            }
        } else {
            let signed = planners.signed(&commit)?;
            let unsigned = (!signed && planners.signature != Requirement::Off).then(|| {
                let message = format!(
                    "the stamp of {id}, {name}, has no good signature from the keys that the base tracks"
                );
                let hint = format!("a Planner stamps it again, signed: {reseal}");
                Finding::new(Code::StampUnsigned, message, hint).in_file(path)
            });
            if signed || planners.signature != Requirement::Require {
                let stamp = Stamp { author: commit.email(&planners.mailmap), commit, signed };
                return Ok((Some(stamp), unsigned.into_iter().map(Finding::into_warning).collect()));
            }
            refusal = unsigned;
        }
        if !relaxed {
            break;
        }
    }
    if relaxed && case.at_merge_base.entry(path)?.is_some() {
        return Ok((None, Vec::new()));
    }

    let deeper = if scanned == depth { "; if the stamp is older, raise `--scan-depth`" } else { "" };
    let hint = format!("a Planner approves the mission: {reseal}{deeper}");
    let finding = refusal.unwrap_or_else(|| match stranger {
        Some(commit) => {
            let reason = match planners.is_empty() {
                true => "the base names no Planner".to_owned(),
                false => format!("the newest is by {}", commit.author_email),
            };
            let message = format!("no [{id}] commit is by a Planner ({reason})");
            Finding::new(Code::NoPlannerMsnCommit, message, hint)
        }
        None => {
            let message =
                format!("no commit among the last {depth} starts with [{id}], so the mission is not stamped");
            Finding::new(Code::NoMsnCommits, message, hint)
        }
    });
    Ok((None, vec![finding.in_file(path)]))
}
