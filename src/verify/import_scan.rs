//! The imports under a scope's roots that break its contract, and which of them the base had already.

use super::ChangeContext;
use super::inherited::{self, inherited};
use crate::finding::{Code, Finding, Result};
use crate::git::{File, Snapshot};
use crate::imports::{self, ImportRules, ScanCache, Scanner, Sweep, Violation, js, to_scan};
use crate::law::layout;
use crate::law::scope::Scope;
use crate::text;

/// What to make of a banned import that the base already had.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OldBans {
    Refuse,
    /// The work that removes it is still to come, or is nobody's.
    Warn,
}

#[derive(Default)]
pub struct Scan {
    pub is_restricted: bool,
    pub files: usize,
    /// Each with whether it already stood before the change.
    pub violations: Vec<(Violation, bool)>,
    /// Notes on what the scan could not see in the changed files.
    pub unchecked: Vec<String>,
}

pub fn scan(change: &ChangeContext, scope: &Scope) -> Result<Scan> {
    let before = &change.authority.at_merge_base;
    let after = &change.authority.subject;
    let changes = &change.changes;
    if !imports::is_restricted(scope) {
        return Ok(Scan::default());
    }
    let changed = change.written_files(|path| scope.in_roots(path));
    let watched = change.memory.watch(after);
    let (rules, scanner) = (ImportRules::new(scope, before)?, Scanner::remembering(&watched, &change.memory));
    let find = |files: &[File]| rules.violations(&scanner, files);
    let (found, files) = if scope.has_roots() {
        with_sweep(scope, before, |sweep| sweep.run(&scanner, &changed, find))?
    } else {
        let files = to_scan(&changed);
        (find(&files)?, files.len())
    };
    let at_base = |files: &[File]| rules.violations(&Scanner::new(before), files);
    let inherited = inherited(before, changes, |path| scope.in_roots(path), &found, at_base)?;
    let mut violations: Vec<(Violation, bool)> = found.into_iter().zip(inherited).collect();
    // Naming a root hands a mission the old imports under it. With no root named, it has taken on none.
    if scope.limits.tmvc_roots.is_empty() {
        violations.retain(|(violation, is_old)| !is_old || change.touches(&violation.location.path));
    }
    let mut unchecked = unchecked(&rules, &scanner, &changed)?;
    let (new_ways, note) = ways_round_bans(change, &scanner, &changed, scope)?;
    violations.extend(new_ways.into_iter().map(|violation| (violation, false)));
    unchecked.extend(note);
    Ok(Scan { is_restricted: true, files, violations, unchecked })
}

/// Starts on what [`scan`] will have to read. `base` is the merge base.
pub fn read_ahead(
    assumed: &Snapshot,
    base: &Snapshot,
    scope: &Scope,
    memory: &mut ScanCache,
    is_time_up: &(dyn Fn() -> bool + Sync),
) {
    if imports::is_restricted(scope) && scope.has_roots() {
        with_sweep(scope, base, |sweep| memory.read_ahead(assumed, sweep, is_time_up));
    }
}

fn with_sweep<T>(scope: &Scope, base: &Snapshot, work: impl FnOnce(&Sweep) -> T) -> T {
    work(&Sweep {
        // These are all that `Rules` is made from.
        rules: format!("{} {:?}", scope.identity(), base.parts()),
        enter: &|folder| scope.reaches_into(folder),
        covers: &|path| scope.in_roots(path) && !layout::is_scratch(path),
    })
}

fn unchecked(rules: &ImportRules, scanner: &Scanner, changed: &[File]) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let paths = changed.iter().map(|file| &file.path);
    let unscanned = Vec::from_iter(paths.filter(|path| imports::is_unscanned_source(path)));
    if !unscanned.is_empty() {
        notes.push(format!("imports are not read in the language of {}", text::list(unscanned)));
    }
    let plain = rules.entries_for_javascript_alone(changed)?;
    if !plain.is_empty() {
        notes.push(format!(
            "the roots hold JavaScript or TypeScript, so entries that name no language bind only those ({}); \
            for another language, write an entry such as `python:os`",
            text::list(&plain)
        ));
    }
    if rules.depend_on_where_imports_lead() {
        let places = places_by_specifier(&scanner.unknown(&to_scan(changed))?);
        if !places.is_empty() {
            notes.push(format!("Gantry cannot tell where these imports lead: {}", text::list(&places)));
        }
        // A template that nobody touched is not worth a note in every report.
        let mut broken = scanner.broken_settings();
        broken.retain(|path| !places.is_empty() || changed.iter().any(|file| file.path == *path));
        if !broken.is_empty() {
            notes.push(format!(
                "aliases are not followed in files that cannot be parsed: {}",
                text::list(&broken)
            ));
        }
    }
    Ok(notes)
}

