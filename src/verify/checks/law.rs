//! Law changes only by legislation.

use std::cell::LazyCell;

use super::{Input, action_versions, commit_classes};
use crate::authority::{ActiveMission, Authority, PathClass};
use crate::finding::{Code, Finding, Result, planner_only};
use crate::git::{self, Change};
use crate::law::agent_settings::{self, Entries};
use crate::law::{catalog, mistakes};
use crate::text;
use crate::verify::{Check, Outcome};

/// Warns of the rules that have no effect. Finding them may take a walk through all files.
pub fn check_effect(input: &Input) -> Result<Option<Outcome>> {
    if input.mission.is_some() {
        return Ok(None);
    }
    let warnings = mistakes::in_law(&input.authority.legislation.in_force, &input.authority.law)?;
    Ok((!warnings.is_empty()).then(|| Outcome::of(Check::Law, warnings)))
}

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    if input.mission.is_some() {
        return Ok(None);
    }
    let authority = input.authority;
    let mut findings = Vec::from_iter(foreign_commits(authority));
    let of_the_branch = LazyCell::new(|| authority.branch_missions().unwrap_or_default());
    for change in &input.change.changes {
        let path = &change.path;
        if !matches!(input.rules.classify(path), PathClass::Law(_)) {
            findings.extend(changed_agent_hooks(authority, change)?);
            continue;
        }
        if !authority.legislation.enacts(change) && authority.reverts(change)? {
            continue;
        }
        // A new script goes wherever the entries go that run it, and they have a finding of their own.
        if let Some(settings) = agent_settings::running(path).filter(|_| change.old.is_none())
            && let Some(entries) = input.change.changes.iter().find(|other| other.path == settings)
            && changed_agent_hooks(authority, entries)?.is_some()
        {
            continue;
        }
        if let Some(bumps) = action_versions::findings(input, change)? {
            findings.extend(bumps);
            continue;
        }
        let finding = if !authority.legislation.enacts(change) {
            let message = format!(
                "{path} holds Gantry's rules, and was {} without a Planner's approval",
                change.verb()
            );
            let is_at_path = |mission: &ActiveMission| mission.closed.is_none() && mission.path() == path;
            let hint = if authority.request.mission.is_some() && of_the_branch.iter().any(is_at_path) {
                "it is another mission of this branch; verify them all: `gantry verify --changed-missions`"
                    .to_owned()
            } else {
                restore_hint(authority, change)
            };
            Finding::new(Code::LawTampered, message, hint)
        } else if is_worth_a_warning(authority, change) {
            let message = format!(
                "a Planner's commit on this branch {} {path}, which holds Gantry's rules",
                change.verb()
            );
            Finding::new(Code::LawAmended, message, "make sure that a Planner meant this").into_warning()
        } else {
            continue;
        };
        findings.push(finding.in_file(path).with_detail(difference(authority, change)?));
    }
    Ok(Some(Outcome::of(Check::Law, findings)))
}

/// In an agent's settings only Gantry's entries are law. The scope check answers for the rest of the file.
fn changed_agent_hooks(authority: &Authority, change: &Change) -> Result<Option<Finding>> {
    let path = &change.path;
    let Some(program) = agent_settings::program_sharing(path) else { return Ok(None) };
    let legislation = &authority.legislation;
    let approved =
        if legislation.enacted.contains_key(path) { &legislation.in_force } else { &authority.at_merge_base };
    let approved = Entries::read(approved, path)?;
    if approved == Entries::read(&authority.subject, path)? || authority.reverts(change)? {
        return Ok(None);
    }
    let message = format!("Gantry's hooks in {path} were changed without a Planner's approval");
    // Removing or restoring the whole file would take the user's own settings with it.
    let hint = if change.new.is_none() {
        restore_hint(authority, change)
    } else if approved.handlers.is_empty() {
        format!(
            "a Planner commits the file and the script that it runs, in a commit that holds nothing else, or takes only Gantry's entries out of it with {}",
            planner_only(format_args!("gantry hook uninstall --agent {program}"))
        )
    } else {
        "put Gantry's entries back as a Planner committed them, and keep the rest of the file; only a Planner \
         changes them, in a commit that holds nothing else"
            .to_owned()
    };
    let finding = Finding::new(Code::LawTampered, message, hint);
    Ok(Some(finding.in_file(path).with_detail(difference(authority, change)?)))
}

/// Missions have warnings of their own, and an adoption adds every law file.
fn is_worth_a_warning(authority: &Authority, change: &Change) -> bool {
    !catalog::is_mission_path(&change.path) && (change.old.is_some() || !authority.legislation.is_adoption)
}

/// Names each commit whose author is a Planner but whose content may not be. What a void commit
/// changed fails by itself, except in an adoption, where it is the only law that there is.
fn foreign_commits(authority: &Authority) -> Vec<Finding> {
    let mut findings = Vec::new();
    for class in &authority.legislation.classes {
        let (Some(message), Some(first)) = (commit_classes::objection(class), class.changes.first()) else {
            continue;
        };
        let is_in_force = authority.legislation.act(class.commit.id).is_some();
        let hint = if class.counts() {
            "make sure that a Planner meant this"
        } else if class.is_taken_back() {
            "if the change is wanted again, a Planner commits it anew on top of the base"
        } else {
            "if the change is wanted, a Planner reads it and commits it again"
        };
        let finding = Finding::new(Code::ForeignStamp, message, hint).in_file(&first.path);
        findings.push(if is_in_force && !class.counts() { finding } else { finding.into_warning() });
    }
    findings
}

fn restore_hint(authority: &Authority, change: &Change) -> String {
    let last_act = authority.legislation.versions(&change.path).last();
    let undo = match last_act.filter(|_| authority.legislation.enacted.contains_key(&change.path)) {
        Some((act, enacted)) => undo_command(&change.path, enacted.new.map(|_| act.commit)),
        None => undo_command(&change.path, change.old.map(|_| authority.merge_base)),
    };
    format!("undo it with `{undo}`; only a Planner changes the rules, in a commit that holds nothing else")
}

/// The command that puts `path` back as `source` has it, or removes it if there is none.
pub fn undo_command(path: &str, source: Option<git::Oid>) -> String {
    let pathspec = text::shell_word(&git::literal_pathspec(path));
    let path = text::shell_word(path);
    match source {
        Some(commit) => format!("git checkout {} -- {pathspec}", git::short(commit)),
        None => format!("git rm -qf --ignore-unmatch -- {pathspec} && rm -f -- {path}"),
    }
}

fn difference(authority: &Authority, change: &Change) -> Result<Vec<String>> {
    const LARGEST_COMPARED: usize = 64 * 1024;
    let old = authority.at_merge_base.read_text(&change.path)?.unwrap_or_default();
    let new = authority.subject.read_text(&change.path)?.unwrap_or_default();
    let comparable =
        change.old.is_some() && change.new.is_some() && old.len() + new.len() <= LARGEST_COMPARED;
    Ok(if comparable { text::diff(&old, &new) } else { Vec::new() })
}
