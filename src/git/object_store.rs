//! The object database, and what has been read from it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, SystemTime};

use gix::objs::Find;

use super::tree::Tree;
use super::{Commit, EntryKind, Oid, TreeEntry, command};
use crate::files;
use crate::finding::{Context, Result};

#[derive(Default)]
pub(super) struct StoredTree {
    pub bytes: Vec<u8>,
    pub parsed: OnceLock<Arc<Tree>>,
}

#[derive(Default)]
pub(super) struct Trees {
    pub by_id: HashMap<Oid, Arc<StoredTree>>,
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
    last_synced: Mutex<SystemTime>,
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
            last_synced: Mutex::new(SystemTime::now()),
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

    /// The object is on the disk before it gets its name, so that a loss of power leaves no empty one.
    pub fn write(&self, kind: gix::objs::Kind, size: u64, content: &mut dyn Read) -> Result<Oid> {
        let folder = self.stores[0].path();
        let mut attempt = || {
            // `git gc` removes a file with such a name, if a kill leaves one.
            let mut draft =
                tempfile::Builder::new().prefix("tmp_obj_").make_in(folder, |path| File::create_new(path))?;
            let compressed =
                gix::zlib::stream::deflate::Write::new(&mut draft, gix::zlib::Compression::BEST_SPEED);
            let mut hashed = gix::hash::io::Write::new(compressed, self.hash);
            hashed.write_all(&gix::objs::encode::loose_header(kind, size))?;
            if io::copy(&mut content.take(size), &mut hashed)? != size {
                return Err(io::Error::other("the file has changed while it was read"));
            }
            hashed.flush()?;
            let id = hashed.hash.try_finalize().map_err(io::Error::other)?;
            drop(hashed.inner);
            draft.as_file().sync_all()?;
            let path = gix::odb::loose::Store::at(folder, self.hash).object_path(&id);
            std::fs::create_dir_all(path.with_file_name(""))?;
            draft.persist(path)?;
            Ok(id)
        };
        attempt().trying_to("write a git object")
    }

    /// Skips the write if the object is there.
    pub fn write_bytes(&self, kind: gix::objs::Kind, mut content: &[u8]) -> Result<Oid> {
        let id = gix::objs::compute_hash(self.hash, kind, content).trying_to("hash an object")?;
        if !id.is_empty_tree() && self.has(id) {
            Ok(id)
        } else {
            self.write(kind, content.len() as u64, &mut content)
        }
    }

    pub fn has(&self, id: Oid) -> bool {
        self.with_handles(|handles| gix::objs::Exists::exists(&handles[0], &id))
    }

    /// Makes the names of the objects that were written since the last call outlast a loss of power.
    pub fn sync_names(&self) -> Result<()> {
        /// File times lag behind the clock by up to this.
        const COARSENESS: Duration = Duration::from_millis(10);
        let since = std::mem::replace(&mut *lock(&self.last_synced), SystemTime::now()) - COARSENESS;
        let top = self.stores[0].path();
        let folders = std::fs::read_dir(top).into_iter().flatten().flatten().map(|entry| entry.path());
        let is_changed =
            |path: &PathBuf| path.metadata().and_then(|it| it.modified()).is_ok_and(|time| time >= since);
        // Another git may remove one of them meanwhile.
        let sync = |path: PathBuf| {
            files::sync(&path).or_else(|cause| if path.exists() { Err(cause) } else { Ok(()) })
        };
        folders.chain([top.to_owned()]).filter(is_changed).try_for_each(sync).trying_to("sync git's objects")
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
