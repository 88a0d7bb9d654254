//! A mission is approved by a Planner's commit that names it and modifies its file.

use super::{Input, commit_classes};
use crate::authority::{ActiveMission, Authority, NoStamp, StampSearch};
use crate::finding::{Code, Finding, Result, planner_only};
use crate::git::{self, Oid};
use crate::law::config::Requirement;
use crate::text;
use crate::verify::{Check, Detail, Outcome};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, _)) = input.mission else { return Ok(None) };
    let mut outcome = Outcome::of(Check::Stamp, Vec::new());
    match input.authority.stamp_of(mission)? {
        StampSearch::Found(stamp) => {
            if !stamp.signed {
                if input.authority.planners.signature != Requirement::Off {
                    outcome
                        .findings
                        .push(unsigned(mission, stamp.commit.id).in_file(mission.path()).into_warning());
                }
                let note = format!(
                    "the stamp of {} is not signed, so it rests on an email address alone",
                    mission.id()
                );
                outcome.details.push(Detail::Unchecked(note));
            }
            outcome.details.push(Detail::Stamp(stamp.clone()));
        }
        StampSearch::NotNeeded => {}
        StampSearch::Missing { why, was_cut_short } => {
            outcome
                .findings
                .push(missing(input.authority, mission, why, *was_cut_short)?.in_file(mission.path()));
        }
    }
    Ok(Some(outcome))
}

fn reseal_command(mission: &ActiveMission) -> String {
    planner_only(format_args!("gantry legislate --reseal {} --commit", text::shell_word(mission.path())))
}

fn unsigned(mission: &ActiveMission, commit: Oid) -> Finding {
    let (id, name) = (mission.id(), git::short(commit));
    let message =
        format!("the stamp of {id}, {name}, has no good signature from the keys that the base tracks");
    let hint = format!("ask a Planner to sign a new stamp, with {}", reseal_command(mission));
    Finding::new(Code::StampUnsigned, message, hint)
}

fn missing(
    authority: &Authority,
    mission: &ActiveMission,
    why: &NoStamp,
    was_cut_short: bool,
) -> Result<Finding> {
    let (id, reseal) = (mission.id(), reseal_command(mission));
    let deeper = if was_cut_short { "; if the stamp is older, raise `--scan-depth`" } else { "" };
    let hint = format!("ask a Planner to approve the mission with {reseal}{deeper}");
    Ok(match why {
        NoStamp::Unsigned(commit) => unsigned(mission, *commit),
        NoStamp::FileNotModified(commit) => {
            let name = git::short(*commit);
            let message = format!(
                "{name}, the newest [{id}] commit by a Planner, does not modify the mission file, so it does not approve the mission"
            );
            let hint = format!(
                "commit work under an author who is not a Planner, as `gantry runtime env` arranges, or name the mission in a trailer, \"Mission: {id}\", instead of the subject; for now, ask a Planner to approve the mission again with {reseal}"
            );
            Finding::new(Code::MissionNotModified, message, hint)
        }
        NoStamp::Void(class) => {
            let reason = commit_classes::objection(class).unwrap_or_default();
            let hint = if class.is_taken_back() { taken_back_hint(authority, mission, &hint)? } else { hint };
            Finding::new(Code::NoPlannerMsnCommit, format!("{id} is not stamped: {reason}"), hint)
        }
        NoStamp::NotByPlanner(commit) => {
            let reason = if authority.planners.is_empty() {
                "the base names no Planner".to_owned()
            } else {
                format!("the newest is by {}", commit.author_email)
            };
            Finding::new(
                Code::NoPlannerMsnCommit,
                format!("no [{id}] commit is by a Planner ({reason})"),
                hint,
            )
        }
        NoStamp::NamedOnlyByWork => {
            let message =
                format!("no Planner's commit that names {id} modifies its file, so it is not stamped");
            Finding::new(Code::MissionNotModified, message, hint)
        }
        NoStamp::NeverNamed => {
            let depth = authority.request.scan_depth;
            let message = format!(
                "no commit among the last {depth} starts with [{id}] or has the trailer \"Mission: {id}\", so the mission is not stamped"
            );
            Finding::new(Code::NoMsnCommits, message, hint)
        }
    })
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
