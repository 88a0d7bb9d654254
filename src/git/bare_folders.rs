//! The work tree's folders that are in no commit, since they are empty or hold only ignored files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{ExactPaths, Repo};
use crate::finding::Result;

impl Repo {
    /// `ignored` is what [`Repo::ignored`] gave. A folder comes before those inside it.
    pub fn bare_folders(&self, ignored: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let list =
            self.git().args(["ls-files", "-z", "--others", "--directory", "--deleted", "--exclude-standard"]);
        let changed = ExactPaths::from_listing(&list.bytes()?);
        let mut walk =
            Walk { root: self.root()?, ignored: ignored.iter().cloned().collect(), known: BTreeMap::new() };
        for path in changed.iter() {
            // Deleting a file may leave the folders above it bare.
            for path in path.ancestors().filter(|path| !path.as_os_str().is_empty()) {
                match walk.root.join(path).symlink_metadata() {
                    Ok(meta) if !meta.is_dir() || !walk.is_bare(path) => break,
                    _ => {}
                }
            }
        }
        Ok(walk.known.into_iter().filter(|(_, is_bare)| *is_bare).map(|(path, _)| path).collect())
    }
}

struct Walk<'a> {
    root: &'a Path,
    ignored: ExactPaths,
    known: BTreeMap<PathBuf, bool>,
}

impl Walk<'_> {
    /// Also looks at every folder inside, other than ignored ones and those of other repositories.
    fn is_bare(&mut self, folder: &Path) -> bool {
        if let Some(&is_bare) = self.known.get(folder) {
            return is_bare;
        }
        let place = self.root.join(folder);
        let Ok(entries) = fs::read_dir(&place) else { return false };
        if place.join(".git").exists() || self.ignored.covers(folder) {
            return false;
        }
        let mut is_bare = true;
        for entry in entries.flatten() {
            let path = folder.join(entry.file_name());
            if !self.ignored.covers(&path) {
                is_bare &= entry.file_type().is_ok_and(|kind| kind.is_dir()) && self.is_bare(&path);
            }
        }
        self.known.insert(folder.to_owned(), is_bare);
        is_bare
    }
}