/// The imports that reach a banned module of the project by another name. A new one that gets round the ban on an alias
/// is a violation, and the others are only noted.
fn ways_round_bans(
    change: &ChangeContext,
    scanner: &Scanner,
    changed: &[File],
    scope: &Scope,
) -> Result<(Vec<Violation>, Option<String>)> {
    let (bans, before) = (&scope.limits.banned_imports, &change.authority.at_merge_base);
    let find = |scanner: &Scanner, files: &[File]| -> Result<(Vec<Violation>, Vec<bool>)> {
        let scripts = files.iter().filter(|file| !bans.is_empty() && js::is_script(&file.path));
        let found =
            js::own_modules::imports_of_banned_files(scanner, &Vec::from_iter(scripts.cloned()), bans)?;
        let violation = |it: imports::Found<js::own_modules::Ban>| {
            let detail =
                format!("`{}` in {} leads into `{}`", it.specifier, it.location.path, it.verdict.entry);
            let imports::Found { specifier, location, verdict, .. } = it;
            let code = Code::ImportBanned;
            let violation = Violation {
                code,
                specifier,
                detail,
                location,
                depends_on_other_files: true,
                entry_to_allow: None,
            };
            (violation, verdict.is_alias)
        };
        Ok(found.into_iter().map(violation).collect())
    };
    let (found, are_aliases) = find(scanner, changed)?;
    let at_base = |files: &[File]| Ok(find(&Scanner::around(before, files), files)?.0);
    let are_old = inherited(before, &change.changes, |path| scope.in_roots(path), &found, at_base)?;
    let (mut new, mut others) = (Vec::new(), Vec::new());
    for ((mut violation, is_alias), is_old) in found.into_iter().zip(are_aliases).zip(are_old) {
        if is_alias && !is_old {
            violation.detail += ", which is banned";
            new.push(violation);
        } else {
            others.push(violation.detail);
        }
    }
    let note =
        format!("a ban goes by name, and only a forbidden zone closes the files: {}", text::list(&others));
    Ok((new, (!others.is_empty()).then_some(note)))
}

/// Names each specifier once, so that one that many files use leaves room for the others.
fn places_by_specifier(imports: &[imports::Found<()>]) -> Vec<String> {
    let mut files = indexmap::IndexMap::<&str, Vec<&str>>::new();
    for import in imports {
        files.entry(&import.specifier).or_default().push(&import.location.path);
    }
    let place = |(specifier, mut paths): (&str, Vec<&str>)| {
        paths.dedup();
        let first = format!("`{}` in {}", text::shorten(specifier, 80), paths[0]);
        match paths.len() - 1 {
            0 => first,
            others => format!("{first} (and {})", text::count(others, "other file")),
        }
    };
    files.into_iter().map(place).collect()
}

/// Like [`scan`], but it reads no file that the change leaves alone.
pub fn scan_changed_files(change: &ChangeContext, scope: &Scope) -> Result<Scan> {
    let files = to_scan(&change.written_files(|path| scope.in_roots(path)));
    if !imports::is_restricted(scope) || files.is_empty() {
        return Ok(Scan::default());
    }
    let before = &change.authority.at_merge_base;
    let rules = ImportRules::new(scope, before)?;
    let found = rules.violations(&Scanner::around(&change.authority.subject, &files), &files)?;
    let at_base = |files: &[File]| rules.violations(&Scanner::around(before, files), files);
    let inherited = inherited(before, &change.changes, |path| scope.in_roots(path), &found, at_base)?;
    let violations = found.into_iter().zip(inherited).collect();
    Ok(Scan { is_restricted: true, files: files.len(), violations, unchecked: Vec::new() })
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
            let finding = inherited::finding(violation, *inherited, hint);
            let is_tolerated = old_bans == OldBans::Warn || violation.code != Code::ImportBanned;
            if *inherited && is_tolerated { finding.into_warning() } else { finding }
        };
        self.violations.iter().map(finding).collect()
    }
}
