//! Import sites under the roots keep to the contract. Old ones only warn, unless they are banned.

use std::collections::{HashMap, HashSet};

use super::Input;
use crate::finding::{Code, Finding, Result};
use crate::git::{Change, Entry, File, Snapshot};
use crate::imports::{self, Violation};
use crate::law::layout;
use crate::law::scope::Scope;
use crate::text;
use crate::verify::{ChangeContext, Check, Detail, Outcome, Standing, stack, widening};

/// What to make of a banned import that the base already had.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OldBans {
    Refuse,
    /// The work that removes it is still to come, or is nobody's.
    Warn,
}

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, report)) = input.mission else { return check_without_mission(input) };
    let mut scan = scan(input.change, &mission.scope)?;
    if !scan.is_restricted {
        return Ok(Some(Outcome::skipped(Check::Imports, "the mission has no contract and no bans")));
    }
    // What a later mission of a stack has imported answers to that mission's contract.
    if scan.violations.iter().any(|(_, is_old)| !is_old)
        && let Some(parent) = stack::as_parent(input.authority, mission, input.open)?
    {
        let at_its_end = self::scan(&ChangeContext::of(parent.at_its_end)?, &mission.scope)?.violations;
        scan.violations.retain(|(now, _)| {
            let is_same =
                |then: &Violation| then.location.path == now.location.path && then.specifier == now.specifier;
            at_its_end.iter().any(|(then, _)| is_same(then))
        });
    }
    let old_bans = if report.standing == Standing::Unfinished { OldBans::Warn } else { OldBans::Refuse };
    let mut outcome = Outcome::of(Check::Imports, scan.findings(&mission.scope, old_bans));
    for (finding, (violation, _)) in outcome.findings.iter_mut().zip(&scan.violations) {
        finding.planner_command = widening::for_import(input.authority, mission, violation);
    }
    if !scan.unscanned.is_empty() {
        let note = format!("imports are not read in the language of {}", text::list(&scan.unscanned));
        outcome.details.push(Detail::Unchecked(note));
    }
    Ok(Some(outcome))
}

/// The org policy's bans hold for a change that has no mission, and for a revert or an emergency beside one.
fn check_without_mission(input: &Input) -> Result<Option<Outcome>> {
    if !input.open.is_empty() && input.authority.waivers()?.is_empty() {
        return Ok(None);
    }
    let scope = Scope::of_policy(&input.authority.law);
    let mut scan = scan(input.change, &scope)?;
    let has_mission = |path: &str| input.open.iter().any(|mission| mission.scope.in_roots(path));
    scan.violations.retain(|(violation, _)| !has_mission(&violation.location.path));
    Ok(scan.is_restricted.then(|| Outcome::of(Check::Imports, scan.findings(&scope, OldBans::Warn))))
}

#[derive(Default)]
pub struct Scan {
    pub is_restricted: bool,
    pub files: usize,
    /// Each with whether it already stood before the change.
    pub violations: Vec<(Violation, bool)>,
    /// Changed source files in a language that is not read.
    pub unscanned: Vec<String>,
}

pub fn scan(change: &ChangeContext, scope: &Scope) -> Result<Scan> {
    let before = &change.authority.at_merge_base;
    let after = &change.authority.subject;
    let changes = &change.changes;
    if !imports::is_restricted(scope) {
        return Ok(Scan::default());
    }
    let changed = (changes.iter().filter(|change| scope.in_roots(&change.path)))
        .filter_map(|change| Some(File { path: change.path.clone(), entry: change.new? }));
    let files = if scope.has_roots() {
        after.files(
            |folder| scope.reaches_into(folder),
            |path| imports::is_scanned(path) && scope.in_roots(path) && !layout::is_scratch(path),
        )?
    } else {
        changed.clone().filter(|file| imports::is_scanned(&file.path)).collect()
    };
    let found = imports::violations(after, &files, scope)?;
    let inherited = inherited(before, changes, scope, &found, imports::violations)?;
    let mut violations: Vec<(Violation, bool)> = found.into_iter().zip(inherited).collect();
    // Naming a root hands a mission the old imports under it. With no root named, it has taken on none.
    if scope.limits.tmvc_roots.is_empty() {
        let is_changed =
            |path: &str| changes.binary_search_by(|change| change.path.as_str().cmp(path)).is_ok();
        violations.retain(|(violation, is_old)| !is_old || is_changed(&violation.location.path));
    }
    Ok(Scan {
        is_restricted: true,
        files: files.len(),
        violations,
        unscanned: (changed.map(|file| file.path))
            .filter(|path| imports::is_unscanned_source(path))
            .collect(),
    })
}

