//! Commits, trees and blobs, each parsed once.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use gix::objs::tree::EntryKind;
use gix::objs::{CommitRef, Find};

use super::tree::Tree;
use super::{Oid, Repo, command};
use crate::finding::{Context, Result};
use crate::{os, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    File,
    Executable,
    Symlink,
    Submodule,
    Directory,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entry {
    pub kind: Kind,
    pub id: Oid,
}

impl From<EntryKind> for Kind {
    fn from(kind: EntryKind) -> Self {
        match kind {
            EntryKind::Blob => Kind::File,
            EntryKind::BlobExecutable => Kind::Executable,
            EntryKind::Link => Kind::Symlink,
            EntryKind::Commit => Kind::Submodule,
            EntryKind::Tree => Kind::Directory,
        }
    }
}

impl Kind {
    /// The kind of file that has this mode in git's index. `None` is the mode of a file that is not there.
    pub fn of_mode(mode: &[u8]) -> Option<Self> {
        match mode {
            b"000000" => None,
            b"100755" => Some(Kind::Executable),
            b"120000" => Some(Kind::Symlink),
            b"160000" => Some(Kind::Submodule),
            _ => Some(Kind::File),
        }
    }

    /// As git writes it in a tree.
    pub fn mode(self) -> &'static str {
        match self {
            Kind::File => "100644",
            Kind::Executable => "100755",
            Kind::Symlink => "120000",
            Kind::Submodule => "160000",
            Kind::Directory => "40000",
        }
    }
}

impl Entry {
    pub fn folder(id: Oid) -> Self {
        Self { kind: Kind::Directory, id }
    }

    pub fn is_regular(self) -> bool {
        matches!(self.kind, Kind::File | Kind::Executable)
    }
}

#[derive(Debug)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub author_name: String,
    pub author_email: String,
    pub committer_name: String,
    pub committer_email: String,
    pub subject: String,
    /// The rest of the message.
    pub body: String,
    /// The author's date, which an amend, a rebase and a cherry-pick all keep.
    pub author_time: i64,
    pub(super) time: i64,
    pub(super) has_signature: bool,
}

#[derive(Default)]
struct Trees {
    by_id: HashMap<Oid, Arc<Tree>>,
    bytes: usize,
}

