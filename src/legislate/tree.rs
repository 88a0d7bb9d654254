//! The paths of a repository, for the questions that a proposal asks of them.

use std::collections::BTreeSet;

use crate::finding::Result;
use crate::git::Snapshot;
use crate::imports;

const PACKAGE_FILES: [&str; 6] =
    ["package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml"];

pub struct Tree {
    pub files: BTreeSet<String>,
    pub folders: BTreeSet<String>,
}

impl Tree {
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let is_own = |folder: &str| name(folder) != "node_modules";
        Ok(Self::new(snapshot.files(is_own, |_| true)?.into_iter().map(|file| file.path).collect()))
    }

    pub fn new(files: BTreeSet<String>) -> Self {
        let above: BTreeSet<&str> = files.iter().flat_map(|path| folders_above(path)).collect();
        let folders = above.into_iter().filter(|folder| !folder.is_empty()).map(str::to_owned).collect();
        Self { files, folders }
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains(path) || self.folders.contains(path)
    }

    /// Whether `folder` holds the file that makes it a package. A fixture that a test installs is none.
    pub fn is_package(&self, folder: &str) -> bool {
        PACKAGE_FILES.iter().any(|file| self.files.contains(&join(folder, file)))
            && !is_test(&join(folder, "file"))
    }

    /// The folder of the nearest package that holds `path`. Empty means the top.
    pub fn package_of<'p>(&self, path: &'p str) -> &'p str {
        [path].into_iter().chain(folders_above(path)).find(|folder| self.is_package(folder)).unwrap_or("")
    }
}

/// From the nearest up to the top, which is empty.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(end, _)| &path[..end]).chain([""])
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

pub fn is_test(path: &str) -> bool {
    crate::suite::role(path) == Some(crate::suite::Role::Test)
}

pub fn is_source(path: &str) -> bool {
    imports::language_of(path).is_some() || imports::is_unscanned_source(path)
}
