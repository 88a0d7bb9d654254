//! Whether the branch's own work has changed since some evidence was taken.
//!
//! Evidence is tied to a digest of the files under the roots. When the base has been merged in or
//! rebased onto since, its changes are taken out again before comparing, so they spoil nothing and
//! hide nothing.

mod landed_parents;

use landed_parents::Version;

use super::roots_digest::counts;
use super::{Authority, BranchPoint};
use crate::finding::Result;
use crate::git::{self, Change, Oid, Replayed, Snapshot, TreeEntry};
use crate::law::scope::Scope;

/// Whether the files at `now` still have the digest that `is_recorded` knows. `then` gives the files of the
/// merge base at the time.
pub fn still_holds<'r>(
    now: &BranchPoint<'_, 'r>,
    scope: &Scope,
    is_recorded: impl Fn(&str) -> bool,
    then: impl FnOnce() -> Result<Option<Snapshot<'r>>>,
) -> Result<bool> {
    if is_recorded(&now.authority.roots_digest(&now.files, scope)?) {
        return Ok(true);
    }
    let Some(then) = then()? else {
        return Ok(false);
    };
    Ok(holds_without_base(now, scope, &is_recorded, &then)?
        || landed_parents::holds_with_them(now, scope, &is_recorded, &then)?)
}

/// Whether the branch takes back a change under the roots that the base has gained since the merge base `then`,
/// as `git merge -s ours` does. Its files may be as they were, and yet landing them would now do more.
pub fn undoes_the_base(now: &BranchPoint, scope: &Scope, then: Oid) -> Result<bool> {
    let repo = now.authority.repo;
    let Some(earlier) = recorded_base(now.authority, then)? else { return Ok(false) };
    for change in
        now.at_merge_base.changes_since(&earlier)?.iter().filter(|change| counts(scope, &change.path))
    {
        let ours = now.files.entry(&change.path)?;
        if repo.replay(&[change], ours)?.differs_from(ours) {
            return repo.contains(now.merge_base, then);
        }
    }
    Ok(false)
}

/// Whether the files at `now` have the recorded digest without all that the base has gained since `then`.
fn holds_without_base(
    now: &BranchPoint,
    scope: &Scope,
    is_recorded: impl Fn(&str) -> bool,
    then: &Snapshot,
) -> Result<bool> {
    let repo = now.authority.repo;
    let mut from_base = now.at_merge_base.changes_since(then)?;
    from_base.retain(|change| counts(scope, &change.path));
    let mut undone = Vec::new();
    let mut alternatives = Vec::new();
    for change in from_base {
        let ours = now.files.entry(&change.path)?;
        let is_edited =
            [ours, change.old, change.new].iter().all(|entry| entry.is_some_and(TreeEntry::is_regular));
        let inverse = Change { path: change.path.clone(), old: change.new, new: change.old };
        let without = if is_edited || ours == change.new {
            repo.replay(&[&inverse], ours)?
        } else {
            Replayed::Gives(ours)
        };
        let (entry, is_committed) = match own_version(now, &change, ours)? {
            Version::Known(own) => (own, true),
            Version::Unknown if without == Replayed::Conflict => return Ok(false),
            Version::Unknown => (ours, false),
        };
        let without = if let Replayed::Gives(without) = without { without } else { entry };
        alternatives.push(Alternative { entry, is_committed, without, change });
        undone.push((inverse.path, without));
    }
    if undone.is_empty() {
        return Ok(false);
    }
    let undone = now.files.patched(undone);
    alternatives.retain(|alternative| alternative.entry != alternative.without);
    for kept in guesses(&alternatives) {
        let files = undone.patched(kept.iter().map(|kept| (kept.change.path.clone(), kept.entry)));
        if is_recorded(&now.authority.roots_digest(&files, scope)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The base may have gained an edit that the branch had made too, such as a hotfix. Taking the base's change
/// out would then take out the branch's own, so the evidence may have seen `entry` instead of `without`.
struct Alternative {
    change: Change,
    without: Option<TreeEntry>,
    entry: Option<TreeEntry>,
    /// One of the branch's commits has `entry`. After a rebase none does, since git drops the shared edit.
    is_committed: bool,
}

/// The sets of alternatives to try, the likeliest first. Each try reads the roots, so there are few.
fn guesses(all: &[Alternative]) -> Vec<Vec<&Alternative>> {
    const MOST_COMBINED: usize = 5;
    let mut guesses = vec![Vec::new(), all.iter().filter(|one| one.is_committed).collect()];
    if all.len() <= MOST_COMBINED {
        let subset = |bits: usize| all.iter().enumerate().filter(move |(index, _)| bits >> index & 1 == 1);
        guesses.extend((1..1 << all.len()).map(|bits| subset(bits).map(|(_, one)| one).collect()));
    } else {
        guesses.extend(all.iter().take(1 << MOST_COMBINED).map(|one| vec![one]));
    }
    guesses.dedup_by(|a, b| a.is_empty() && b.is_empty());
    guesses
}

/// The branch's last own version of a path that the base changed, if git's merge of the two gives `merged`.
fn own_version(now: &BranchPoint, change: &Change, merged: Option<TreeEntry>) -> Result<Version> {
    let repo = now.authority.repo;
    for commit in now.commits()?.iter().rev().filter(|commit| commit.parents.len() == 1) {
        if repo.touches(commit, &change.path)? {
            let own = repo.snapshot(commit.id)?.entry(&change.path)?;
            let gives_merged = repo.replay(&[change], own)? == Replayed::Gives(merged);
            return Ok(if gives_merged { Version::Known(own) } else { Version::Unknown });
        }
    }
    Ok(Version::Unknown)
}

/// Whether the branch's own work is as it was at `commit`.
pub fn unchanged_since(now: &BranchPoint, scope: &Scope, commit: Oid) -> Result<bool> {
    let authority = now.authority;
    let recorded = authority.roots_digest(&authority.repo.snapshot(commit)?, scope)?;
    let then = || authority.timeline.origin_of(commit).map(Some);
    still_holds(now, scope, |digest| digest == recorded, then)
}

/// The files of a merge base that evidence names, which this clone may never have had.
pub fn recorded_base<'r>(authority: &Authority<'r>, merge_base: Oid) -> Result<Option<Snapshot<'r>>> {
    match authority.repo.snapshot(merge_base) {
        Err(_) if authority.repo.is_shallow() => git::too_shallow(),
        found => Ok(found.ok()),
    }
}
