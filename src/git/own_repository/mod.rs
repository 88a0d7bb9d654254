//! The repository in a checkout that Gantry has made. It borrows the user's objects, and has copies of their
//! branches, tags and settings, so that a command finds there what it would find in theirs and changes nothing in it.
//!
//! Agents and gates may write anything here, including settings that make git start a program. So Gantry keeps it
//! in order through its files, and judges the checkout through [`Repo::view_of`].

mod refs;
mod settings;

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::head::UNFINISHED;
use super::{Oid, Repo};
use crate::finding::{Context, Result};
use crate::{atomic, files, os};

/// In the git directory of a run's checkout, holds the top of the checkout whose run it is.
const OWNER: &str = "gantry-owner";

pub struct OwnRepository {
    root: PathBuf,
}

impl OwnRepository {
    /// `root` is the top of the checkout.
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned() }
    }

    /// Makes the repository, or mends its link to the objects of `source`. A new one has no refs yet.
    pub fn borrow_from(&self, source: &Repo) -> Result<()> {
        let shallow: String = source.objects.shallow.iter().map(|id| format!("{id}\n")).collect();
        let attempt = || {
            self.replace("objects/info/alternates", os::bytes_of_path(&source.common_dir.join("objects")))?;
            fs::create_dir_all(self.file("refs/heads"))?;
            if self.head_target(source).is_none() {
                self.replace("HEAD", "ref: refs/heads/main\n")?;
            }
            for name in ["info/exclude", "info/attributes"] {
                if source.common_dir.join(name).is_file() {
                    self.make_way(name)?;
                    files::copy(&source.common_dir.join(name), &self.file(name))?;
                }
            }
            if shallow.is_empty() { Ok(()) } else { self.replace("shallow", shallow) }
        };
        attempt().trying_to("make the checkout's repository")?;
        self.copy_settings(source)
    }

    /// The top of the user's checkout, if this is the checkout of one of its runs.
    pub fn owner(&self) -> Option<PathBuf> {
        Some(os::path_of_bytes(&self.read(OWNER)?).to_owned())
    }

    pub fn set_owner(&self, owner: &Path) -> Result<()> {
        atomic::write(&self.file(OWNER), os::bytes_of_path(owner)).trying_to("make the checkout's repository")
    }

    /// Makes HEAD, the refs, the index and an unfinished merge those of `view`.
    pub fn follow(&self, view: &Repo, refname: &str) -> Result<()> {
        self.copy_refs(view)?;
        let attempt = || {
            self.replace("HEAD", format!("ref: {refname}\n"))?;
            let locks =
                ["index.lock", "HEAD.lock", "ORIG_HEAD.lock", "packed-refs.lock", &format!("{refname}.lock")];
            for name in UNFINISHED.iter().map(|(file, _)| *file).chain(locks) {
                self.make_way(name)?;
            }
            for name in ["index", "MERGE_HEAD", "MERGE_MSG"] {
                self.make_way(name)?;
                if let Ok(original) = view.git_dir.join(name).metadata() {
                    fs::copy(view.git_dir.join(name), self.file(name))?;
                    // Git reads again each file that is as new as the index, and must not take this one for newer.
                    fs::File::open(self.file(name))?.set_modified(original.modified()?)?;
                }
            }
            io::Result::Ok(())
        };
        attempt().trying_to("update the checkout's repository")
    }

    pub fn has_unfinished_operation(&self) -> bool {
        UNFINISHED.iter().any(|(file, _)| self.file(file).exists())
    }

    pub fn is_index_locked(&self) -> bool {
        self.file("index.lock").exists()
    }

    /// Copies `commit`, with all that it leads to, into the repository of `view`. `known` is a commit there.
    pub fn hand_over(&self, view: &Repo, commit: Oid, known: Oid) -> Result<()> {
        if view.commit(commit).is_ok() {
            return Ok(());
        }
        let pack = view.git().env("GIT_ALTERNATE_OBJECT_DIRECTORIES", ".git/objects");
        let pack =
            pack.args(["pack-objects", "--quiet", "--revs"]).arg(view.common_dir.join("objects/pack/pack"));
        pack.input(format!("{commit}\n^{known}\n")).bytes()?;
        view.take_large_files(&self.file("lfs/objects"))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.root.join(".git").join(name)
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        const LONGEST: u64 = 8 << 10;
        files::read_at_most(&self.file(name), LONGEST).ok()
    }

    /// Clears the place of a file. A link on the way to it would lead what is written out of the checkout.
    fn make_way(&self, name: impl AsRef<Path>) -> io::Result<()> {
        files::make_way(&self.root, &Path::new(".git").join(name))
    }

    fn replace(&self, name: &str, content: impl AsRef<[u8]>) -> io::Result<()> {
        self.make_way(name)?;
        fs::write(self.file(name), content)
    }
}
