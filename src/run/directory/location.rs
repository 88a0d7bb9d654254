//! Where a run's work tree lies. It is outside the operator's checkout, where test runners cannot
//! collect it, and Node cannot reach the operator's packages by walking up.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{RunDir, config};
use crate::finding::{Code, Context, Result, fail};
use crate::git::{OwnRepository, Repo};
use crate::law::disk;
use crate::{files, os};

/// Holds the path. It belongs to this clone, so it lies in the run directory's `.git`, which is not pushed.
const FILE: &str = "work-tree";
/// Beside it, holds the path until the work tree is whole.
const UNFINISHED: &str = "unfinished-work-tree";
/// Where a stored run without that file has its work tree. No new one is put there.
const INSIDE_PROJECT: &str = ".gantry/worktrees";

/// The checkout whose run has `repo` as its work tree, if it is one.
pub fn project_of(repo: &Repo) -> Result<Option<PathBuf>> {
    Ok(RunDir::working_in(repo)?.map(|run_dir| run_dir.project))
}

impl RunDir {
    /// The run that has `repo` as its work tree.
    pub fn working_in(repo: &Repo) -> Result<Option<Self>> {
        let root = repo.root()?;
        let projects = match OwnRepository::at(root).owner() {
            Some(owner) => vec![owner],
            // A stored run may have a linked work tree until it is next resumed.
            None if root.join(".git").is_file() => repo.other_work_trees()?,
            None => Vec::new(),
        };
        Ok(projects.iter().flat_map(|project| Self::all(project)).find(|run| run.work_tree() == root))
    }

    /// Whether the work tree has been claimed, and its files are not all there yet.
    pub fn is_making_work_tree(&self) -> bool {
        files::read(&self.folder.join(".git").join(UNFINISHED))
            .is_ok_and(|path| os::path_of_bytes(&path) == self.work_tree())
    }

    /// Removes a work tree that holds nothing of value. It is marked first: a kill may come after the file that names
    /// its owner is gone, and what is left would then pass for someone else's.
    pub fn discard_work_tree(&self) -> Result<()> {
        let path = self.work_tree();
        disk::write(&self.folder.join(".git"), UNFINISHED, os::bytes_of_path(&path))?;
        files::remove(&path).trying_to(format_args!("clear {}", path.display()))?;
        self.finish_work_tree()
    }

    pub fn finish_work_tree(&self) -> Result<()> {
        let folder = self.folder.join(".git");
        let finish = || files::remove(&folder.join(UNFINISHED)).and_then(|()| files::sync(&folder));
        finish().trying_to("note the run's work tree")
    }

    pub fn work_tree(&self) -> PathBuf {
        match files::read(&self.folder.join(".git").join(FILE)) {
            Ok(path) => os::path_of_bytes(&path).to_owned(),
            Err(_) => self.project.join(INSIDE_PROJECT).join(&self.name),
        }
    }

    /// Makes a new, empty folder in `parent` the run's work tree.
    pub fn claim_work_tree(&self, parent: &Path) -> Result<PathBuf> {
        let refuse = |why: String| {
            fail(
                Code::InvalidArgument,
                format!("the run's work tree cannot lie in {}: {why}", parent.display()),
                format!("set `work_trees` in {} to a folder outside the repository", config::PATH),
            )
        };
        let parent = match fs::create_dir_all(parent).and_then(|()| parent.canonicalize()) {
            Ok(parent) if parent.starts_with(&self.project) => {
                return refuse("that is inside your checkout, where your own tests would find it".to_owned());
            }
            Ok(parent) => parent,
            Err(cause) => return refuse(cause.to_string()),
        };
        let project = crate::text::slug(&self.project.file_name().unwrap_or_default().to_string_lossy());
        let stem = format!("{project}-{}", self.name).trim_start_matches('-').to_owned();
        let mut number = 0;
        loop {
            number += 1;
            let path = parent.join(if number == 1 { stem.clone() } else { format!("{stem}-{number}") });
            if path.symlink_metadata().is_ok() {
                continue;
            }
            // Noted first, so that a kill leaves no folder that nothing knows of.
            disk::write(&self.folder.join(".git"), FILE, os::bytes_of_path(&path))?;
            match fs::create_dir(&path) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                made => {
                    made.trying_to(format_args!("make {}", path.display()))?;
                    disk::write(&self.folder.join(".git"), UNFINISHED, os::bytes_of_path(&path))?;
                    return Ok(path);
                }
            }
        }
    }
}
