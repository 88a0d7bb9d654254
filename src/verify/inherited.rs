//! Which violations the base had already.

use std::collections::{HashMap, HashSet};

use crate::finding::{Finding, Result};
use crate::git::{Change, File, Snapshot, TreeEntry};
use crate::imports::{self, Violation};
use crate::law::layout;

/// Per violation, whether `before` had it too: in the same file, or in one that was moved.
pub fn inherited(
    before: &Snapshot,
    changes: &[Change],
    is_in_reach: impl Fn(&str) -> bool,
    found: &[Violation],
    at_base: impl Fn(&[File]) -> Result<Vec<Violation>>,
) -> Result<Vec<bool>> {
    let changed: HashMap<&str, &Change> = changes.iter().map(|change| (&*change.path, change)).collect();
    // A new alias or link can turn an import that nobody touched into a violation.
    let may_redirect = |change: &Change| {
        let is_script =
            imports::language_of(&change.path).is_some() && !imports::is_resolver_setting(&change.path);
        let in_place =
            change.old.zip(change.new).is_some_and(|(old, new)| old.is_regular() && new.is_regular());
        !(is_script && in_place || layout::is_law(&change.path) || layout::is_evidence(&change.path))
    };
    let redirects = changes.iter().any(may_redirect);
    let is_settled = |violation: &Violation| {
        let path = &violation.location.path;
        let is_regular = || before.entry(path).is_ok_and(|entry| entry.is_some_and(TreeEntry::is_regular));
        let may_be_new = changed.contains_key(&**path) || (redirects && violation.depends_on_other_files);
        !may_be_new && is_regular()
    };

    let doubted = found.iter().filter(|violation| !is_settled(violation));
    let mut paths: HashSet<&str> = doubted.map(|violation| &*violation.location.path).collect();
    if paths.iter().any(|path| changed.get(path).is_some_and(|change| change.old.is_none())) {
        let deleted = changes.iter().filter(|change| change.new.is_none() && is_in_reach(&change.path));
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
    for violation in at_base(&files)? {
        *stood.entry(key(&violation)).or_default() += 1;
    }
    let claim =
        |violation: &Violation| is_settled(violation) || stood.get_mut(&key(violation)).is_some_and(take_one);
    Ok(found.iter().map(claim).collect())
}

/// An error, whose message says whether the base had the violation too.
pub fn finding(violation: &Violation, is_old: bool, hint: String) -> Finding {
    let since = if is_old { " (already so at the base)" } else { "" };
    Finding::new(violation.code, format!("{}{since}", violation.detail), hint).at(violation.location.clone())
}

fn take_one(left: &mut usize) -> bool {
    let had_one = *left > 0;
    *left = left.saturating_sub(1);
    had_one
}
