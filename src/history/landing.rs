//! Where missions landed. This follows a trusted branch's files and not its messages, which a squash may drop.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::changes::History;
use crate::finding::Result;
use crate::git::{Branch, Commit, Oid, Repo};
use crate::law::catalog;
use crate::law::mission::{MissionFile, MissionId};

pub struct MissionLanding {
    /// As a user writes it: `origin/main`.
    pub branch: String,
    /// The commit by which the branch gained the mission's complete evidence.
    pub commit: Arc<Commit>,
    /// The mission's file in that commit.
    pub path: String,
    /// The commit by which the branch gained the mission, or at which the mission was last reopened.
    pub(super) opened: Oid,
    /// The branch's own commits, oldest first, and the place of `commit` among them.
    line: (Arc<[Oid]>, usize),
}

impl MissionLanding {
    /// The branch's own commits since, oldest first.
    pub(super) fn later_commits(&self) -> &[Oid] {
        &self.line.0[self.line.1 + 1..]
    }
}

/// One mission's way along one branch.
pub struct Trail {
    /// The last version.
    pub file: Arc<MissionFile>,
    /// Whether the tip still has it.
    pub is_present: bool,
    pub landing: Option<MissionLanding>,
    pub is_finished: bool,
    opened: Oid,
}

/// Every mission that `branch` has or once had.
pub fn trails(repo: &Repo, branch: &Branch, history: &History) -> Result<Vec<Trail>> {
    let mut trails: BTreeMap<MissionId, Vec<Trail>> = BTreeMap::new();
    let mut id_at: HashMap<&str, MissionId> = HashMap::new();
    let commits = history.first_parents(branch.id);
    let line = Arc::from_iter(commits.iter().map(|commit| commit.id));
    for (place, changes) in commits.into_iter().enumerate() {
        let (id, mut touched) = (changes.id, changes.recorded.clone());
        for path in &changes.left {
            for trail in id_at.remove(&**path).and_then(|old| trails.get_mut(&old)).into_iter().flatten() {
                trail.is_present &= trail.file.path != *path;
            }
        }
        for file in &changes.written {
            id_at.insert(&file.path, file.id());
            let file = file.clone();
            touched.push(file.id());
            let of_id = trails.entry(file.id()).or_default();
            match of_id
                .iter_mut()
                .find(|trail| !trail.is_present && catalog::is_same_mission(&trail.file, &file))
            {
                Some(trail) => (trail.file, trail.is_present) = (file, true),
                None => of_id.push(Trail {
                    file,
                    is_present: true,
                    landing: None,
                    opened: id,
                    is_finished: false,
                }),
            }
        }
        for mission in touched {
            for trail in trails.get_mut(&mission).into_iter().flatten().filter(|trail| trail.is_present) {
                let (commit, files) = (repo.commit(id)?, repo.snapshot(id)?);
                // What the oldest commit of a shallow clone holds may have landed at any time before it.
                let is_edge = changes.first_parent.is_none() && !commit.parents.is_empty();
                let is_finished = catalog::has_evidence(&files, &trail.file)?;
                if is_finished && !trail.is_finished && !is_edge {
                    trail.landing = Some(MissionLanding {
                        branch: branch.label.clone(),
                        commit,
                        path: trail.file.path.clone(),
                        opened: trail.opened,
                        line: (Arc::clone(&line), place),
                    });
                } else if trail.is_finished && !is_finished {
                    (trail.landing, trail.opened) = (None, id);
                }
                trail.is_finished = is_finished;
            }
        }
    }
    Ok(trails.into_values().flatten().collect())
}
