//! Commits, trees and blobs, each parsed once.

use std::sync::Arc;

use gix::objs::CommitRef;

use super::object_store::{StoredTree, Trees, lock};
use super::tree::Tree;
use super::{Commit, EntryKind, Oid, Repo, TreeEntry};
use crate::finding::{Context, Result};
use crate::{os, text};

impl Repo {
    /// What gix cannot read, git may: it fetches what a partial clone left out.
    pub(super) fn object(&self, id: Oid, kind: &str) -> Result<Vec<u8>> {
        let held = lock(&self.objects.held).get(&id).cloned();
        if let Some(bytes) = held.or_else(|| self.objects.find(id)) {
            return Ok(bytes);
        }
        let unwritten = lock(&self.objects.unwritten).get(&id).cloned();
        match unwritten {
            Some((path, EntryKind::Symlink)) => std::fs::read_link(&path)
                .map(|target| os::bytes_of_path(&target).to_vec())
                .trying_to(format_args!("read {}", path.display())),
            Some((path, _)) => crate::files::read(&path).trying_to(format_args!("read {}", path.display())),
            None => self.git().args(["cat-file", kind, &id.to_string()]).bytes(),
        }
    }

    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        self.object(id, "blob")
    }

    /// A blob's size in bytes, found without reading its content.
    pub fn blob_size(&self, id: Oid) -> Result<u64> {
        if let Some(bytes) = lock(&self.objects.held).get(&id) {
            return Ok(bytes.len() as u64);
        }
        let header = self.objects.with_handles(|handles| {
            handles.iter().find_map(|handle| gix::objs::FindHeader::try_header(handle, &id).ok()?)
        });
        if let Some(header) = header {
            return Ok(header.size);
        }
        let unwritten = lock(&self.objects.unwritten).get(&id).cloned();
        match unwritten {
            Some((path, _)) => path
                .symlink_metadata()
                .map(|meta| meta.len())
                .trying_to(format_args!("read {}", path.display())),
            None => {
                let size = self.git().args(["cat-file", "-s", &id.to_string()]).text()?;
                size.parse().trying_to("read an object's size from git")
            }
        }
    }

    /// Writes a file of the work tree to the object store, unless that has it already.
    pub(super) fn store_blob(&self, entry: TreeEntry, objects: &std::path::Path) -> Result<Oid> {
        let unwritten = lock(&self.objects.unwritten).get(&entry.id).cloned();
        let hash = || self.git().env("GIT_OBJECT_DIRECTORY", objects).args(["hash-object", "-w"]);
        match unwritten {
            None => Ok(entry.id),
            Some((_, EntryKind::Symlink)) => hash().arg("--stdin").input(self.blob(entry.id)?).id(),
            Some((path, _)) => hash().arg("--").arg(path).id(),
        }
    }

    /// Makes `bytes` readable as a blob, without writing anything.
    pub fn hold_blob(&self, bytes: &[u8]) -> Result<Oid> {
        let id = self.blob_id(bytes)?;
        lock(&self.objects.held).insert(id, bytes.to_vec());
        Ok(id)
    }

    pub fn blob_id(&self, bytes: &[u8]) -> Result<Oid> {
        gix::objs::compute_hash(self.objects.hash, gix::objs::Kind::Blob, bytes).trying_to("hash a file")
    }

    /// In a partial clone, fetches the missing ones among `ids` in one go instead of one by one.
    pub(super) fn prefetch(&self, ids: impl Iterator<Item = Oid>) -> Result<()> {
        let packs = std::fs::read_dir(self.common_dir.join("objects/pack"));
        let partial = (packs.into_iter().flatten().flatten())
            .any(|pack| pack.path().extension().is_some_and(|end| end == "promisor"));
        if !partial {
            return Ok(());
        }
        let unwritten = lock(&self.objects.unwritten).clone();
        let ids = ids.filter(|id| !lock(&self.objects.held).contains_key(id));
        let missing: String = self.objects.with_handles(|handles| {
            let present = |id: &Oid| handles.iter().any(|h| gix::objs::Exists::exists(h, id));
            ids.filter(|id| !unwritten.contains_key(id) && !present(id)).map(|id| format!("{id}\n")).collect()
        });
        if !missing.is_empty() {
            let git = self.git().args(["pack-objects", "--stdout", "--quiet"]);
            git.input(missing).bytes()?;
        }
        Ok(())
    }

    pub fn commit(&self, id: Oid) -> Result<Arc<Commit>> {
        if let Some(commit) = lock(&self.objects.commits).get(&id) {
            return Ok(commit.clone());
        }
        let bytes = self.object(id, "commit")?;
        let parsed =
            CommitRef::from_bytes(&bytes, self.objects.hash).trying_to(format_args!("read commit {id}"))?;
        // Old histories hold malformed identities. Such a commit is simply nobody's.
        let author = parsed.author().unwrap_or_default().trim();
        let committer = parsed.committer().unwrap_or_default().trim();
        let message = text::decode(parsed.message);
        let commit = Arc::new(Commit {
            id,
            tree: parsed.tree(),
            parents: parsed.parents().collect(),
            author_name: author.name.to_string(),
            author_email: author.email.to_string(),
            subject: message.trim_start().lines().next().unwrap_or("").to_owned(),
            body: message.trim_start().split_once('\n').map_or("", |(_, body)| body).to_owned(),
            committer_name: committer.name.to_string(),
            committer_email: committer.email.to_string(),
            author_time: author.seconds(),
            time: committer.seconds(),
            has_signature: parsed.extra_headers().pgp_signature().is_some(),
        });
        let mut commits = lock(&self.objects.commits);
        // A run makes commits without end.
        if self.mark.is_some() && commits.len() > 256 {
            commits.clear();
        }
        commits.insert(id, commit.clone());
        Ok(commit)
    }

    pub fn message(&self, commit: &Commit) -> Result<String> {
        let bytes = self.object(commit.id, "commit")?;
        let parsed = CommitRef::from_bytes(&bytes, self.objects.hash)
            .trying_to(format_args!("read commit {}", commit.id))?;
        Ok(text::decode(parsed.message).into_owned())
    }

    pub(super) fn tree(&self, id: Oid) -> Result<Arc<Tree>> {
        let stored = self.stored_tree(id)?;
        if let Some(tree) = stored.parsed.get() {
            return Ok(tree.clone());
        }
        let tree = Tree::parse(id, &stored.bytes)?;
        Ok(stored.parsed.get_or_init(|| Arc::new(tree)).clone())
    }

    pub(super) fn stored_tree(&self, id: Oid) -> Result<Arc<StoredTree>> {
        /// Long histories would otherwise keep every tree that they ever had. Parsed, they take three times this.
        const MOST_BYTES: usize = 4 << 20;
        if id.is_empty_tree() {
            return Ok(Arc::default());
        }
        if let Some(tree) = lock(&self.objects.trees).by_id.get(&id) {
            return Ok(tree.clone());
        }
        let tree = Arc::new(StoredTree { bytes: self.object(id, "tree")?, parsed: Default::default() });
        let mut trees = lock(&self.objects.trees);
        if trees.bytes >= MOST_BYTES {
            *trees = Trees::default();
        }
        trees.bytes += tree.bytes.len();
        trees.by_id.insert(id, tree.clone());
        Ok(tree)
    }

    /// The text of the blob `id`, which `read` gives unless it is among the last few that were asked for.
    pub(super) fn recent_text(&self, id: Oid, read: impl FnOnce() -> Result<Arc<str>>) -> Result<Arc<str>> {
        const MOST_KEPT: usize = 5;
        let known = {
            let mut texts = lock(&self.objects.texts);
            texts.iter().position(|(other, _)| *other == id).and_then(|index| texts.remove(index))
        };
        let text = match known {
            Some((_, text)) => text,
            None => read()?,
        };
        let mut texts = lock(&self.objects.texts);
        texts.push_front((id, text.clone()));
        texts.truncate(MOST_KEPT);
        Ok(text)
    }
}
