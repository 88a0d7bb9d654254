//! After a squash, history believes the sign-offs in the logs. So a new one is pointed out unless the
//! Planner's commit that it tells of is there too.

use super::{Input, stamp};
use crate::finding::{Code, Finding, Result};
use crate::git::Snapshot;
use crate::law::naming::Named;
use crate::law::sign_off::{Act, SignOff};
use crate::law::{approval, layout};
use crate::verify::{Check, Outcome};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    if input.mission.is_some() {
        return Ok(None);
    }
    let authority = input.authority;
    let mut findings = Vec::new();
    for change in input.change.changes.iter().filter(|change| layout::is_log(&change.path)) {
        let read = |files: &Snapshot| Result::Ok(SignOff::all_in_log(&files.shared_text(&change.path)?));
        let mut known = read(&authority.at_base)?;
        if authority.merge_base != authority.base.id {
            known.extend(read(&authority.at_merge_base)?);
        }
        for sign_off in read(&authority.subject)? {
            if !known.contains(&sign_off) && !is_backed(input, &sign_off)? {
                let SignOff { act, mission, email, .. } = sign_off;
                let message =
                    format!("the log says that <{email}> {} {mission}, and no commit shows that", act.verb());
                let hint = "unless the commit was squashed away, remove the line";
                findings.push(
                    Finding::new(Code::SignOffUnproven, message, hint).in_file(&change.path).into_warning(),
                );
            }
        }
    }
    Ok((!findings.is_empty()).then(|| Outcome::of(Check::Trace, findings)))
}

fn is_backed(input: &Input, sign_off: &SignOff) -> Result<bool> {
    let (authority, id) = (input.authority, sign_off.mission);
    for commit in &authority.fork.commits {
        let is_that_act = match sign_off.act {
            Act::Stamp => Named::by(commit).includes(id) || authority.legislation.act(commit.id).is_some(),
            Act::Audit => approval::missions_audited_in(commit).contains(&id),
        };
        if is_that_act
            && commit.email(&authority.planners.mailmap) == sign_off.email
            && authority.planners.made(commit)?
        {
            return Ok(true);
        }
    }
    // The stamp may have landed ahead of the work.
    match input.open.iter().find(|mission| mission.id() == id && sign_off.act == Act::Stamp) {
        Some(mission) => Ok(stamp::find(authority, mission)?
            .stamp
            .as_ref()
            .is_some_and(|stamp| stamp.author == sign_off.email)),
        None => Ok(false),
    }
}