/// Like [`scan`], but it reads no file that the change leaves alone.
pub fn scan_changed_files(change: &ChangeContext, scope: &Scope) -> Result<Scan> {
    let changed =
        change.changes.iter().filter(|it| imports::is_scanned(&it.path) && scope.in_roots(&it.path));
    let files = Vec::from_iter(changed.filter_map(|it| Some(File { path: it.path.clone(), entry: it.new? })));
    if !imports::is_restricted(scope) || files.is_empty() {
        return Ok(Scan::default());
    }
    let found = imports::violations_nearby(&change.authority.subject, &files, scope)?;
    let inherited = inherited(
        &change.authority.at_merge_base,
        &change.changes,
        scope,
        &found,
        imports::violations_nearby,
    )?;
    let violations = found.into_iter().zip(inherited).collect();
    Ok(Scan { is_restricted: true, files: files.len(), violations, unscanned: Vec::new() })
}

/// Per violation, whether `before` had it too: in the same file, or in one that was moved.
fn inherited(
    before: &Snapshot,
    changes: &[Change],
    scope: &Scope,
    found: &[Violation],
    violations_in: fn(&Snapshot, &[File], &Scope) -> Result<Vec<Violation>>,
) -> Result<Vec<bool>> {
    let changed: HashMap<&str, &Change> = changes.iter().map(|change| (&*change.path, change)).collect();
    // A new alias or link can turn an import that nobody touched into a violation.
    let may_redirect = |change: &Change| {
        let is_script = imports::is_scanned(&change.path);
        let in_place =
            change.old.zip(change.new).is_some_and(|(old, new)| old.is_regular() && new.is_regular());
        !(is_script && in_place || layout::is_law(&change.path) || layout::is_evidence(&change.path))
    };
    let redirects = changes.iter().any(may_redirect);
    let is_settled = |violation: &Violation| {
        let path = &violation.location.path;
        let is_regular = || before.entry(path).is_ok_and(|entry| entry.is_some_and(Entry::is_regular));
        let may_be_new = changed.contains_key(&**path) || (redirects && violation.depends_on_other_files);
        !may_be_new && is_regular()
    };

    let doubted = found.iter().filter(|violation| !is_settled(violation));
    let mut paths: HashSet<&str> = doubted.map(|violation| &*violation.location.path).collect();
    if paths.iter().any(|path| changed.get(path).is_some_and(|change| change.old.is_none())) {
        let deleted = changes.iter().filter(|change| change.new.is_none() && scope.in_roots(&change.path));
        paths.extend(deleted.map(|change| &*change.path));
    }
    let mut files = Vec::new();
    for path in paths {
        files.extend(before.entry(path)?.map(|entry| File { path: path.to_owned(), entry }));
    }

    // Added and deleted files share one pool, since a rename is one of each.
    let key = |violation: &Violation| {
        let path = &violation.location.path;
        let moved = changed.get(&**path).is_some_and(|change| change.old.is_none() || change.new.is_none());
        ((!moved).then(|| path.clone()), violation.code, violation.specifier.clone())
    };
    let mut stood: HashMap<_, usize> = HashMap::new();
    for violation in violations_in(before, &files, scope)? {
        *stood.entry(key(&violation)).or_default() += 1;
    }
    let claim =
        |violation: &Violation| is_settled(violation) || stood.get_mut(&key(violation)).is_some_and(take_one);
    Ok(found.iter().map(claim).collect())
}

fn take_one(left: &mut usize) -> bool {
    let had_one = *left > 0;
    *left = left.saturating_sub(1);
    had_one
}

impl Scan {
    pub fn findings(&self, scope: &Scope, old_bans: OldBans) -> Vec<Finding> {
        let finding = |(violation, inherited): &(Violation, bool)| {
            let hint = match violation.code {
                Code::ImportUnlisted => {
                    let allowed = text::list(&scope.limits.allowed_imports);
                    format!("use what the contract allows ({allowed}), or ask a Planner to add it")
                }
                Code::ImportDynamic => "import a literal name".to_owned(),
                _ => "remove the import".to_owned(),
            };
            let since = if *inherited { " (already so at the base)" } else { "" };
            let finding = Finding::new(violation.code, format!("{}{since}", violation.detail), hint);
            let finding = finding.at(violation.location.clone());
            let is_tolerated = old_bans == OldBans::Warn || violation.code != Code::ImportBanned;
            if *inherited && is_tolerated { finding.into_warning() } else { finding }
        };
        self.violations.iter().map(finding).collect()
    }
}
