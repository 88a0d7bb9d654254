//! Whether the branch's own work has changed since some evidence was taken.
//!
//! Evidence is tied to a digest of the files under the roots. When the base has been merged in or
//! rebased onto since, its changes are taken out again before comparing, so they spoil nothing and
//! hide nothing.

use sha2::{Digest, Sha256};

use super::Authority;
use crate::finding::Result;
use crate::git::{self, Entry, Oid, Snapshot};
use crate::law::layout;
use crate::law::scope::Scope;

fn counts(scope: &Scope, path: &str) -> bool {
    scope.in_roots(path) && !layout::is_law(path) && !layout::is_evidence(path) && !layout::is_scratch(path)
}

/// SHA-256 over `<mode> <object id> <path> NUL` for each file, in order of path. Logs store it.
pub fn digest(snapshot: &Snapshot, scope: &Scope) -> Result<String> {
    let mut hasher = Sha256::new();
    for file in snapshot.files(|folder| scope.reaches_into(folder), |path| counts(scope, path))? {
        hasher.update(format!("{} {} {}\0", file.entry.kind.mode(), file.entry.id, file.path));
    }
    Ok(hex::encode(hasher.finalize()))
}

/// Whether the subject still has the digest that `is_recorded` knows. `then` gives the files of the
/// merge base at the time.
pub fn still_holds<'r>(
    authority: &Authority<'r>,
    scope: &Scope,
    is_recorded: impl Fn(&str) -> bool,
    then: impl FnOnce() -> Result<Option<Snapshot<'r>>>,
) -> Result<bool> {
    if is_recorded(&digest(&authority.subject, scope)?) {
        return Ok(true);
    }
    let Some(then) = then()? else {
        return Ok(false);
    };
    let mut undone = Vec::new();
    for change in authority.at_merge_base.changes_since(&then)? {
        if !counts(scope, &change.path) {
            continue;
        }
        let entry = match (authority.subject.entry(&change.path)?, change.old, change.new) {
            (ours, old, new) if ours == new => old,
            (Some(ours), Some(old), Some(new)) if [ours, old, new].iter().all(|e| e.is_regular()) => {
                let repo = authority.repo;
                let Some(bytes) =
                    git::merge_text(&repo.blob(new.id)?, &repo.blob(ours.id)?, &repo.blob(old.id)?)?
                else {
                    return Ok(false);
                };
                let kind = if ours.kind == new.kind { old.kind } else { ours.kind };
                Some(Entry { kind, id: repo.blob_id(&bytes)? })
            }
            (ours, ..) => ours,
        };
        undone.push((change.path, entry));
    }
    Ok(!undone.is_empty() && is_recorded(&digest(&authority.subject.patched(undone), scope)?))
}

/// Whether the branch's own work is as it was at `commit`.
pub fn unchanged_since(authority: &Authority, scope: &Scope, commit: Oid) -> Result<bool> {
    let recorded = digest(&authority.repo.snapshot(commit)?, scope)?;
    let then = || authority.base.origin_of(authority.repo, commit).map(Some);
    still_holds(authority, scope, |digest| digest == recorded, then)
}

/// The files of a merge base that evidence names, which this clone may never have had.
pub fn recorded_base<'r>(authority: &Authority<'r>, merge_base: Oid) -> Result<Option<Snapshot<'r>>> {
    match authority.repo.snapshot(merge_base) {
        Err(_) if authority.repo.is_shallow() => git::too_shallow(),
        found => Ok(found.ok()),
    }
}
