//! Work on imports that need not be done twice. `docs/reference/performance.md` says when it is used.
//!
//! Anything that can write to the git directory can forge the cache, just as it can remove a hook. So it is
//! off unless a caller turns it on, and whatever has the last word leaves it off.

mod fields;
mod suspects;
mod sweep;

use std::sync::{Mutex, MutexGuard, OnceLock};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::Site;
use super::source::FileSyntax;
use crate::git::{CacheFolder, File, FileContent, Oid, Repo, Snapshot};
use crate::text;
use suspects::{EncodedSuspects, Key, SuspectTable, Suspects};
pub use sweep::Sweep;

/// Fewer files than this are read in about the time that it takes to read or write the cache.
const FEWEST_FILES: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Cache {
    #[default]
    Off,
    On,
}

/// What one command knows of the files before it scans them.
#[derive(Default)]
pub struct ScanCache {
    /// `None` with the cache off.
    store: Option<CacheFolder>,
    stored: OnceLock<SuspectTable>,
    /// By path: what was read from the checkout while `git status` ran.
    read_ahead: HashMap<String, ReadAhead>,
    /// What the cache lacks.
    learnt: Mutex<Vec<(Key, EncodedSuspects)>>,
    /// The paths whose content, as it was read, may not be that of their ids.
    doubtful: Mutex<HashSet<String>>,
}

struct ReadAhead {
    id: Oid,
    record: EncodedSuspects,
    is_vouched_for: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl ScanCache {
    pub fn new(repo: &Repo, cache: Cache) -> Self {
        let store = match cache {
            Cache::Off => None,
            Cache::On => CacheFolder::of(repo),
        };
        Self { store, ..Self::default() }
    }

    /// `snapshot`, watched if the cache is on.
    pub fn watch<'r>(&self, snapshot: &Snapshot<'r>) -> Snapshot<'r> {
        if self.store.is_some() { snapshot.watched() } else { snapshot.clone() }
    }

    /// Reads and filters `files` from the checkout, until `is_time_up`.
    fn read_early(&mut self, assumed: &Snapshot, files: Vec<File>, is_time_up: &(dyn Fn() -> bool + Sync)) {
        /// A larger file could keep the command waiting long after the time is up.
        const LARGEST: u64 = 1 << 20;
        self.load_for(files.len());
        let read = |file: File| {
            let syntax =
                FileSyntax::of_path(&file.path).filter(|_| file.entry.is_regular() && !is_time_up())?;
            let key = Key::of(assumed, &file, Some(syntax));
            if self.read_ahead.contains_key(&file.path)
                || self.stored.get().is_some_and(|table| table.has(&key))
            {
                return None;
            }
            let source = assumed.unpacked_source(&file, LARGEST)?;
            let text = text::decode(&source.bytes);
            let record = EncodedSuspects::of(Some(syntax), &syntax.language.suspects(&text, syntax.ending));
            let is_vouched_for = self.store.is_some() && assumed.vouches_for(&source, &file);
            Some((file.path, ReadAhead { id: file.entry.id, record, is_vouched_for }))
        };
        let read: Vec<_> = files.into_par_iter().with_max_len(64).filter_map(read).collect();
        tracing::debug!(files = read.len(), "read while git status ran");
        self.read_ahead.extend(read);
    }

    fn load_for(&self, files: usize) {
        if let Some(store) = self.store.as_ref().filter(|_| files >= FEWEST_FILES) {
            self.stored.get_or_init(|| SuspectTable::read(store));
        }
    }

    /// The suspects of `file`, if they are known without reading it. `by_name` is what its path says it is.
    pub(super) fn suspects(
        &self,
        snapshot: &Snapshot,
        file: &File,
        by_name: Option<FileSyntax>,
    ) -> Option<Suspects<'_>> {
        let is_current = |ahead: &&ReadAhead| ahead.id == file.entry.id && snapshot.is_unpacked(&file.path);
        let Some(ahead) = self.read_ahead.get(&file.path).filter(is_current) else {
            return self.stored.get()?.get(&Key::of(snapshot, file, by_name));
        };
        // A link to the file may have another ending.
        let suspects = ahead
            .record
            .suspects()
            .filter(|it| it.syntax.map(|it| it.ending) == by_name.map(|it| it.ending))?;
        self.keep(snapshot, file, by_name, || ahead.is_vouched_for.then(|| ahead.record.clone()));
        Some(suspects)
    }

    /// Takes note of a file that a scan has read as `syntax`.
    pub(super) fn learn(
        &self,
        snapshot: &Snapshot,
        (file, source): (&File, &FileContent),
        (by_name, syntax): (Option<FileSyntax>, Option<FileSyntax>),
        suspects: &[Site],
    ) {
        self.keep(snapshot, file, by_name, || {
            snapshot.vouches_for(source, file).then(|| EncodedSuspects::of(syntax, suspects))
        });
    }

    /// Takes note of a file that a scan has read for something else than its suspects.
    pub(super) fn note_reading(&self, snapshot: &Snapshot, file: &File, source: &FileContent) {
        if self.store.is_some() && !snapshot.vouches_for(source, file) {
            lock(&self.doubtful).insert(file.path.clone());
        }
    }

    /// `record` gives `None` if the content that was read is in doubt.
    fn keep(
        &self,
        snapshot: &Snapshot,
        file: &File,
        by_name: Option<FileSyntax>,
        record: impl FnOnce() -> Option<EncodedSuspects>,
    ) {
        if self.store.is_none() {
            return;
        }
        let key = Key::of(snapshot, file, by_name);
        match record() {
            None => drop(lock(&self.doubtful).insert(file.path.clone())),
            Some(record) if self.stored.get().is_some_and(|table| !table.has(&key)) => {
                lock(&self.learnt).push((key, record))
            }
            Some(_) => {}
        }
    }

    fn save_suspects(&self) {
        let learnt = lock(&self.learnt);
        if let (Some(store), Some(table)) = (&self.store, self.stored.get())
            && learnt.len() >= FEWEST_FILES
        {
            table.write_with(&learnt, store);
        }
    }
}
