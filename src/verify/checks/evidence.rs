//! Evidence that the base has may be removed by a Planner only. It shows which missions are
//! finished, so removing a run record would open its mission again.

use std::collections::HashSet;

use super::Input;
use super::law::undo_command;
use crate::authority::{ActiveMission, Authority};
use crate::finding::{Code, Finding, Result};
use crate::git::{Change, Snapshot};
use crate::law::{layout, log_lines};
use crate::text;
use crate::verify::{Check, Outcome};

const ONLY_A_PLANNER: &str = "only a Planner removes evidence, in a commit that holds no work";

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    if input.mission.is_some() {
        return Ok(None);
    }
    let authority = input.authority;
    let mut findings = Vec::new();
    let at_base = &authority.timeline.at_base;
    for change in input.change.changes.iter().filter(|change| layout::is_evidence(&change.path)) {
        if change.old.is_none() || at_base.entry(&change.path)?.is_none() || authority.reverts(change)? {
            continue;
        }
        let finding = if layout::is_log(&change.path) {
            check_log(authority, at_base, &change.path)?
        } else {
            check_run_record(authority, input.open, change)?
        };
        findings.extend(finding.map(|finding| finding.in_file(&change.path)));
    }
    Ok(Some(Outcome::of(Check::Law, findings)))
}

fn check_log(authority: &Authority, at_base: &Snapshot, path: &str) -> Result<Option<Finding>> {
    const MOST_SHOWN: usize = 5;
    let read = |files: &Snapshot| files.shared_text(path);
    let inherited = read(&authority.at_merge_base)?;
    let mut lost = log_lines::lost(&inherited, &read(&authority.subject)?);
    if !lost.is_empty() {
        let gone_from_base: HashSet<&str> =
            log_lines::lost(&inherited, &read(at_base)?).into_iter().collect();
        lost.retain(|line| !gone_from_base.contains(line));
    }
    if lost.is_empty() {
        return Ok(None);
    }

    let mut removed_by_planners: HashSet<String> =
        authority.reverted_log_lines()?.iter().map(|line| log_lines::letters(line)).collect();
    for removal in authority.legislation.removals.iter().filter(|removal| removal.change.path == path) {
        removed_by_planners
            .extend(removal.lost_lines(authority.repo)?.iter().map(|line| log_lines::letters(line)));
    }
    let (allowed, refused): (Vec<&str>, Vec<&str>) =
        lost.iter().partition(|line| removed_by_planners.contains(&log_lines::letters(line)));
    if refused.is_empty() {
        return Ok(Some(by_a_planner(&format!("{} of {path}", text::count(allowed.len(), "line")))));
    }
    let message = format!("{path} has lost {} that the base has", text::count(refused.len(), "line"));
    let undo = undo_command(path, Some(authority.merge_base));
    let hint =
        format!("restore it with `{undo}`, then record this branch's evidence again; {ONLY_A_PLANNER}");
    let shown = refused.iter().take(MOST_SHOWN).map(|line| format!("- {}", text::shorten(line.trim(), 120)));
    Ok(Some(Finding::new(Code::EvidenceRemoved, message, hint).with_detail(shown.collect())))
}

fn check_run_record(
    authority: &Authority,
    open: &[&ActiveMission],
    change: &Change,
) -> Result<Option<Finding>> {
    let path = &change.path;
    if change.new.is_some_and(|entry| entry.is_regular())
        && (is_reformatted(authority, path)? || belongs_to_open_mission(authority, open, path))
    {
        return Ok(None);
    }
    if authority.legislation.removes(change) {
        return Ok(Some(by_a_planner(&format!("the run record that the base has in {path}"))));
    }
    let message = format!("{path} is a run record that the base has, and was {}", change.verb());
    let hint =
        format!("restore it with `{}`; {ONLY_A_PLANNER}", undo_command(path, Some(authority.merge_base)));
    Ok(Some(Finding::new(Code::EvidenceRemoved, message, hint)))
}

fn is_reformatted(authority: &Authority, path: &str) -> Result<bool> {
    let data = |files: &Snapshot| -> Result<Option<serde_json::Value>> {
        Ok(files.read_text(path)?.and_then(|text| serde_json::from_str(&text).ok()))
    };
    let old = data(&authority.at_merge_base)?;
    Ok(old.is_some() && old == data(&authority.subject)?)
}

/// `open` has only the mission that was asked for, if one was, so the branch's others are tried too.
fn belongs_to_open_mission(authority: &Authority, open: &[&ActiveMission], path: &str) -> bool {
    let owns = |mission: &ActiveMission| mission.closed.is_none() && layout::run_record(mission.id()) == path;
    open.iter().any(|mission| owns(mission))
        || authority.branch_missions().is_ok_and(|all| all.iter().any(owns))
}

fn by_a_planner(what: &str) -> Finding {
    let message = format!("a Planner's commit on this branch removed {what}");
    Finding::new(Code::EvidenceRemoved, message, "make sure that a Planner meant this").into_warning()
}
