//! The object database, and what has been read from it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use gix::objs::Find;

use super::tree::Tree;
use super::{Commit, EntryKind, Oid, TreeEntry, command};
use crate::files;
use crate::finding::{Context, Result};

#[derive(Default)]
pub(super) struct Trees {
    pub by_id: HashMap<Oid, Arc<Tree>>,
    pub bytes: usize,
}

pub(super) struct Objects {
    pub hash: gix::hash::Kind,
    /// Commits whose parents a shallow clone has left out.
    pub shallow: HashSet<Oid>,
    /// The usual store, after the quarantine of a push that is being received.
    stores: Vec<Arc<gix::odb::Store>>,
    /// A handle keeps a delta cache but cannot be shared, so threads borrow them from here.
    idle_handles: Mutex<Vec<Vec<gix::odb::HandleArc>>>,
    pub commits: Mutex<HashMap<Oid, Arc<Commit>>>,
    pub trees: Mutex<Trees>,
    /// The texts that were last asked for, the latest first.
    pub texts: Mutex<VecDeque<(Oid, Arc<str>)>>,
    /// Content of the work tree that is not in the store, since judging writes nothing.
    pub unwritten: Mutex<HashMap<Oid, (PathBuf, EntryKind)>>,
    /// Content that is in no file either: what an edit would leave.
    pub held: Mutex<HashMap<Oid, Vec<u8>>>,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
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
        let shallow = files::empty_if_missing(files::read_utf8(&common_dir.join("shallow")))
            .trying_to("read git's list of shallow commits")?;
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

    pub fn remember_unwritten(&self, entry: TreeEntry, path: PathBuf) {
        lock(&self.unwritten).insert(entry.id, (path, entry.kind));
    }

    pub fn with_handles<T>(&self, work: impl FnOnce(&[gix::odb::HandleArc]) -> T) -> T {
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

    pub fn find(&self, id: Oid) -> Option<Vec<u8>> {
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
