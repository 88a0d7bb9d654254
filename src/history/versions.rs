//! The versions of missions that commits hold.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::finding::{Code, Result};
use crate::git::{Change, Commit, Oid, Repo, TreeEntry};
use crate::law::catalog;
use crate::law::mission::MissionFile;

type PathAndBlob = (String, Oid);

/// Parses each version once, however many commits and branches have it.
#[derive(Default)]
pub struct Versions(RefCell<HashMap<PathAndBlob, Option<Rc<MissionFile>>>>);

impl Versions {
    /// `None` unless `entry` is a valid mission.
    pub fn read(&self, repo: &Repo, path: &str, entry: Option<TreeEntry>) -> Result<Option<Rc<MissionFile>>> {
        let Some(entry) = entry.filter(|entry| entry.is_regular() && catalog::is_mission_path(path)) else {
            return Ok(None);
        };
        let key = (path.to_owned(), entry.id);
        if let Some(known) = self.0.borrow().get(&key) {
            return Ok(known.clone());
        }
        let files = repo.empty_snapshot().patched([(path.to_owned(), Some(entry))]);
        let file = catalog::read_if_valid(&files, path)?.map(Rc::new);
        self.0.borrow_mut().insert(key, file.clone());
        Ok(file)
    }
}

/// What `commit` changed in `folder`, against its first parent. `None` at the edge of a shallow clone.
pub fn changes_by(repo: &Repo, commit: &Commit, folder: &str) -> Result<Option<Vec<Change>>> {
    match repo.before(commit) {
        Err(error) if error.code == Code::ShallowHistory => Ok(None),
        before => repo.snapshot(commit.id)?.changes_under(folder, &before?).map(Some),
    }
}
