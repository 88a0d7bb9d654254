//! Who made each file of the work tree that no commit holds: ignored files, empty folders, and changes inside
//! submodules.
//!
//! The files are listed before and after each agent, gate and `setup`. What differs in between is that step's, and
//! what differs at any other time is the operator's. The record is about one checkout, so it lies in the run
//! directory's `.git`, which is never pushed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::Metadata;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::finding::{Context, Result};
use crate::gate::origin::{Origin, Surroundings, is_beside_a_cache};
use crate::git::{ExactPaths, OwnRepository, Repo};
use crate::law::layout;
use crate::loan::copy::names_in;
use crate::run::directory::{RUNS, RunDir};
use crate::{atomic, files, loan, os};

const RECORD: &str = ".git/origins.json";
/// Names the step in flight. It is a file of its own, since the record is long and seldom changes.
const MAKER: &str = ".git/maker.json";
const OWN_TAGS: &str = ".git/refs/tags";

/// Stays the same while a file is not written. `None` for a folder.
type Version = Option<u64>;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Seen(pub Origin, Version);

impl Seen {
    pub fn is_folder(self) -> bool {
        self.1.is_none()
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// By path from the top of the work tree. A folder comes just before what it holds.
    pub paths: BTreeMap<PathBuf, Seen>,
    /// An agent has added, edited or removed something among the packages, or removed what `setup` made.
    pub has_changed_packages: bool,
    /// The files of agents that an install or a build has made just the same elsewhere.
    pub made_again: BTreeSet<PathBuf>,
    /// When the last gate step began, there were files that the last gates do without.
    pub last_gate_saw_more: bool,
}

pub struct Origins {
    book: PathBuf,
    record: Record,
    maker: Origin,
    /// The process was killed while `maker` was at work, so the operator may have done some of what is new.
    was_killed: bool,
    /// Since this was last taken, an agent has removed or replaced something that a gate may have needed.
    has_lost_files: bool,
}

impl Origins {
    /// Without a record, every file is the operator's.
    pub fn open(run_dir: &RunDir) -> Self {
        fn read<T: Default + serde::de::DeserializeOwned>(file: PathBuf) -> T {
            let bytes = files::read_at_most(&file, 1 << 30).unwrap_or_default();
            serde_json::from_slice(&bytes).unwrap_or_default()
        }
        let book = run_dir.folder.clone();
        Self {
            record: read(book.join(RECORD)),
            maker: read(book.join(MAKER)),
            was_killed: true,
            has_lost_files: false,
            book,
        }
    }

    /// For a new checkout.
    pub fn forget(run_dir: &RunDir) -> Result<()> {
        let remove = |name| files::remove(&run_dir.folder.join(name));
        [RECORD, MAKER].into_iter().try_for_each(remove).trying_to("clear the list of untracked files")
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    pub fn is_watching_a_gate(&self) -> bool {
        self.maker == Origin::Gate
    }

    pub fn is_watching_a_step(&self) -> bool {
        self.maker != Origin::Operator
    }

    pub fn take_has_lost_files(&mut self) -> bool {
        std::mem::take(&mut self.has_lost_files)
    }

    /// Notes what has changed since the last call, and takes what changes from now on for the doing of `maker`.
    /// `protected` is listed even where no rule ignores it any more.
    pub fn watch(&mut self, repo: &Repo, protected: &ExactPaths, maker: Origin) -> Result<()> {
        let record = self.updated(repo.root()?, listing(repo, protected)?);
        self.replace(record)?;
        self.was_killed = false;
        if std::mem::replace(&mut self.maker, maker) != maker {
            self.write(MAKER, &maker)?;
        }
        Ok(())
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Record)) -> Result<()> {
        let mut record = self.record.clone();
        change(&mut record);
        self.replace(record)
    }

    fn replace(&mut self, record: Record) -> Result<()> {
        if record != self.record {
            self.write(RECORD, &record)?;
            self.record = record;
        }
        Ok(())
    }

    fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let write = || atomic::write(&self.book.join(name), &serde_json::to_vec(value)?);
        write().trying_to("write the list of untracked files")
    }

