//! What verify would say of an edit that is still to be made. The checks are verify's own, and see HEAD with
//! only the edited files replaced, so that neither the work tree nor a diff is read.

use std::collections::BTreeSet;
use std::path::Path;

use super::import_scan::OldBans;
use super::layers::Extent;
use super::{ChangeContext, import_scan, layers, pipeline, widening};
use crate::authority::{ActiveMission, Authority, PathClass, seal};
use crate::finding::{Code, Finding, Result};
use crate::git::{Change, EntryKind, File, Snapshot, TreeEntry};
use crate::imports::{ImportRules, Scanner, Violation, language_of, resolver_settings};
use crate::law::mission::MissionFile;
use crate::law::scope::Scope;
use crate::law::{agent_settings, layout, paths};

/// One file's content now and after the edit. `None` is a file that does not exist.
pub struct Draft {
    pub path: String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

/// The errors that `drafts` would bring. `authority` is open for HEAD.
pub fn errors(mut authority: Authority, drafts: &[Draft]) -> Result<Vec<Finding>> {
    let missions = authority.missions()?;
    let (mut before, mut after, mut changes) = (Vec::new(), Vec::new(), Vec::new());
    for draft in drafts.iter().filter(|draft| !layout::is_scratch(&draft.path)) {
        let path = draft.path.clone();
        let old = authority.at_merge_base.entry(&path)?;
        let kind = old.filter(|entry| entry.is_regular()).map_or(EntryKind::File, |entry| entry.kind);
        let entry = |content: &Option<Vec<u8>>| {
            content
                .as_ref()
                .map(|bytes| Result::Ok(TreeEntry { kind, id: authority.repo.hold_blob(bytes)? }))
                .transpose()
        };
        let new = entry(&draft.after)?;
        before.push((path.clone(), entry(&draft.before)?));
        after.push((path.clone(), new));
        if old != new {
            changes.push(Change { path, old, new });
        }
    }
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    let now = authority.subject.patched(before);
    authority.subject = authority.subject.patched(after);
    let mut change =
        ChangeContext { authority, changes, memory: Default::default(), work: Default::default() };

    let mut findings = path_errors(&change, &missions)?;
    if findings.is_empty() {
        findings = import_errors(&change, &missions, &now)?;
        // An alias or a module that is not committed yet may make the import a lawful one.
        if !findings.is_empty() {
            change.authority.subject = with_what_resolves_on_disk(&change)?;
            findings = import_errors(&change, &missions, &now)?;
        }
    }
    Ok(findings)
}

fn started<'m>(change: &ChangeContext, missions: &'m [ActiveMission]) -> Result<Vec<&'m ActiveMission>> {
    let open = Vec::from_iter(missions.iter().filter(|mission| mission.closed.is_none()));
    if open.len() < 2 { Ok(open) } else { Ok(pipeline::set_aside_hand_offs(change, open)?.0) }
}

/// What the law, the scope and the seals have against the changed paths.
pub fn path_errors(change: &ChangeContext, missions: &[ActiveMission]) -> Result<Vec<Finding>> {
    let open = started(change, missions)?;
    let rules = change.authority.rules(&open)?;
    let is_plain_work = |change: &Change| {
        matches!(rules.classify(&change.path), PathClass::InRoots(_) | PathClass::Free)
            && change.new.is_none_or(TreeEntry::is_regular)
            && !agent_settings::is_shared(&change.path)
            && open.iter().all(|mission| mission.scope.zone_of(&paths::test_parts_of(&change.path)).is_none())
            && !layout::is_evidence(&change.path)
    };
    if change.changes.iter().all(is_plain_work) {
        return Ok(Vec::new());
    }
    let closed = Vec::from_iter(missions.iter().filter(|mission| mission.closed.is_some()));
    let mut findings = pipeline::path_findings(change, &open, &closed)?;
    for mission in open {
        findings.extend(broken_seal(&change.authority.subject, mission)?);
    }
    findings.retain(|found| {
        found.is_error() && found.location.as_ref().is_some_and(|at| change.touches(&at.path))
    });
    Ok(findings)
}

