//! A lint or a type check that was silenced has not passed, so each new suppression is pointed out.

use super::{Input, audit};
use crate::authority::exemptions::Exemptions;
use crate::authority::{PathClass, audits};
use crate::finding::{Code, Finding, Result};
use crate::law::config::ChangedTests;
use crate::suite::suppressions::{self, Suppression};
use crate::verify::{Check, Outcome, Purpose};

/// A generated file may hold thousands.
const MOST_IN_ONE_FILE: usize = 20;

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let authority = input.authority;
    if input.mission.is_some() || authority.law.config.changed_tests == ChangedTests::Off {
        return Ok(None);
    }
    let mut changes = Vec::new();
    for change in &input.change.changes {
        if !input.change.is_housekeeping(change)? {
            changes.push(change);
        }
    }
    let added = suppressions::added(&changes, &authority.at_merge_base, &authority.subject)?;
    if added.is_empty() {
        return Ok(None);
    }
    let mut audited = Vec::new();
    for &mission in input.open {
        audited.extend(audits::auditor_among(authority, mission, input.open)?.map(|_| mission));
    }
    let exemptions = if input.open.is_empty() { Some(Exemptions::new(authority)?) } else { None };
    // Work that is only shared must be able to reach the Planner who will audit it.
    let needs_approval = authority.law.config.changed_tests == ChangedTests::Approve
        && input.options.purpose != Purpose::HandOff;

    let mut findings = Vec::new();
    for in_file in added.chunk_by(|a, b| a.location.path == b.location.path) {
        let path = &in_file[0].location.path;
        if audited.iter().any(|mission| mission.scope.in_roots(path)) {
            continue;
        }
        let change = changes.iter().find(|change| change.path == *path);
        let is_exempt = exemptions.as_ref().zip(change).is_some_and(|(all, change)| all.cover(change));
        if needs_approval && !is_exempt {
            findings.extend(describe(in_file, &how_to_approve(input, path)));
        } else {
            let hint = "mend what it hides, or make sure that a reviewer agrees with it";
            findings.extend(describe(in_file, hint).into_iter().map(Finding::into_warning));
        }
    }
    Ok(Some(Outcome::of(Check::Suppressions, findings)))
}

fn how_to_approve(input: &Input, path: &str) -> String {
    match input.rules.classify(path) {
        PathClass::InRoots(id) => {
            format!(
                "mend what it hides, or ask a Planner to approve it with {}",
                audit::command(input.authority, input.open, id)
            )
        }
        _ => "mend what it hides, or ask a Planner for a mission that covers the file, and for its audit"
            .to_owned(),
    }
}

fn describe(in_file: &[Suppression], hint: &str) -> Vec<Finding> {
    let finding = |suppression: &Suppression| {
        let Suppression { location, directive, .. } = suppression;
        let message = format!("{} has a new suppression: `{directive}`", location.path);
        Finding::new(Code::SuppressionAdded, message, hint).at(location.clone())
    };
    let mut findings = Vec::from_iter(in_file.iter().take(MOST_IN_ONE_FILE).map(finding));
    if in_file.len() > MOST_IN_ONE_FILE {
        findings[MOST_IN_ONE_FILE - 1].message +=
            &format!(", and {} more below", in_file.len() - MOST_IN_ONE_FILE);
    }
    findings
}