    fn updated(&mut self, root: &Path, now: BTreeMap<PathBuf, Version>) -> Record {
        let mut record =
            Record { paths: BTreeMap::new(), made_again: self.record.made_again.clone(), ..self.record };
        let mut folders = HashMap::new();
        let mut around = |path: &Path| {
            let folder = path.parent().unwrap_or(path);
            folders
                .entry(folder.to_owned())
                .or_insert_with(|| Surroundings::of(root, folder))
                .inside(root, path)
        };
        let gone = self.record.paths.keys().filter(|path| !now.contains_key(*path)).map(|path| (path, None));
        for (path, version) in now.iter().map(|(path, version)| (path, Some(*version))).chain(gone) {
            let before = self.record.paths.get(path).copied();
            if let Some(seen) = before.filter(|seen| Some(seen.1) == version) {
                record.paths.insert(path.clone(), seen);
                continue;
            }
            record.made_again.remove(path);
            let (before, around) = (before.map(|seen| seen.0), around(path));
            let maker = self.maker_in(around);
            let is_beside =
                maker == Origin::Agent && around == Surroundings::Cache && is_beside_a_cache(root, path);
            let around = if is_beside { Surroundings::Plain } else { around };
            if maker == Origin::Agent && around != Surroundings::Cache {
                let is_package = around == Surroundings::Packages || before == Some(Origin::Installed);
                // A tool may make a folder only to put its cache there.
                record.has_changed_packages |= is_package && version != Some(None);
                // Only a checkout that is set up anew has that file again.
                record.has_changed_packages |= before == Some(Origin::Setup) && version.is_none();
                self.has_lost_files |= before.is_some();
            }
            if let Some(version) = version {
                record.paths.insert(path.clone(), Seen(Origin::after_write(before, maker, around), version));
            }
        }
        record
    }

    /// After a kill, what may be the operator's must not pass for something that Gantry may remove.
    fn maker_in(&self, around: Surroundings) -> Origin {
        match self.maker {
            Origin::Gate if self.was_killed => Origin::Agent,
            Origin::Setup | Origin::Installed if self.was_killed && around != Surroundings::Packages => {
                Origin::Operator
            }
            maker => maker,
        }
    }
}

fn listing(repo: &Repo, protected: &ExactPaths) -> Result<BTreeMap<PathBuf, Version>> {
    let root = repo.root()?;
    let mut tops = repo.ignored()?;
    let bare_folders = repo.bare_folders(&tops)?;
    let in_submodules = Vec::from_iter(repo.uncommitted_in_submodules()?.into_iter().map(|file| file.path));
    tops.extend(in_submodules.iter().cloned());
    tops.extend(protected.iter().map(Path::to_owned));
    tops.extend(loan::private_folder(root).strip_prefix(root).map(Path::to_owned));
    if OwnRepository::at(root).owner().is_some() {
        // The copies of the user's tags are not files there, so these are the ones that a step has made.
        tops.extend(names_in(&root.join(OWN_TAGS)).iter().map(|name| Path::new(OWN_TAGS).join(name)));
    }
    let all: ExactPaths = tops.into_iter().collect();
    let outermost =
        Vec::from_iter(all.iter().filter(|path| !path.parent().is_some_and(|folder| all.covers(folder))));
    let mut found = BTreeMap::from_iter(bare_folders.into_iter().map(|folder| (folder, None)));
    // The walk does not find a file that was deleted from a submodule.
    found.extend(in_submodules.into_iter().map(|path| (path, Some(0))));
    found.extend(outermost.into_par_iter().flat_map_iter(|path| walk(root, path)).collect::<Vec<_>>());
    found.retain(|path, _| !is_gantrys_own(path) && path != Path::new(".gantry"));
    Ok(found)
}

fn is_gantrys_own(path: &Path) -> bool {
    path.starts_with(layout::OWN_FOLDER) || path.starts_with(RUNS)
}

fn walk(root: &Path, path: &Path) -> Vec<(PathBuf, Version)> {
    let Some(meta) = root.join(path).symlink_metadata().ok().filter(|_| !is_gantrys_own(path)) else {
        return Vec::new();
    };
    // The record is JSON, which holds only text.
    let mut found = vec![(path.to_string_lossy().into_owned().into(), version_of(&meta))];
    if meta.is_dir() {
        let names = names_in(&root.join(path)).into_par_iter();
        found.par_extend(names.flat_map_iter(|name| walk(root, &path.join(name))));
    }
    found
}

/// The time of the last status change is left out, since a new hard link to a package's file changes that too.
fn version_of(meta: &Metadata) -> Version {
    let facts = (os::inode(meta), meta.len(), meta.modified().ok());
    (!meta.is_dir()).then(|| foldhash::quality::FixedState::default().hash_one(facts))
}
