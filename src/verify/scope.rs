//! Every changed path must be allowed by an open mission.

use super::law::undo_command;
use super::{ActiveMission, ChangeContext};
use crate::finding::{Code, Finding, Result};
use crate::git::{Change, Kind};
use crate::law::layout;
use crate::text;

pub fn check(case: &ChangeContext, changes: &[Change], open: &[&ActiveMission]) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for change in changes {
        let path = change.path.as_str();
        let is_evidence = |m: &&ActiveMission| path == m.path() || path == layout::run_record(m.id());
        let is_plain_log = path == layout::LOG && change.new.is_none_or(|entry| entry.is_regular());
        if is_plain_log || open.iter().any(is_evidence) || case.is_housekeeping(change)? {
            continue;
        }
        let link = match change.new {
            Some(entry) if entry.kind == Kind::Symlink => case.subject.real_path(path)?,
            _ => None,
        };
        let refusals: Option<Vec<Refusal>> = open.iter().map(|m| refusal(m, path, link.as_deref())).collect();
        let Some(refusals) = refusals else { continue };

        let undo = undo_command(path, change.old.map(|_| case.merge_base));
        let verb = change.verb();
        let zone = refusals.into_iter().find_map(|refusal| match refusal {
            Refusal::Zone(reason) => Some(reason),
            Refusal::Outside => None,
        });
        let finding = match zone {
            Some(reason) => Finding::new(
                Code::ForbiddenZone,
                format!("{path} was {verb}, and {reason}"),
                format!("undo it with `{undo}`"),
            ),
            // The law check has said all there is to say.
            None if case.protects(path) => continue,
            None => {
                let roots =
                    open.iter().map(|m| format!("{} ({})", m.id(), text::list(&m.scope.limits.tmvc_roots)));
                let message =
                    format!("{path} was {verb}, and lies outside the roots of {}", text::list(roots));
                Finding::new(
                    Code::OutOfScope,
                    message,
                    format!("undo it with `{undo}`, or {}", other_way(case, open)),
                )
            }
        };
        findings.push(finding.in_file(path));
    }
    Ok(findings)
}

enum Refusal {
    Zone(String),
    Outside,
}

fn refusal(mandate: &ActiveMission, path: &str, link: Option<&str>) -> Option<Refusal> {
    let (scope, id) = (&mandate.scope, mandate.id());
    if let Some(zone) = scope.zone_of(path) {
        Some(Refusal::Zone(format!("lies in `{zone}`, a forbidden zone of {id}")))
    } else if let Some(zone) = link.and_then(|target| scope.zone_of(target)) {
        Some(Refusal::Zone(format!("links into `{zone}`, a forbidden zone of {id}")))
    } else {
        (!scope.in_roots(path)).then_some(Refusal::Outside)
    }
}

fn other_way(case: &ChangeContext, open: &[&ActiveMission]) -> &'static str {
    let is_unverified = |id| !open.iter().any(|mandate| mandate.id() == id);
    match case.request.mission.is_some() && case.named_missions().into_iter().any(is_unverified) {
        true => "verify all of this branch's missions: `gantry verify --changed-missions`",
        false => "ask a Planner to widen the mission",
    }
}