pub fn broken_seal(files: &Snapshot, mission: &ActiveMission) -> Result<Vec<Finding>> {
    let path = mission.path();
    Ok(match files.read_text(path)?.and_then(|text| MissionFile::parse(path, text).ok()) {
        Some(file) => seal::compare(&[mission.as_seen.as_ref().unwrap_or(&mission.approved)], &file),
        None => {
            let message = format!("{path} was deleted, or is no longer a valid mission");
            vec![Finding::new(Code::MissionTampered, message, "restore the file").in_file(path)]
        }
    })
}

/// An import that the files have `now` is not the edit's doing, so that faults can be mended one at a time.
fn import_errors(change: &ChangeContext, missions: &[ActiveMission], now: &Snapshot) -> Result<Vec<Finding>> {
    let of_policy = Scope::of_policy(&change.authority.law);
    let mut scopes = Vec::from_iter(started(change, missions)?.into_iter().map(|it| (&it.scope, Some(it))));
    let old_bans = if scopes.is_empty() { OldBans::Warn } else { OldBans::Refuse };
    if scopes.is_empty() {
        scopes.push((&of_policy, None));
    }
    let mut findings = Vec::new();
    for (scope, mission) in scopes {
        let mut scan = import_scan::scan_changed_files(change, scope)?;
        if scan.violations.is_empty() {
            continue;
        }
        let files = edited_files(now, |path| scope.in_roots(path))?;
        let rules = ImportRules::new(scope, &change.authority.at_merge_base)?;
        remove_standing(&mut scan.violations, &rules.violations(&Scanner::around(now, &files), &files)?);
        for (finding, (violation, _)) in scan.findings(scope, old_bans).into_iter().zip(&scan.violations) {
            let command =
                mission.and_then(|mission| widening::for_import(&change.authority, mission, violation));
            findings.extend(finding.is_error().then(|| finding.allowed_by(command)));
        }
    }
    if let Some(Ok(rules)) = &change.authority.law.layers {
        let mut review = layers::review(change, rules, Extent::ChangedFiles)?;
        if !review.violations.is_empty() {
            remove_standing(
                &mut review.violations,
                &layers::violations_at(now, rules, &edited_files(now, |_| true)?)?,
            );
            findings.extend(review.findings(change).into_iter().filter(Finding::is_error));
        }
    }
    Ok(findings)
}

fn edited_files(now: &Snapshot, keep: impl Fn(&str) -> bool) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for path in now.uncommitted().filter(|path| keep(path)) {
        files.extend(now.entry(path)?.map(|entry| File { path: path.to_owned(), entry }));
    }
    Ok(files)
}

fn remove_standing(violations: &mut Vec<(Violation, bool)>, standing: &[Violation]) {
    for old in standing {
        let is_same =
            |(found, _): &(Violation, bool)| found.code == old.code && found.specifier == old.specifier;
        if let Some(index) = violations.iter().position(is_same) {
            violations.remove(index);
        }
    }
}

fn with_what_resolves_on_disk<'r>(change: &ChangeContext<'r>) -> Result<Snapshot<'r>> {
    let Authority { repo, subject, .. } = &change.authority;
    let files = change.written_files(|path| language_of(path).is_some());
    let mut names = BTreeSet::from_iter(resolver_settings().map(str::to_owned));
    for found in Scanner::around(subject, &files).packages(&files)? {
        let language = language_of(&found.location.path);
        names.extend(language.iter().flat_map(|language| language.files_that_may_define(&found.specifier)));
    }
    let mut on_disk = Vec::new();
    for folder in change.changes.iter().flat_map(|change| Path::new(&change.path).ancestors().skip(1)) {
        for name in &names {
            let path = folder.join(name).to_string_lossy().into_owned();
            if !subject.is_uncommitted(&path)
                && let Ok(bytes) = crate::files::read(&repo.root()?.join(&path))
            {
                on_disk.push((path, Some(TreeEntry { kind: EntryKind::File, id: repo.hold_blob(&bytes)? })));
            }
        }
    }
    Ok(subject.patched(on_disk))
}
