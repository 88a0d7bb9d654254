//! After a squash, history believes the sign-offs in the logs. So a new one is pointed out unless the
//! Planner's commit that it tells of is there too.

use super::Input;
use crate::finding::{Code, Finding, Result};
use crate::git::Snapshot;
use crate::law::layout;
use crate::law::sign_off::SignOff;
use crate::verify::{Check, Outcome};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    if input.mission.is_some() {
        return Ok(None);
    }
    let authority = input.authority;
    let mut findings = Vec::new();
    for change in input.change.changes.iter().filter(|change| layout::is_log(&change.path)) {
        let read = |files: &Snapshot| Result::Ok(SignOff::all_in_log(&files.shared_text(&change.path)?));
        let mut known = read(&authority.timeline.at_base)?;
        if authority.merge_base != authority.base.id {
            known.extend(read(&authority.at_merge_base)?);
        }
        for sign_off in read(&authority.subject)? {
            if !known.contains(&sign_off) && !authority.shows(&sign_off, input.open)? {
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
