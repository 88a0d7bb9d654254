//! The digest of the files under a mission's roots, to which evidence is tied.
//!
//! It is the SHA-256 of a *listing*: `<mode> <object id> <path> NUL` for each file, in order of path. Logs store it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use crate::finding::Result;
use crate::git::{Oid, Overlay, Snapshot, TreeEntry};
use crate::law::layout;
use crate::law::scope::Scope;
use crate::text;

/// Whether a change to `path` makes evidence stale.
pub(super) fn counts(scope: &Scope, path: &str) -> bool {
    scope.in_roots(path) && !layout::is_law(path) && !layout::is_evidence(path) && !layout::is_scratch(path)
}

pub fn of(files: &Snapshot, scope: &Scope) -> Result<String> {
    Digests::default().of(files, scope)
}

/// Ties a run record to its commit and to the digest of the files under the roots.
pub fn bound_to(head: Oid, roots: &str) -> String {
    text::sha256(format!("{head} {roots}"))
}

/// The missions of a stack often share their roots, and ask for one digest after another of nearly the same files.
#[derive(Default)]
pub(super) struct Digests {
    /// By all that each was made from.
    known: RefCell<HashMap<String, String>>,
    last: RefCell<Option<Listing>>,
}

impl Digests {
    pub fn of(&self, files: &Snapshot, scope: &Scope) -> Result<String> {
        let (tree, replaced) = files.parts();
        let replaced = Vec::from_iter(replaced.iter().filter(|(path, _)| counts(scope, path)));
        let source = format!("{} {tree} {replaced:?}", scope.identity());
        if let Some(known) = self.known.borrow().get(&source) {
            return Ok(known.clone());
        }
        let listing = match self.last.take().filter(|last| last.scope == scope.identity()) {
            Some(last) => last.updated(files, scope)?,
            None => Listing::of(files, scope)?,
        };
        let digest = text::sha256(&listing.bytes);
        self.last.replace(Some(listing));
        self.known.borrow_mut().insert(source, digest.clone());
        Ok(digest)
    }
}

struct Listing {
    /// The [parts](Snapshot::parts) of the files that it lists.
    tree: Oid,
    replaced: Overlay,
    /// The [identity](Scope::identity) of the scope.
    scope: String,
    bytes: Vec<u8>,
}

impl Listing {
    fn new(files: &Snapshot, scope: &Scope, bytes: Vec<u8>) -> Self {
        let (tree, replaced) = files.parts();
        Self { tree, replaced: replaced.clone(), scope: scope.identity(), bytes }
    }

    fn of(files: &Snapshot, scope: &Scope) -> Result<Self> {
        let mut bytes = Vec::new();
        let add = |path: &str, entry: TreeEntry| {
            if counts(scope, path) {
                push_line(&mut bytes, path, entry);
            }
        };
        files.visit_files(|folder| scope.reaches_into(folder), add)?;
        Ok(Self::new(files, scope, bytes))
    }

    /// The listing of `files`, made by changing only the lines that differ.
    fn updated(self, files: &Snapshot, scope: &Scope) -> Result<Self> {
        let mut bytes = Vec::with_capacity(self.bytes.len());
        let mut rest = &self.bytes[..];
        let listed = files.repo.snapshot_of_tree(self.tree).patched(self.replaced);
        for change in files.changes_since(&listed)?.iter().filter(|change| counts(scope, &change.path)) {
            let line = line_of(rest, &change.path);
            bytes.extend(&rest[..line.start]);
            rest = &rest[line.end..];
            if let Some(entry) = change.new {
                push_line(&mut bytes, &change.path, entry);
            }
        }
        bytes.extend(rest);
        Ok(Self::new(files, scope, bytes))
    }
}

fn push_line(listing: &mut Vec<u8>, path: &str, entry: TreeEntry) {
    listing.extend(entry.kind.mode().as_bytes());
    listing.push(b' ');
    listing.extend(entry.id.hex_to_buf(&mut [0; 64]).as_bytes());
    listing.push(b' ');
    listing.extend(path.as_bytes());
    listing.push(0);
}

/// Where the line for `path` stands. If there is none, the range is empty, and lies where it would stand.
fn line_of(listing: &[u8], path: &str) -> Range<usize> {
    let (mut low, mut high) = (0, listing.len());
    while low < high {
        let middle = low.midpoint(high);
        let start = memchr::memrchr(0, &listing[..middle]).map_or(0, |end| end + 1);
        let end = memchr::memchr(0, &listing[middle..]).map_or(high, |length| middle + length);
        let listed = listing[start..end].splitn(3, |&byte| byte == b' ').last().unwrap_or_default();
        match listed.cmp(path.as_bytes()) {
            std::cmp::Ordering::Equal => return start..end + 1,
            std::cmp::Ordering::Less => low = end + 1,
            std::cmp::Ordering::Greater => high = start,
        }
    }
    low..low
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::git::{self, EntryKind, Repo};

    #[test]
    fn a_digest_is_the_same_whichever_came_before_it() {
        let folder = tempfile::tempdir().unwrap();
        git::init_with_plain_refs(folder.path(), "main").unwrap();
        let repo = Repo::open(folder.path()).unwrap();
        let kind = prop::sample::select(&[EntryKind::File, EntryKind::Executable, EntryKind::Submodule][..]);
        let entry = (kind, 1..3u8).prop_map(|(kind, id)| Some(TreeEntry { kind, id: Oid::from([id; 20]) }));
        let files =
            prop::collection::vec(("(a/|a b/|[.]gitagent/runs/)?[x-z][ .]?(é|[.]json)?", entry), 0..8);
        proptest!(crate::seeded(128), |(versions in prop::collection::vec(files, 2..5))| {
            let (digests, scope) = (Digests::default(), Scope::default());
            for version in versions {
                let files = repo.empty_snapshot().patched(version);
                prop_assert_eq!(digests.of(&files, &scope).unwrap(), of(&files, &scope).unwrap());
            }
        });
    }
}
