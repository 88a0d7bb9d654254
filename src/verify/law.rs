//! Law changes only by legislation.

use super::{ActiveMission, ChangeContext};
use crate::finding::{Code, Finding, Result};
use crate::git::{self, Change};
use crate::law::catalog;
use crate::text;

pub fn check(case: &ChangeContext, mandates: &[&ActiveMission]) -> Result<Vec<Finding>> {
    let mut findings = case.law.mistakes().to_vec();
    for change in case.changes.iter().filter(|change| case.protects(&change.path)) {
        let path = &change.path;
        let answers_to_seal = mandates.iter().any(|m| m.closed.is_none() && m.path() == path);
        if answers_to_seal {
            continue;
        }
        let finding = if !case.legislation.enacts(change) {
            let message = format!("{path} is law, and was {} other than by legislation", change.verb());
            Finding::new(Code::LawTampered, message, restore_hint(case, change))
        } else if change.old.is_some() && !catalog::is_mission_path(path) {
            let message = format!("legislation on this branch {} {path}", change.verb());
            Finding::new(Code::LawAmended, message, "make sure that a Planner meant this").into_warning()
        } else {
            continue;
        };
        findings.push(finding.in_file(path).with_detail(difference(case, change)?));
    }
    Ok(findings)
}

fn restore_hint(case: &ChangeContext, change: &Change) -> String {
    let is_other_mission =
        |mandate: &ActiveMission| mandate.closed.is_none() && mandate.path() == change.path;
    if case.request.mission.is_some()
        && case.branch_mandates().is_ok_and(|all| all.iter().any(is_other_mission))
    {
        return "it is another mission of this branch; verify them all: `gantry verify --changed-missions`"
            .to_owned();
    }
    let last_act = case.legislation.versions(&change.path).last();
    let undo = match last_act.filter(|_| case.legislation.enacted.contains_key(&change.path)) {
        Some((act, entry)) => undo_command(&change.path, entry.map(|_| act.commit)),
        None => undo_command(&change.path, change.old.map(|_| case.merge_base)),
    };
    format!("undo it with `{undo}`; only a Planner changes law, in a commit that holds nothing else")
}

/// The command that puts `path` back as `source` has it, or removes it if there is none.
pub fn undo_command(path: &str, source: Option<git::Oid>) -> String {
    let path = text::shell_word(path);
    match source {
        Some(commit) => format!("git checkout {} -- {path}", git::short(commit)),
        None => format!("git rm -qf --ignore-unmatch -- {path} && rm -f -- {path}"),
    }
}

fn difference(case: &ChangeContext, change: &Change) -> Result<Vec<String>> {
    const LARGEST_COMPARED: usize = 64 * 1024;
    let old = case.at_merge_base.read_text(&change.path)?.unwrap_or_default();
    let new = case.subject.read_text(&change.path)?.unwrap_or_default();
    let comparable =
        change.old.is_some() && change.new.is_some() && old.len() + new.len() <= LARGEST_COMPARED;
    Ok(if comparable { text::diff(&old, &new) } else { Vec::new() })
}