pub(super) struct Objects {
    pub hash: gix::hash::Kind,
    /// Commits whose parents a shallow clone has left out.
    pub shallow: HashSet<Oid>,
    /// The usual store, after the quarantine of a push that is being received.
    stores: Vec<Arc<gix::odb::Store>>,
    /// A handle keeps a delta cache but cannot be shared, so threads borrow them from here.
    idle_handles: Mutex<Vec<Vec<gix::odb::HandleArc>>>,
    commits: Mutex<HashMap<Oid, Arc<Commit>>>,
    trees: Mutex<Trees>,
    /// The texts that were last asked for, the latest first.
    texts: Mutex<VecDeque<(Oid, Arc<str>)>>,
    /// Content of the work tree that is not in the store, since judging writes nothing.
    unwritten: Mutex<HashMap<Oid, (PathBuf, Kind)>>,
    /// Content that is in no file either: what an edit would leave.
    held: Mutex<HashMap<Oid, Vec<u8>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl Objects {
    pub fn open(objects_dir: &Path, common_dir: &Path, hash: gix::hash::Kind) -> Result<Self> {
        let mut directories = vec![objects_dir.to_owned(), common_dir.join("objects")];
        directories.dedup();
        let stores = directories.into_iter().map(|directory| {
            gix::odb::Store::at_opts(directory, hash, &mut std::iter::empty(), Default::default())
                .map(Arc::new)
                .trying_to("open the object database")
        });
        let shallow = std::fs::read_to_string(common_dir.join("shallow")).unwrap_or_default();
        Ok(Self {
            hash,
            shallow: (shallow.lines())
                .map(|line| command::parse_id(line.as_bytes()))
                .collect::<Result<_>>()?,
            stores: stores.collect::<Result<_>>()?,
            idle_handles: Mutex::default(),
            commits: Mutex::default(),
            trees: Mutex::default(),
            texts: Mutex::default(),
            unwritten: Mutex::default(),
            held: Mutex::default(),
        })
    }

    pub fn remember_unwritten(&self, entry: Entry, path: PathBuf) {
        lock(&self.unwritten).insert(entry.id, (path, entry.kind));
    }

    fn with_handles<T>(&self, work: impl FnOnce(&[gix::odb::HandleArc]) -> T) -> T {
        let idle = lock(&self.idle_handles).pop();
        let handles = idle.unwrap_or_else(|| {
            let cache = || Box::new(gix::odb::pack::cache::lru::MemoryCappedHashmap::new(4 << 20));
            (self.stores.iter()).map(|store| store.to_cache_arc().with_pack_cache(move || cache())).collect()
        });
        let result = work(&handles);
        lock(&self.idle_handles).push(handles);
        result
    }

    pub fn write(&self, kind: gix::objs::Kind, size: u64, content: &mut dyn std::io::Read) -> Result<Oid> {
        self.with_handles(|handles| gix::objs::Write::write_stream(&handles[0], kind, size, content))
            .map_err(|cause| format!("{cause:#}"))
            .trying_to("write a git object")
    }

    /// Skips the write if the object is there.
    pub fn write_bytes(&self, kind: gix::objs::Kind, mut content: &[u8]) -> Result<Oid> {
        let id = gix::objs::compute_hash(self.hash, kind, content).trying_to("hash an object")?;
        let is_there =
            !id.is_empty_tree() && self.with_handles(|handles| gix::objs::Exists::exists(&handles[0], &id));
        if is_there { Ok(id) } else { self.write(kind, content.len() as u64, &mut content) }
    }

    fn find(&self, id: Oid) -> Option<Vec<u8>> {
        self.with_handles(|handles| {
            let mut buffer = Vec::new();
            let length = handles.iter().find_map(|handle| {
                let found = handle.try_find(&id, &mut buffer).ok()??;
                Some(found.data.len())
            })?;
            buffer.truncate(length);
            Some(buffer)
        })
    }
}

impl Repo {
    /// What gix cannot read, git may: it fetches what a partial clone left out.
    pub(super) fn object(&self, id: Oid, kind: &str) -> Result<Vec<u8>> {
        let held = lock(&self.objects.held).get(&id).cloned();
        if let Some(bytes) = held.or_else(|| self.objects.find(id)) {
            return Ok(bytes);
        }
        let unwritten = lock(&self.objects.unwritten).get(&id).cloned();
        match unwritten {
            Some((path, Kind::Symlink)) => std::fs::read_link(&path)
                .map(|target| os::bytes_of_path(&target).to_vec())
                .trying_to(format_args!("read {}", path.display())),
            Some((path, _)) => std::fs::read(&path).trying_to(format_args!("read {}", path.display())),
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
    pub(super) fn store_blob(&self, entry: Entry) -> Result<Oid> {
        let unwritten = lock(&self.objects.unwritten).get(&entry.id).cloned();
        match unwritten {
            None => Ok(entry.id),
            Some((_, Kind::Symlink)) => {
                self.objects.write_bytes(gix::objs::Kind::Blob, &self.blob(entry.id)?)
            }
            Some((path, _)) => self.git().args(["hash-object", "-w", "--"]).arg(path).id(),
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
        /// Long histories would otherwise keep every tree that they ever had.
        const MOST_BYTES: usize = 8 << 20;
        if id.is_empty_tree() {
            return Ok(Arc::default());
        }
        if let Some(tree) = lock(&self.objects.trees).by_id.get(&id) {
            return Ok(tree.clone());
        }
        let tree = Arc::new(Tree::parse(id, &self.object(id, "tree")?)?);
        let mut trees = lock(&self.objects.trees);
        if trees.bytes >= MOST_BYTES {
            *trees = Trees::default();
        }
        trees.bytes += tree.bytes_in_memory();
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

impl Commit {
    /// The subject and the body. [`Repo::message`] gives the exact text, but reads the commit again.
    pub fn message(&self) -> String {
        format!("{}\n{}", self.subject, self.body)
    }

    /// Whether this looks like a cherry-pick of `original`: written at the same moment, and committed since.
    pub fn is_copy_of(&self, original: &Self) -> bool {
        self.id != original.id
            && (&self.author_email, self.author_time) == (&original.author_email, original.author_time)
            && self.subject == original.subject
            && self.time >= original.time
    }

    /// The author's email in lower case, through a `.mailmap`.
    pub fn email(&self, mailmap: &Mailmap) -> String {
        mailmap.email(&self.author_name, &self.author_email)
    }
}

pub struct Mailmap(gix::mailmap::Snapshot);

impl Mailmap {
    pub fn parse(text: &str) -> Self {
        Self(gix::mailmap::Snapshot::from_bytes(text.as_bytes()))
    }

    pub fn email(&self, name: &str, email: &str) -> String {
        let author = gix::actor::SignatureRef { name: name.into(), email: email.into(), time: "0 +0000" };
        self.0.resolve_cow(author).email.to_string().to_lowercase()
    }
}
