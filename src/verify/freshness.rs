//! Whether the branch's own work has changed since some evidence was taken.
//!
//! Evidence is tied to a digest of the files under the roots. When the base has been merged in or
//! rebased onto since, its changes are taken out again before comparing, so they spoil nothing and
//! hide nothing.

use std::cell::RefCell;

use sha2::{Digest, Sha256};

use super::Authority;
use crate::finding::Result;
use crate::git::{self, Change, Entry, Oid, Snapshot};
use crate::law::layout;
use crate::law::scope::Scope;

/// Whether a change to `path` makes evidence stale.
pub(super) fn counts(scope: &Scope, path: &str) -> bool {
    scope.in_roots(path) && !layout::is_law(path) && !layout::is_evidence(path) && !layout::is_scratch(path)
}

/// SHA-256 over `<mode> <object id> <path> NUL` for each file, in order of path. Logs store it.
pub fn digest(snapshot: &Snapshot, scope: &Scope) -> Result<String> {
    let mut hasher = Sha256::new();
    let mut line = Vec::new();
    let add = |path: &str, entry: Entry| {
        if counts(scope, path) {
            line.clear();
            line.extend(entry.kind.mode().as_bytes());
            line.push(b' ');
            line.extend(entry.id.hex_to_buf(&mut [0; 64]).as_bytes());
            line.push(b' ');
            line.extend(path.as_bytes());
            line.push(0);
            hasher.update(&line);
        }
    };
    snapshot.visit_files(|folder| scope.reaches_into(folder), add)?;
    Ok(hex::encode(hasher.finalize()))
}

/// The digests of a subject, each with all that it was made from. Missions often share their roots.
#[derive(Default)]
pub(super) struct Digests(RefCell<Vec<(String, String)>>);

pub(super) fn digest_of_subject(authority: &Authority, scope: &Scope) -> Result<String> {
    let (tree, replaced) = authority.subject.parts();
    let replaced = Vec::from_iter(replaced.iter().filter(|(path, _)| counts(scope, path)));
    let source = format!("{} {tree} {replaced:?}", scope.identity());
    let mut digests = authority.digests.0.borrow_mut();
    if let Some((_, known)) = digests.iter().find(|(other, _)| *other == source) {
        return Ok(known.clone());
    }
    let digest = digest(&authority.subject, scope)?;
    digests.push((source, digest.clone()));
    Ok(digest)
}

/// Whether the subject still has the digest that `is_recorded` knows. `then` gives the files of the
/// merge base at the time.
pub fn still_holds<'r>(
    authority: &Authority<'r>,
    scope: &Scope,
    is_recorded: impl Fn(&str) -> bool,
    then: impl FnOnce() -> Result<Option<Snapshot<'r>>>,
) -> Result<bool> {
    if is_recorded(&digest_of_subject(authority, scope)?) {
        return Ok(true);
    }
    let Some(then) = then()? else {
        return Ok(false);
    };
    let mut from_base = authority.at_merge_base.changes_since(&then)?;
    from_base.retain(|change| counts(scope, &change.path));
    let mut undone = Vec::new();
    let mut alternatives = Vec::new();
    for change in from_base {
        let ours = authority.subject.entry(&change.path)?;
        let is_edited =
            [ours, change.old, change.new].iter().all(|entry| entry.is_some_and(Entry::is_regular));
        let inverse = Change { path: change.path.clone(), old: change.new, new: change.old };
        let without = if is_edited || ours == change.new {
            authority.repo.replay(&[&inverse], ours)?
        } else {
            Some(ours)
        };
        let own = own_version(authority, &change, ours)?;
        let Some(without) = without.or(own) else { return Ok(false) };
        alternatives.push(Alternative {
            entry: own.unwrap_or(ours),
            is_committed: own.is_some(),
            without,
            change,
        });
        undone.push((inverse.path, without));
    }
    if undone.is_empty() {
        return Ok(false);
    }
    let undone = authority.subject.patched(undone);
    alternatives.retain(|alternative| alternative.entry != alternative.without);
    for kept in guesses(&alternatives) {
        let files = undone.patched(kept.iter().map(|kept| (kept.change.path.clone(), kept.entry)));
        if is_recorded(&digest(&files, scope)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The base may have gained an edit that the branch had made too, such as a hotfix. Taking the base's change
/// out would then take out the branch's own, so the evidence may have seen `entry` instead of `without`.
struct Alternative {
    change: Change,
    without: Option<Entry>,
    entry: Option<Entry>,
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
fn own_version(
    authority: &Authority,
    change: &Change,
    merged: Option<Entry>,
) -> Result<Option<Option<Entry>>> {
    let repo = authority.repo;
    for commit in authority.fork.commits.iter().rev().filter(|commit| commit.parents.len() == 1) {
        if repo.touches(commit, &change.path)? {
            let own = repo.snapshot(commit.id)?.entry(&change.path)?;
            return Ok((repo.replay(&[change], own)? == Some(merged)).then_some(own));
        }
    }
    Ok(None)
}

/// Whether the branch's own work is as it was at `commit`.
pub fn unchanged_since(authority: &Authority, scope: &Scope, commit: Oid) -> Result<bool> {
    let recorded = digest(&authority.repo.snapshot(commit)?, scope)?;
    let then = || authority.timeline.origin_of(commit).map(Some);
    still_holds(authority, scope, |digest| digest == recorded, then)
}

/// The files of a merge base that evidence names, which this clone may never have had.
pub fn recorded_base<'r>(authority: &Authority<'r>, merge_base: Oid) -> Result<Option<Snapshot<'r>>> {
    match authority.repo.snapshot(merge_base) {
        Err(_) if authority.repo.is_shallow() => git::too_shallow(),
        found => Ok(found.ok()),
    }
}
