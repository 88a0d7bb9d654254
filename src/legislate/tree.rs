//! The paths of a repository, for the questions that a proposal asks of them.

use std::collections::BTreeSet;

use crate::ecosystem::{self, FileRole, js};
use crate::file_path::{file_name, folder_of, folders_above, folders_from, join};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::imports;

pub struct Tree {
    pub files: BTreeSet<String>,
    pub folders: BTreeSet<String>,
    /// The folders that hold a file that makes them a package.
    packages: BTreeSet<String>,
}

impl Tree {
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let is_own = |folder: &str| file_name(folder) != js::PACKAGES_FOLDER;
        Ok(Self::new(snapshot.files(is_own, |_| true)?.into_iter().map(|file| file.path).collect()))
    }

    pub fn new(files: BTreeSet<String>) -> Self {
        let above: BTreeSet<&str> = files.iter().flat_map(|path| folders_above(path)).collect();
        let folders = above.into_iter().filter(|folder| !folder.is_empty()).map(str::to_owned).collect();
        let manifests =
            files.iter().filter(|path| ecosystem::manifest_at(path).is_some_and(|it| it.makes_a_package));
        let packages = manifests.map(|path| folder_of(path).to_owned()).collect();
        Self { files, folders, packages }
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains(path) || self.folders.contains(path)
    }

    /// Whether `folder` holds the file that makes it a package. A fixture that a test installs is none.
    pub fn is_package(&self, folder: &str) -> bool {
        self.packages.contains(folder) && !is_test_folder(folder)
    }

    /// The folder of the nearest package that holds `path`. Empty means the top.
    pub fn package_of<'p>(&self, path: &'p str) -> &'p str {
        folders_from(path).find(|folder| self.is_package(folder)).unwrap_or("")
    }
}

pub fn is_test(path: &str) -> bool {
    ecosystem::role(path) == Some(FileRole::Test)
}

pub fn is_test_folder(folder: &str) -> bool {
    is_test(&join(folder, "file"))
}

pub fn is_source(path: &str) -> bool {
    imports::language_of(path).is_some() || imports::is_unscanned_source(path)
}
